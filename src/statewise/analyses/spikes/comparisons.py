"""What the spike questions share, to compare states and held-out scores."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from statewise.spikes.contest.scores import join_scores
from statewise.support.arrays import Floats


def weight_correlation(weights: Floats) -> Floats:
    """(state, state): Pearson's r between the states' weight vectors, averaged over neurons."""
    n_states = weights.shape[1]
    if weights.shape[2] < 2:
        return np.full((n_states, n_states), np.nan)
    centred = weights - weights.mean(axis=2, keepdims=True)
    unit = centred / np.maximum(np.linalg.norm(centred, axis=2, keepdims=True), 1e-300)
    return np.asarray(np.einsum("nid,njd->ij", unit, unit) / len(weights))


def between_states(matrix: Floats) -> float:
    return float(matrix[np.triu_indices(len(matrix), 1)].mean()) if len(matrix) > 1 else np.nan


def gather_scores(parts: Sequence[xr.Dataset], dim: str) -> xr.Dataset:
    """The scores of all the jobs, of which some may have had nothing to do."""
    done = [part for part in parts if dim in part.dims]
    scores = xr.concat(done, dim, data_vars="minimal").sortby(dim).drop_attrs()
    return scores.assign(
        bits_per_s=scores["bits"] / scores["seconds"],
        bits_per_spike=scores["bits"] / scores["spikes"].where(scores["spikes"] > 0),
    )


def gather_folds(parts: Sequence[xr.Dataset]) -> xr.Dataset:
    """The same for the parts of `score_folds`."""
    return gather_scores([join_scores(parts)], "fold")


def unconverged(scores: xr.Dataset, what: str) -> list[str]:
    """A warning, if any of the fits behind `scores` did not converge."""
    if count := int((~scores["converged"]).sum()):
        return [f"{count} of the {scores['converged'].size} fits {what} did not converge."]
    return []
