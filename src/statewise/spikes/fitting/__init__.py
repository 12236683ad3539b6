"""Fitting each neuron's GLMs, and the chain, by EM."""
