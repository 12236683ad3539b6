"""What are the states like? The choice paper's own analyses."""
