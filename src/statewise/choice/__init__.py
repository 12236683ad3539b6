"""The GLM-HMM of choices, with input-driven transitions."""
