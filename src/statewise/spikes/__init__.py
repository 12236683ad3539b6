"""The multi-neuron Poisson GLM-HMM of spike counts."""
