"""Folds, intervals, tests and findings, for both models."""
