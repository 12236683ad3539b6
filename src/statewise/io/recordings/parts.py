"""What a format's reader hands back."""

from typing import NamedTuple

import pandas as pd

from statewise.arrays import Array, Floats


class Parts(NamedTuple):
    """Whatever of a recording one format holds."""

    times: Floats  # in ticks of `clock`
    units: Array  # each spike's label, of any type
    clock: float = 1.0
    silent: tuple[object, ...] = ()  # labels of neurons that may have no spike
    trials: pd.DataFrame | None = None
    events: dict[str, Floats] | None = None
    positions: pd.DataFrame | None = None
