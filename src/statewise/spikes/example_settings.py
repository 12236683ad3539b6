"""The config's `spikes.source.simulate` block. Times are in seconds."""

from typing import Annotated

from pydantic import Field

from statewise.support.settings import Settings


class Simulation(Settings):
    """A simulated recording: trials with a `cue`, a `side` (+1 or -1) and an animal's path."""

    neurons: Annotated[int, Field(ge=1, le=10_000)] = 12
    """How many neurons."""
    trials: Annotated[int, Field(ge=1, le=100_000)] = 20
    """How many trials."""
    trial_duration: Annotated[float, Field(ge=2, le=3600)] = 15.0
    """The length of each trial."""
    states: Annotated[int, Field(ge=1, le=32)] = 2
    """The true number of states."""
    rate: Annotated[float, Field(gt=0, le=200)] = 6.0
    """A typical neuron's firing rate, in Hz."""
