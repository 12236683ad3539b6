"""The distributions of spike counts. Beside `base.py`, each file holds one, and has its name."""
