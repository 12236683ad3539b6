"""The multi-neuron GLM-HMM of spike counts."""
