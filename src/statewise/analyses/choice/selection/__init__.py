"""How many states, and which τ and σ?"""
