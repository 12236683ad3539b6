"""Are the spikes' states real, or do continuous latents predict as well?"""
