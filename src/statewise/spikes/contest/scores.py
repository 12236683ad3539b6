"""One pass over the folds, for the held-out test, the choice of a state count and the contest."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from statewise.spikes.contest.contenders import (
    ROBUST,
    WEIGHTS,
    Contender,
    Model,
    fit_contenders,
    is_robust,
)
from statewise.spikes.contest.cosmoothing import Cosmoothing
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.fitting.em import infer
from statewise.spikes.fitting.settings import Fitting
from statewise.spikes.latents.model import SpikeLatents
from statewise.spikes.model import SpikeGLMHMM
from statewise.spikes.validation import Fold, fit_fold, score_counts, trial_folds, with_one_start
from statewise.support.arrays import Array, Floats, Ints
from statewise.validation.selection import fewest_states

_FEWEST_BLOCKS, _MOST_BLOCKS = 5, 20


def trial_blocks(n_trials: int) -> Ints:
    """(trial,): runs of trials, which are the samples, since neighbouring trials are alike."""
    n_blocks = min(max(n_trials // 2, _FEWEST_BLOCKS), _MOST_BLOCKS, n_trials)
    return np.arange(n_trials) * n_blocks // n_trials


def score_folds(
    design: SpikeDesign,
    state_counts: Sequence[int],
    fitting: Fitting,
    n_folds: int = 5,
    seed: int = 0,
    share: slice = slice(None),
) -> xr.Dataset:
    """Held-out scores for folds of whole trials, or for a `share` of those folds.

    Returns:
        For the study's own model, `score` by (fold, n_states) and `block_bits` (fold, block,
        n_states), gained over constant rates. For the contest, `contender_bits` and
        `cosmoothing_bits` (fold, block, contender), with each contender's `kind` and `size`.
    """
    blocks, counts = trial_blocks(len(design.lengths)), sorted({1, *state_counts})
    folds = trial_folds(design, with_one_start(fitting, seed), n_folds, share)
    parts = [_score_fold(fold, blocks, counts, fitting) for fold in folds]
    return xr.concat(parts, "fold") if parts else xr.Dataset()


def preferred_state_count(parts: Sequence[xr.Dataset]) -> int:
    """The fewest states, but at least 2, that no other number of them clearly beats."""
    scores = xr.concat(parts, "fold")
    bits = scores["block_bits"].sum("fold").drop_sel(n_states=1).transpose("block", ...)
    seconds = scores["block_seconds"].sum("fold").values
    return fewest_states(bits["n_states"].values, bits.values, seconds)


def _fit(
    fold: Fold, counts: Sequence[int], fitting: Fitting
) -> tuple[dict[int, SpikeGLMHMM], dict[Contender, Model]]:
    """The study's own models and the contenders, which by default are the same fits."""
    glm = fit_fold(fold.training, [], fold.model.unfitted_copy(**ROBUST))[1]
    contenders = fit_contenders(fold.training, glm, counts)
    if not is_robust(fitting) or fitting.states_differ_in != WEIGHTS:
        return fit_fold(fold.training, counts, fold.model), contenders
    own = {1: glm}
    for (kind, size), model in contenders.items():
        if kind == WEIGHTS and isinstance(model, SpikeGLMHMM):
            own[size] = model
    return own, contenders


def _bin_log_likelihoods(model: Model, test: SpikeDesign) -> Floats:
    if isinstance(model, SpikeLatents):
        return model.bin_log_likelihoods(test)
    return infer(model.population(test), model.parameters_).log_evidence()


def _score_fold(fold: Fold, blocks: Ints, counts: Sequence[int], fitting: Fitting) -> xr.Dataset:
    (own, contenders), test = _fit(fold, counts, fitting), fold.test
    n_blocks, block_of_trial = blocks[-1] + 1, blocks[fold.held_out]

    def by_block(values: Array) -> Floats:
        return np.bincount(block_of_trial[test.trial_of_bin], values, n_blocks).astype(float)

    def bits(models: Sequence[Model]) -> Floats:
        """(block, model), for models with the same neurons and the same null."""
        null = np.zeros(n_blocks)
        for block in np.unique(block_of_trial):
            null[block] = models[0].null_log_likelihood(test.take(block_of_trial == block))
        gains = [by_block(_bin_log_likelihoods(model, test)) - null for model in models]
        return np.asarray(np.transpose(gains) / np.log(2))

    glm, *_ = models = list(contenders.values())
    assert isinstance(glm, SpikeGLMHMM)
    shared = Cosmoothing(fold.training, test, glm, fold.number)
    shared_bits = np.transpose([by_block(shared.gains(model)) for model in models]) / np.log(2)
    spikes = test.counts[:, glm.positions_in(test)].sum(axis=1) * test.scored
    by_contender = "block", "contender"
    scores = xr.Dataset(
        {
            "block_bits": (("block", "n_states"), bits([own[count] for count in counts])),
            "block_seconds": ("block", by_block(test.scored * test.bin_width)),
            "block_spikes": ("block", by_block(spikes)),
            "contender_bits": (by_contender, bits(models)),
            "contender_converged": ("contender", [model.converged_ for model in models]),
            "cosmoothing_bits": (by_contender, shared_bits),
            "cosmoothing_spikes": ("block", by_block(shared.spikes)),
        },
        {
            "n_states": counts,
            "kind": ("contender", [contender.kind for contender in contenders]),
            "size": ("contender", [contender.size for contender in contenders]),
        },
    )
    return scores.expand_dims(fold=[fold.number]).merge(score_counts(own, fold), join="exact")
