"""Questions about a fitted spike model."""
