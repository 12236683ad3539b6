"""The distributions of spike counts. Each file holds one `CountDistribution`, and has its name."""
