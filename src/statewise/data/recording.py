"""A recording as every reader delivers it: spike times, trials and events on one clock."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from statewise.support.arrays import Floats, Ints


class Signal(NamedTuple):
    """Something measured continuously, such as the pupil's size, at any rate."""

    times: Floats  # (sample,), in seconds
    values: Floats  # (sample,) or (sample, channel); NaN where it is missing
    where: str = ""  # what messages call it
    on_change: bool = False  # whether it is written only when it changes, so that it has no gaps


@dataclass(frozen=True, repr=False)
class Recording:
    """Nothing needs to be sorted.

    Attributes:
        times: (spike,), in seconds.
        units: (spike,), each spike's position in `names`.
        names: The neurons' names.
        trials: The user's table, a row for each trial. It is empty if there are no trials.
        events: Each named event's times, in seconds.
        positions: The animal's path: `time` in seconds, `x` and `y`.
        task_clock: Ticks a second of the times in `trials`, of which any column may hold some.
        trials_source: What messages call the trial table.
        observed: For a neuron that was not always observed, (interval, 2): when it was, in seconds.
        invalid: (interval, 2): when the recording is not to be used, in seconds.
        notes: What was chosen or changed in reading it, for the report.
        subject, session: Named as in `Trials.sessions`, or "" where that is not known.
        signals: The continuous signals, by name.
        signals_source: What messages call the files that hold them.
        unit_table: What is known of each neuron, such as its `region`, indexed by its name.
        only_in_trials: Whether spikes were kept only in and around the trials. None lets the
            spikes show it.
    """

    times: Floats
    units: Ints
    names: tuple[str, ...]
    trials: pd.DataFrame
    events: dict[str, Floats] = field(default_factory=dict)
    positions: pd.DataFrame | None = None
    task_clock: float = 1.0
    trials_source: str = "the trial table"
    simulated: bool = False
    observed: dict[str, Floats] = field(default_factory=dict)
    invalid: Floats = field(default_factory=lambda: np.empty((0, 2)))
    notes: tuple[str, ...] = ()
    subject: str = ""
    session: str = ""
    signals: Mapping[str, Signal] = field(default_factory=dict)
    signals_source: str = "the recording"
    unit_table: pd.DataFrame | None = None
    only_in_trials: bool | None = None

    def __repr__(self) -> str:
        return (
            f"<{'Simulated recording' if self.simulated else 'Recording'}: {len(self.names)} "
            f"neurons, {len(self.times):,} spikes, {len(self.trials):,} trials>"
        )
