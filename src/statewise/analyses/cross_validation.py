"""Comparing numbers of states on held-out data, for either model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from statewise.choice.covariates.design import Design
from statewise.errors import InputError
from statewise.spikes.design.spike_design import SpikeDesign


def cross_validate(
    design: Design | SpikeDesign,
    n_states: Sequence[int] = (1, 2, 3, 4),
    folds: int = 5,
    **settings: Any,
) -> xr.Dataset:
    """Compare numbers of states on held-out sessions of choices, or held-out trials of spikes.

    Args:
        design: From `build_design`, `bin_recording` or `from_counts`.
        n_states: The numbers of states to compare.
        folds: How many. With fewer sessions, contiguous blocks take their place: see `Folds`.
        **settings: For `ChoiceGLMHMM`, or for `SpikeGLMHMM`, whose `n_starts` is 1 unless given.

    Returns:
        `bits` (n_states,), the held-out gain in bits a trial over a coin, or in bits a spike over
        constant rates; `fold_bits` (fold, n_states), the same for each fold; and `preferred`, the
        fewest states that no other number clearly beats. For choices, `heldout`
        (n_states, session) has the log-likelihoods in nats.

    Example:
        >>> import statewise as sw
        >>> from statewise.choice.example_mice import example_design
        >>> design = example_design()
        >>> scores = sw.cross_validate(design, n_states=[1, 2], folds=3, n_starts=1)
        >>> scores["bits"].shape, scores["fold_bits"].shape
        ((2,), (3, 2))
    """
    counts = sorted(set(np.atleast_1d(n_states).tolist()))
    if not counts:
        raise InputError("n_states must list at least one number of states.")
    # Each model's kernels are slow to import, so only the one that is needed is.
    if isinstance(design, Design):
        from statewise.choice.cohort import pooled_fits

        return pooled_fits.compare_state_counts(design, counts, folds, **settings)
    if isinstance(design, SpikeDesign):
        from statewise.spikes import validation

        return validation.compare_state_counts(design, counts, folds, **settings)
    raise InputError(
        f"This takes what build_design or bin_recording returns, not {type(design).__name__}."
    )
