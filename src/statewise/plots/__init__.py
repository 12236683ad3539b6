"""Panels and figures. They draw stored summaries and never fit."""
