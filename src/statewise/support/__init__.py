"""Plumbing that every layer uses: array types, settings, threads and compilation."""
