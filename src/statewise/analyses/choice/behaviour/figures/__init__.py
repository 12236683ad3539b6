"""The choice paper's figures, with its panels in its order."""
