"""Whether the shortcuts of the search cost an optimum, on the IBL's mice. Nothing is timed."""

import math
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np

from benchmarks.mice import COHORTS, ibl_design
from benchmarks.timing import DATA, print_table
from statewise import ChoiceGLMHMM
from statewise.choice.fitting import search as fitting
from statewise.choice.fitting import starts

N_MICE = 6  # of each cohort, for the fits to single mice


def _best(design, n_states, seed, *, shortcuts, start=None):
    """Without shortcuts, every start climbs to its own end on all the data."""
    model = ChoiceGLMHMM(n_states, n_starts=20 if start is None else 50, seed=seed, n_jobs=-1)
    unsampled = patch.object(starts, "_FIRST_SAMPLE", math.inf)
    unjoined = patch.object(fitting, "_BASIN", -math.inf)  # only with no samples, where none race
    with nullcontext() if shortcuts else unsampled, nullcontext() if shortcuts else unjoined:
        return model.fit(design, start=start)


def main():
    rows = []
    for cohort in COHORTS if DATA else ():
        mice = ibl_design("ibl", cohort)
        for K in (4, 5):
            pooled = [_best(mice, K, seed, shortcuts=True) for seed in (0, 1, 2)]
            pooled.append(_best(mice, K, 1, shortcuts=False))
            losses = []
            for name in mice.subjects[:N_MICE]:
                own = mice.subset(mice.sessions_of(name))
                quick, plain = (
                    _best(own, K, 1, shortcuts=on, start=pooled[0]).best_.log_posterior
                    for on in (True, False)
                )
                losses.append(plain - quick)
            labels = ("Seed 0", "Seed 1", "Seed 2", "Seed 1, no shortcuts")
            values = (f"{model.best_.log_posterior:,.1f}" for model in pooled)
            rows.append(
                {"Mice": f"{len(mice.subjects)} {cohort}", "States": K}
                | dict(zip(labels, values, strict=True))
                | {f"Largest loss in {N_MICE} single mice": f"{np.max(losses):.2f}"}
            )
    print_table("The best log posterior of the pooled fit", rows)
