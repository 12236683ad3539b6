"""The contestants' held-out scores: for each batch of subjects and each fold, and then joined."""

import math
import os
from collections.abc import Sequence
from itertools import groupby, product
from operator import itemgetter

import numpy as np
import xarray as xr

from statewise.choice.cohort.folds import Folds, with_scores
from statewise.choice.contest.one_fold import Fold
from statewise.choice.contest.suspects import usual_suspects
from statewise.choice.covariates.design import Design
from statewise.errors import InputError
from statewise.support.arrays import Ints
from statewise.support.parallel import seeded, thread_map
from statewise.support.shares import WHOLE, Share
from statewise.validation.folds import ALL

_MOST_WEIGHTS = 3_000  # of all states together. The time grows as the cube of their number
_MOST_VALUES = 90_000_000  # of regressors, in all the folds that run at once: about 3 GB
_MOST_TRIALS, _BATCH_TRIALS = 1_000_000, 400_000  # a trial takes about 3 kB


class ContestTooLarge(InputError):
    """Even two states have too many weights. A study goes on without its verdict."""


def _affordable(counts: list[int], n_weights: int) -> list[int]:
    """Those of `counts` that can be fitted with `n_weights` in each state, or else 1 and 2."""
    if 2 * n_weights > _MOST_WEIGHTS:
        raise ContestTooLarge(
            f"There are too many choices or covariates for the contest: two states would have "
            f"{2 * n_weights:,} weights, and the limit is {_MOST_WEIGHTS:,}."
        )
    fewer = [count for count in counts if count * n_weights <= _MOST_WEIGHTS]
    return fewer if len(fewer) > 1 else [1, 2]


def _batches(design: Design, folds: Folds) -> list[list[str]]:
    """The subjects that are fitted together: all of them, if the memory allows.

    A cohort's fit sees only a sample of its trials, so a large cohort loses nothing as several.
    """
    subjects, n_trials = design.subjects, len(design.data.y)
    count = min(math.ceil(n_trials / _BATCH_TRIALS), len(subjects))
    if n_trials <= _MOST_TRIALS:
        return [subjects]
    batches = [subjects[first::count] for first in range(count)]
    scored = design.subject.repeat(folds.blocks_per_session)
    can_train = (np.ptp(folds.of_session[np.isin(scored, batch)]) > 0 for batch in batches)
    return batches if all(can_train) else [subjects]


class _Batch:
    """The contest among some of the subjects of `design`."""

    def __init__(
        self, design: Design, subjects: list[str], folds: Folds, asked: list[int], seed: int
    ) -> None:
        self.design, self.subjects, self.folds, self.seed = design, subjects, folds, seed
        self.regressors = usual_suspects(self._own(design)[0])
        n_weights = (len(design.recipe.choices) - 1) * len(self.regressors.group)
        self.counts = _affordable(asked, n_weights)

    def _own(self, design: Design) -> tuple[Design, Ints]:
        sessions = np.flatnonzero(np.isin(design.subject, self.subjects))
        is_all = len(sessions) == len(design.session)
        return design if is_all else design.subset(sessions), sessions

    def score(self, label: str) -> xr.Dataset:
        """A fold's scores along `tested`, the sessions, or, for `ALL`, the paths along `trial`."""
        seen = self.folds.seen_by(self.design, label)
        own, sessions = self._own(seen)
        if label == ALL:
            paths = Fold(own, self.regressors, np.arange(len(sessions))).paths()
            along, logits = ("path", "trial", "choice"), {"units": "logits"}
            return xr.Dataset(
                {"bias": (along, paths[0], logits), "stimulus_gain": (along, paths[1], logits)},
                {"trial": seen.data.rows_of(sessions)},
            )
        held_out = np.isin(sessions, self.folds.test(label))
        if not held_out.any():
            return xr.Dataset()
        regressors = self.regressors if seen is self.design else usual_suspects(own)
        fold = Fold(own, regressors, np.flatnonzero(~held_out))
        rng, nats = seeded(self.seed, "contest", label), {"units": "nats"}
        drifting, mixture, switching, glms = fold.score(np.flatnonzero(held_out), self.counts, rng)
        return xr.Dataset(
            {
                "heldout_drifting": (("fit", "tested"), drifting, nats),
                "heldout_mixture": (("fit", "tested"), mixture, nats),
                "heldout_switching": (
                    ("n_states", "transitions", "fit", "tested"),
                    switching,
                    nats,
                ),
                "heldout_glm": (("added", "tested"), list(glms.values()), nats),
            },
            {"n_states": self.counts, "added": list(glms), "tested": sessions[held_out]},
        )


def _concatenated(parts: Sequence[xr.Dataset], dim: str) -> xr.Dataset:
    """The variables along `dim`, with the state counts and the suspects that all parts have."""
    along = [
        part[[name for name in part.data_vars if dim in part[name].dims]]
        for part in parts
        if dim in part.dims
    ]
    if len(along) < 2:
        return along[0] if along else xr.Dataset()
    return xr.concat(along, dim, join="inner").sortby(dim)


def score_contestants(
    design: Design,
    n_states: Sequence[int],
    folds: Folds,
    seed: int,
    n_jobs: int = 1,
    share: Share = WHOLE,
) -> xr.Dataset:
    """A `share` of the batches' folds, for `join_scores`. The arguments are `run_contest`'s."""
    asked = [1, *(sorted(set(n_states) - {1}) or [2])]
    cores = (os.cpu_count() or 1) if n_jobs == -1 else n_jobs
    units = share.of(list(product(_batches(design, folds), [*folds.labels[1:], ALL])))
    parts, has_stimulus = [], False
    for subjects, of_batch in groupby(units, itemgetter(0)):
        batch = _Batch(design, subjects, folds, asked, seed)
        threads = min(cores, max(_MOST_VALUES // batch.regressors.X.size, 1))
        parts += thread_map(batch.score, [label for _, label in of_batch], threads)
        has_stimulus = bool(batch.regressors.stimulus.any())
        del batch  # before the next one's regressors are made
    scores = xr.merge([_concatenated(parts, dim) for dim in ("tested", "trial")])
    scores = scores.assign_coords(
        transitions=["fixed", "driven"],
        fit=["cohort", "subject"],
        path=["causal", "smoothed"],
        choice=design.recipe.choices[1:],
    )
    scores.attrs = {
        "simulated": int(design.simulated),
        "has_stimulus": int(has_stimulus),
        "has_outcome": int(not np.isnan(design.outcome).all()),
        "has_inputs": int(design.data.U.shape[1] > 0),
        "most_states_asked": asked[-1],
        "in_blocks": int(len(folds.of_session) > len(design.session)),
        "tau": design.recipe.tau or np.nan,
    }
    blank = np.full(len(folds.of_session), np.nan)
    return with_scores(scores, blank, design, folds).drop_vars("heldout")


def join_scores(pieces: Sequence[xr.Dataset]) -> xr.Dataset:
    """From every share's result of `score_contestants`, what `decide` takes."""
    tested = _concatenated(pieces, "tested").drop_vars("tested").rename(tested="session")
    paths = _concatenated(pieces, "trial").drop_vars("trial")
    shared = pieces[0].drop_dims(["tested", "trial", "n_states", "added"], errors="ignore")
    return shared.assign(tested.data_vars).assign(paths.data_vars)
