"""Questions about a fitted choice model."""
