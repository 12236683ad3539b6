"""Folds of whole sessions, or of contiguous blocks where sessions are too few."""

from dataclasses import replace

import numpy as np
import xarray as xr

from statewise.choice.covariates.design import Design
from statewise.choice.covariates.rates import fitted_rates
from statewise.choice.storage import session_labels
from statewise.errors import InputError
from statewise.support.arrays import Floats, Ints
from statewise.validation.folds import ALL, deal_by_subject

_BLOCK_TRIALS = 400  # about an ordinary session: longer ones give each fold several blocks
_FEWEST_TRIALS = 10  # a fold


class Folds:
    """Seeded folds of whole sessions, balanced within each subject and over the cohort.

    With fewer sessions than folds, every session is cut into contiguous blocks, which go to the
    folds in turn. `of_session`, `train` and `test` then count the blocks of `cut(design)`.

    Args:
        design: From `build_design`.
        n_folds: At least 2.
        seed: Fixes which session goes to which fold.

    Attributes:
        labels: "all", for the fit to every session, and then "1", "2", ….
        of_session: (session,) the fold, from 1, that holds each session out.

    Example:
        >>> import statewise as sw
        >>> from statewise.choice.example_mice import example_design
        >>> design = example_design()
        >>> folds = sw.Folds(design, n_folds=2)
        >>> folds.labels, len(folds.train("1")), len(folds.test("1"))
        (['all', '1', '2'], 3, 3)
    """

    def __init__(self, design: Design, n_folds: int = 5, seed: int = 0) -> None:
        n_sessions, n_trials = len(design.session), len(design.data.y)
        if n_folds < 2:
            raise InputError(f"`folds` is {n_folds}, but must be at least 2.")
        self.blocks_per_session = np.ones(n_sessions, np.int64)
        if n_sessions >= n_folds:
            fold = deal_by_subject(design.subject, n_folds, seed)
        elif n_trials >= _FEWEST_TRIALS * n_folds:
            rounds = np.maximum(design.data.lengths // (_BLOCK_TRIALS * n_folds), 1)
            self.blocks_per_session = np.minimum(rounds * n_folds, design.data.lengths)
            fold = np.arange(self.blocks_per_session.sum()) % n_folds
        else:
            raise InputError(
                f"`folds` is {n_folds}, which needs {n_folds} sessions or "
                f"{_FEWEST_TRIALS * n_folds} trials, but there are {n_sessions} and {n_trials}."
            )
        self.of_session = fold + 1
        self.labels = [ALL, *(str(fold + 1) for fold in range(n_folds))]

    def cut(self, design: Design) -> Design:
        """`design` with each block as a session of its own, and its rows in the same order.

        A block starts its chain, lags and filters afresh, so it holds nothing of its neighbours'
        choices. It keeps its session's name, and its trials keep their numbers.
        """
        counts, data = self.blocks_per_session, design.data
        if counts.max() == 1:
            return design
        edges = [np.arange(n + 1) * size // n for n, size in zip(counts, data.lengths, strict=True)]
        starts = np.concatenate([one[:-1] for one in edges])
        lengths = np.concatenate([np.diff(one) for one in edges])
        return replace(
            design,
            data=replace(data, lengths=lengths),
            subject=design.subject.repeat(counts),
            session=design.session.repeat(counts),
            group=design.group.repeat(counts),
            first_trials=starts,
        ).computed_by(design.recipe)

    def seen_by(self, design: Design, label: str) -> Design:
        """All of `design` for the fit called `label`: `train` and `test` count its sessions.

        Its fitted rates come from that fit's training sessions alone. The fit to all the data
        sees whole sessions.
        """
        if label == ALL:
            return design
        design = self.cut(design)
        if not design.recipe.rates:
            return design
        return design.at_rates(fitted_rates(design.subset(self.train(label))))

    def training(self, design: Design, label: str) -> Design:
        """What the fit called `label` learns from."""
        return design if label == ALL else self.seen_by(design, label).subset(self.train(label))

    def held_out(self, design: Design, label: str) -> Design:
        return self.seen_by(design, label).subset(self.test(label))

    def test(self, label: str) -> Ints:
        return np.flatnonzero(self.of_session == self.labels.index(label))

    def train(self, label: str) -> Ints:
        return np.flatnonzero(self.of_session != self.labels.index(label))


def coin_log_likelihoods(design: Design, folds: Folds) -> Floats:
    """(session,): under a coin with each choice's share of the fold's training trials."""
    data = design.data
    counts = np.column_stack(
        [data.session_sums(data.y == c) for c in range(len(design.recipe.choices))]
    )
    result = np.empty(len(counts))
    for label in folds.labels[1:]:
        trained = np.maximum(counts[folds.train(label)].sum(axis=0), 0.5)
        result[folds.test(label)] = counts[folds.test(label)] @ np.log(trained / trained.sum())
    return result


def count_predicted(probabilities: Floats, design: Design) -> Floats:
    """(session,): the choices that were the likeliest by (trial, choice) `probabilities`."""
    return design.data.session_sums(probabilities.argmax(axis=1) == design.data.y)


def with_scores(fits: xr.Dataset, heldout: Floats, design: Design, folds: Folds) -> xr.Dataset:
    """Add each session's held-out log-likelihood (NaN if it has none), and what scores it.

    Where the folds are of blocks, those are the entries along `session`.
    """
    design, nats = folds.cut(design), {"units": "nats"}
    return fits.assign(session_labels(design)).assign(
        heldout=("session", heldout, nats),
        coin=("session", coin_log_likelihoods(design, folds), nats),
        n_responses=("session", design.data.session_sums(design.data.responded).astype(np.int64)),
        session_fold=("session", folds.of_session),
    )


def count_sessions(scores: xr.Dataset) -> int:
    """The true number, which is less than the size of `session` if the folds are of blocks."""
    names = scores["session_subject"].values, scores["session_name"].values
    return len(set(zip(*names, strict=True)))
