"""What a format's reader hands back."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from statewise.errors import InputError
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
    observed: Mapping[str, Floats] = {}  # for a label, (interval, 2) in ticks of `clock`
    invalid: Floats | None = None  # (interval, 2), on the clock of `events`
    notes: tuple[str, ...] = ()


class Unset(InputError):
    """The files leave open a key of `spikes.source`, which a draft then asks the user to set.

    Attributes:
        key: The setting.
        line: Its value and comment in the draft.
        stand_in: A value with which the draft can read on. It reaches no analysis.
    """

    def __init__(self, message: str, key: str = "", line: str = "", stand_in: Any = None) -> None:
        super().__init__(message)
        self.key, self.line, self.stand_in = key, line, stand_in
