"""The choice paper's figures, with its letters: a panel that is left out leaves a gap."""
