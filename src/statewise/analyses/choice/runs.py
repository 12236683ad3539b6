"""Runs of equal labels: of states, of choices, and of the task's blocks."""

import numpy as np

from statewise.analyses.parts import Unavailable
from statewise.support.arrays import Array, Floats, Ints, first_rows


def runs(labels: Array, lengths: Ints) -> tuple[Ints, Ints]:
    """The first row and the length of each run of equal `labels` within a session."""
    begins = np.append(True, labels[1:] != labels[:-1])
    begins[first_rows(lengths)] = True
    starts = np.flatnonzero(begins)
    return starts, np.diff(starts, append=len(labels))


def favoured(block: Floats | None) -> Ints:
    """(trial,): the choice that the block favours, or −1."""
    if block is None or np.isnan(block).all():
        raise Unavailable("the data have no biased blocks")
    return np.nan_to_num(block, nan=-1).astype(np.int64)
