"""A recording as every reader delivers it: spike times, trials and events on one clock."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from statewise.support.arrays import Floats, Ints


@dataclass(frozen=True, repr=False)
class Recording:
    """Nothing needs to be sorted.

    Attributes:
        times: (spike,), in seconds.
        units: (spike,), each spike's position in `names`.
        names: The neurons' names.
        trials: The user's table, a row for each trial.
        events: Each named event's times, in seconds.
        positions: The animal's path: `time` in seconds, `x` and `y`.
        task_clock: Ticks a second of the times in `trials`, of which any column may hold some.
        trials_source: What messages call the trial table.
        observed: For a neuron that was not always observed, (interval, 2): when it was, in seconds.
        invalid: (interval, 2): when the recording is not to be used, in seconds.
        notes: What was chosen or changed in reading it, for the report.
        subject, session: Named as in `Trials.sessions`, or "" where that is not known.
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

    def __repr__(self) -> str:
        return (
            f"<{'Simulated recording' if self.simulated else 'Recording'}: {len(self.names)} "
            f"neurons, {len(self.times):,} spikes, {len(self.trials):,} trials>"
        )
