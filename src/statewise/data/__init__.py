"""Trials and recordings, as the readers deliver them and the models take them."""
