"""One pass over the folds, for the held-out test, the choice of a state count and the contest."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from statewise.spikes.contest.contenders import (
    LATENTS,
    ONE_STATE,
    ROBUST,
    WEIGHTS,
    Contender,
    Fits,
    Model,
    contenders_in,
    fit_common,
    is_robust,
    with_state_count,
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
_GLM = Contender(ONE_STATE, 1)
_OWN_GLM = Contender(
    "the study's one state", 1
)  # no contender; only if it is not the default model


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
    return fit_and_score_folds(design, state_counts, fitting, n_folds, seed, share)[0]


def fit_and_score_folds(
    design: SpikeDesign,
    state_counts: Sequence[int],
    fitting: Fitting,
    n_folds: int,
    seed: int,
    share: slice,
    common: Mapping[int, Fits] | None = None,
) -> tuple[xr.Dataset, dict[int, Fits]]:
    """`score_folds`, and each fold's fits that do not depend on `state_counts`.

    Given those as `common`, it fits and scores only what these counts add, for `join_scores`.
    """
    blocks, counts = trial_blocks(len(design.lengths)), sorted(set(state_counts) - {1})
    parts, made = [], {}
    for fold in trial_folds(design, with_one_start(fitting, seed), n_folds, share):
        if common is None:
            made[fold.number] = _fit_common(fold, fitting)
        own, contenders = _fit_counts(fold, (common or made)[fold.number], counts, fitting)
        done = {*common[fold.number]} - {_GLM} if common else {_OWN_GLM}
        contenders = {one: model for one, model in contenders.items() if one not in done}
        parts.append(_score_fold(fold, blocks, own, contenders))
    return xr.concat(parts, "fold") if parts else xr.Dataset(), made


def join_scores(parts: Sequence[xr.Dataset]) -> xr.Dataset:
    """The `score_folds` of everything, from those of any shares of the folds and of the counts."""
    by_counts: dict[tuple[int, ...], list[xr.Dataset]] = {}
    for part in parts:
        by_counts.setdefault(tuple(part["n_states"].values), []).append(part)
    groups = [xr.concat(shares, "fold").sortby("fold") for shares in by_counts.values()]

    def along(dim: str, other: str) -> xr.Dataset:
        pieces = [group.drop_dims(other) for group in groups]
        return xr.concat(pieces, dim, data_vars="minimal", coords="minimal", compat="override")

    own, contest = along("n_states", "contender"), along("contender", "n_states")
    places = {one: place for place, one in enumerate(contenders_in(contest))}
    contest = contest.isel(contender=[places[one] for one in sorted(places, key=_rank)])
    own = own.drop_duplicates("n_states").sortby("n_states")
    return own.merge(contest, compat="override").drop_attrs()


def preferred_state_count(parts: Sequence[xr.Dataset]) -> int:
    """The fewest states, but at least 2, that no other number of them clearly beats."""
    scores = join_scores(parts)
    bits = scores["block_bits"].sum("fold").drop_sel(n_states=1).transpose("block", ...)
    seconds = scores["block_seconds"].sum("fold").values
    return fewest_states(bits["n_states"].values, bits.values, seconds)


def _rank(contender: Contender) -> tuple[bool, bool, int, str]:
    """The one-state model, the latents, and then the states by their number."""
    return contender != _GLM, contender.kind != LATENTS, contender.size, contender.kind


def _fit_common(fold: Fold, fitting: Fitting) -> Fits:
    glm = fit_fold(fold.training, [], fold.model.unfitted_copy(**ROBUST))[1]
    own = {} if is_robust(fitting) else {_OWN_GLM: fit_fold(fold.training, [], fold.model)[1]}
    return fit_common(fold.training, glm) | own


def _fit_counts(
    fold: Fold, fits: Fits, counts: Sequence[int], fitting: Fitting
) -> tuple[dict[int, SpikeGLMHMM], Fits]:
    """The study's own models and the contenders, which by default are the same fits."""
    for count in counts:
        fits = with_state_count(fold.training, fits, count)
    own: dict[int, Any] = {1: fits.get(_OWN_GLM, fits[_GLM])}
    if is_robust(fitting) and fitting.states_differ_in == WEIGHTS:
        own |= {count: fits[Contender(WEIGHTS, count)] for count in counts}
    else:
        own = fit_fold(fold.training, counts, fold.model, own[1])
    return own, {one: fits[one] for one in sorted(fits, key=_rank)}


def _bin_log_likelihoods(model: Model, test: SpikeDesign) -> Floats:
    if isinstance(model, SpikeLatents):
        return model.bin_log_likelihoods(test)
    return infer(model.population(test), model.parameters_).log_evidence()


def _score_fold(
    fold: Fold, blocks: Ints, own: dict[int, SpikeGLMHMM], contenders: Fits
) -> xr.Dataset:
    test, counts = fold.test, list(own)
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
