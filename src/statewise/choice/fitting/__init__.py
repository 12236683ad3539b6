"""Finding the best parameters, and their errors."""
