"""The choice model's parameters, and what they make of the data."""
