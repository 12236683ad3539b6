"""What a format's reader hands back."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from statewise.support.arrays import Array, Floats


class Parts(NamedTuple):
    """Whatever of a recording one file or one probe's folder holds."""

    times: Floats  # in ticks of `clock`
    units: Array  # each spike's label, of any type
    clock: float = 1.0
    silent: tuple[object, ...] = ()  # labels of neurons that may have no spike
    trials: pd.DataFrame | None = None
    events: Mapping[str, Floats] = {}
    positions: pd.DataFrame | None = None
    unit_table: pd.DataFrame | None = None  # what is known of each unit, indexed by its label
    unit_keys: tuple[str, ...] = ()  # the columns of a table of spikes that make up a label
    observed: Mapping[str, Floats] = {}  # for a label, (interval, 2) in ticks of `clock`
    invalid: Floats | None = None  # (interval, 2), on the clock of `events`
    notes: tuple[str, ...] = ()
