"""The hidden Markov recursions, on vector instructions. Knows no emission family."""
