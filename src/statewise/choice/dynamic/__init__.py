"""The dynamic GLM-HMM: states whose weights change from session to session."""
