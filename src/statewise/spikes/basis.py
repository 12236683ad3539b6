"""The raised-cosine basis of the event and history kernels."""

import numpy as np

from statewise.arrays import Floats
from statewise.errors import InputError
from statewise.spikes.settings import Basis

MAX_LAGS = 10_000
# Spacings past the last centre, where its bump is under 1%. The paper's bases end here.
_TAIL = 1.89


def raised_cosines(basis: Basis) -> Floats:
    """(lag, bump): ½ + ½ cos(π (ln(lag + δ) − u_j) / 2h) within 2h of each centre u_j.

    The centres u_j = ln δ + jh, for j = 1 … `keep`, are evenly spaced; lags are in bins.
    """
    spacing = np.log1p(basis.last_peak / basis.offset) / (basis.bumps - 1)
    centres = np.log(basis.offset) + spacing * np.arange(1, basis.keep + 1)
    reach = np.exp(min(centres[-1] + _TAIL * spacing, 50)) - basis.offset
    if reach > MAX_LAGS:
        raise InputError(f"The basis spans {reach:.3g} bins; the limit is {MAX_LAGS:,}.")
    lags = np.arange(int(reach) + 1)
    phase = np.pi * (np.log(lags + basis.offset)[:, None] - centres) / (2 * spacing)
    bumps: Floats = (1 + np.cos(np.clip(phase, -np.pi, np.pi))) / 2
    return bumps
