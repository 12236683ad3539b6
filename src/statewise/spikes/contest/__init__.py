"""Are the states real? They must predict held-out trials better than continuous latents."""
