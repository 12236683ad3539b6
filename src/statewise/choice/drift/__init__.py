"""Choices with no states, whose weights drift."""
