"""Scores and intervals, for both models."""
