"""The raised-cosine basis of the event and history kernels."""

import numpy as np

from statewise.errors import InputError
from statewise.spikes.design.settings import Basis
from statewise.support.arrays import Floats

MAX_LAGS = 10_000
# The paper's basis, in its bins of 50 ms.
_OFFSET, _LAST_PEAK, _WIDTH = 10.0, 1500.0, 0.05
_WIDEST = 0.5  # s: in wider bins than this, the default basis would have fewer lags than bumps
# Spacings past the last centre, where its bump is under 1%. The paper's bases end here.
_TAIL = 1.89


def raised_cosines(basis: Basis, bin_width: float) -> Floats:
    """(lag, bump): ½ + ½ cos(π (ln(lag + δ) − u_j) / 2h) within 2h of each centre u_j.

    The centres u_j = ln δ + jh, for j = 1 … `keep`, are evenly spaced. The lags are stretched
    so that the basis lasts as long in bins of any width, unless it was declared in bins.
    """
    offset, last_peak = basis.offset or _OFFSET, basis.last_peak or _LAST_PEAK
    spacing = np.log1p(last_peak / offset) / (basis.bumps - 1)
    centres = np.log(offset) + spacing * np.arange(1, basis.keep + 1)
    reach = np.exp(min(centres[-1] + _TAIL * spacing, 50)) - offset
    if basis.duration is not None:
        stretch = basis.duration / bin_width / (int(reach) + 1)
    elif basis.offset is None and basis.last_peak is None:
        stretch = _WIDTH / min(bin_width, _WIDEST)
    else:
        stretch = 1.0
    n_lags = round((int(reach) + 1) * stretch)
    if n_lags > MAX_LAGS:
        raise InputError(
            f"The basis spans {n_lags:.3g} bins; the limit is {MAX_LAGS:,}. Use wider bins, or a "
            "shorter `basis.duration`."
        )
    if basis.duration is not None and n_lags < basis.keep:
        raise InputError(
            f"`basis.duration` spans {n_lags} bins, too few for {basis.keep} bumps. Lengthen it, "
            "or lower `basis.keep`."
        )
    lags = np.arange(n_lags) / stretch
    phase = np.pi * (np.log(lags + offset)[:, None] - centres) / (2 * spacing)
    bumps: Floats = (1 + np.cos(np.clip(phase, -np.pi, np.pi))) / 2
    return bumps
