"""From declared covariates to the design matrices."""
