"""The choice paper's figures, with its letters: a panel that is left out leaves a gap."""

from statewise.analyses.choice.behaviour.figures import (
    figure_1,
    figure_2,
    figure_3,
    figure_4,
    figure_5,
    figure_6,
    figure_7,
    fixed_transitions,
)

FIGURES = {
    "figure_1": figure_1.sheet,
    "figure_2": figure_2.sheet,
    "figure_3": figure_3.sheet,
    "figure_4": figure_4.sheet,
    "figure_5": figure_5.sheet,
    "figure_6": figure_6.sheet,
    "figure_7": figure_7.sheet,
    "fixed_transitions": fixed_transitions.sheet,
}
