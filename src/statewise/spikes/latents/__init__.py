"""The rival of the states: continuous latents on the one-state model."""
