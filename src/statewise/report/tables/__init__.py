"""The tidy CSV files of the folder tables/. docs/outputs.md describes their columns."""
