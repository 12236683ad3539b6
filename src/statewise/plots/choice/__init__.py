"""The choice study's figures, and three of their panels for a notebook."""

from statewise.plots.choice.notebook import plot_scores, plot_states, plot_weights

__all__ = ["plot_scores", "plot_states", "plot_weights"]
