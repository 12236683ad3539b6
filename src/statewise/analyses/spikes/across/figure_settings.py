"""A study's `spikes.figures` for one of its recordings, which may lack a column that they name."""

from collections.abc import Mapping
from typing import Any

from statewise.analyses.spikes.alignment import align_trials
from statewise.analyses.spikes.states.settings import Figures
from statewise.errors import InputError
from statewise.spikes.design.spike_design import SpikeDesign


def figures_for(
    design: SpikeDesign, figures: Mapping[str, Any]
) -> tuple[dict[str, Any], InputError | None]:
    """The settings if they suit `design`, or else the defaults and the reason."""
    try:
        align_trials(design, Figures.parse(figures))
    except InputError as refusal:
        return Figures().plain(), refusal
    return dict(figures), None
