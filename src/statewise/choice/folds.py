"""Folds of whole sessions."""

import numpy as np
import xarray as xr

from statewise.arrays import Floats, Ints
from statewise.choice.datasets import session_labels
from statewise.choice.design import Design
from statewise.choice.scores import ALL
from statewise.errors import InputError
from statewise.parallel import seeded


class Folds:
    """Seeded folds of whole sessions, balanced within each subject and over the cohort."""

    def __init__(self, design: Design, n_folds: int = 5, seed: int = 0) -> None:
        n_sessions = len(design.session)
        if not 2 <= n_folds <= n_sessions:
            raise InputError(
                f"`folds` is {n_folds}, but must be from 2 to the number of sessions, {n_sessions}."
            )
        shuffled = [
            seeded(seed, "folds", subject).permutation(design.sessions_of(subject))
            for subject in sorted(design.subjects)
        ]
        self.of_session = np.empty(n_sessions, np.int64)
        self.of_session[np.concatenate(shuffled)] = np.arange(n_sessions) % n_folds + 1
        self.labels = [ALL, *(str(fold + 1) for fold in range(n_folds))]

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


def with_scores(fits: xr.Dataset, heldout: Floats, design: Design, folds: Folds) -> xr.Dataset:
    """Add each session's held-out log-likelihood (NaN if it has none), and what scores it."""
    nats = {"units": "nats"}
    return fits.assign(session_labels(design)).assign(
        heldout=("session", heldout, nats),
        coin=("session", coin_log_likelihoods(design, folds), nats),
        n_responses=("session", design.data.session_sums(design.data.responded).astype(np.int64)),
        session_fold=("session", folds.of_session),
    )
