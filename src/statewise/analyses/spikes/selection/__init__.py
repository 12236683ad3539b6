"""How many states do the spikes have?"""
