"""The choice paper's figures."""
