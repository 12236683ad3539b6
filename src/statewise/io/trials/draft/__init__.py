"""A first study file for a trial table. Columns are guessed by name; signs and codes never are."""
