"""Naming the states, matching them between fits, and timing them."""
