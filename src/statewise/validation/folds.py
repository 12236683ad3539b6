"""Folds of whole sequences: sessions for choices, and trials for spikes."""

import math

import numpy as np

from statewise.support.arrays import Array, Ints
from statewise.support.parallel import seeded

ALL = "all"  # the label of the fit to every sequence; fold "1" leaves out those of fold 1


def deal_by_subject(subject: Array, n_folds: int, seed: int) -> Ints:
    """(session,): folds from 0, balanced within each `subject` (session,) and over them all."""
    order = [
        seeded(seed, "folds", name).permutation(np.flatnonzero(subject == name))
        for name in np.unique(subject).tolist()
    ]
    fold = np.empty(len(subject), np.int64)
    fold[np.concatenate(order)] = np.arange(len(subject)) % n_folds
    return fold


def deal_in_runs(n_trials: int, n_folds: int, rng: np.random.Generator) -> Ints:
    """(trial,): folds from 0. Each run of `n_folds` trials has one in each, so drift is shared."""
    runs = np.tile(np.arange(n_folds), (math.ceil(n_trials / n_folds), 1))
    return rng.permuted(runs, axis=1).ravel()[:n_trials]
