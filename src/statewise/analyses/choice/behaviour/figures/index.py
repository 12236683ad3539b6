"""The paper's figures. Panels keep the paper's letters, so one that is left out leaves a gap."""

from collections.abc import Callable

from statewise.analyses.choice.behaviour.figures.model_figures import (
    figure_1,
    figure_2,
    figure_3,
    figure_6,
)
from statewise.analyses.choice.behaviour.figures.sheet import Sheet
from statewise.analyses.choice.behaviour.figures.state_figures import (
    figure_4,
    figure_5,
    figure_7,
    fixed_transitions,
)
from statewise.analyses.choice.behaviour.figures.summaries import Summaries

FIGURES: dict[str, Callable[[Summaries], Sheet]] = {
    figure.__name__: figure
    for figure in (
        *(figure_1, figure_2, figure_3, figure_4, figure_5, figure_6, figure_7),
        fixed_transitions,
    )
}
