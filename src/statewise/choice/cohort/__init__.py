"""Cross-validated fits to a cohort, and to each of its subjects."""
