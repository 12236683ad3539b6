"""From declared covariates to the design matrices, in this order:

settings        what the user declares: `Inputs`, with a `Covariate` for each name
recipe          `Recipe` adds what is learned from the data, and compiles it to a `Program`
trial_by_trial  runs the program, for the design and for the closed-loop simulator alike
design          `Design`: the resulting arrays, with their sessions and their recipe
rates           fits learning rates and spans to a design's choices, with `rate_gradients`
build           `build_design` does all this for a table, with `saturation`, `leaks` and `scaling`

A new kind of covariate is a field of `Covariate` and a branch of `CompiledRecipe._source` or
`_shape`. Only arithmetic that no operation has yet needs a branch in `trial_by_trial.run` too,
and its derivative in `rate_gradients._differentiate`.
"""
