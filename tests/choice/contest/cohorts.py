"""Small simulated cohorts for the contest."""

import numpy as np
import pandas as pd

from benchmarks import verdict_animals
from statewise import build_design, read_trials

TABLE = {"choices": ["left", "right"], "answer": "side"}
INPUTS = {
    "covariates": {
        "previous_choice": {"role": "choice", "lag": 1},
        "recent_reward": {"role": "outcome", "lag": 1, "filter": 4},
    },
    "choice_inputs": ["stimulus", "previous_choice", "bias"],
    "transition_inputs": ["recent_reward"],
}


def table_of(kind, *size):
    return verdict_animals.cohort(getattr(verdict_animals, kind), 0, *size)


def design_of(table, settings=TABLE, **inputs):
    return build_design(read_trials(table, settings), INPUTS | inputs)


def three_choices(switches, n_sessions=12, n_trials=500):
    """One subject that follows a cue, and if it `switches`, at times only takes the third."""
    rng, n = np.random.default_rng(0), n_sessions * n_trials
    cue, stuck = rng.integers(3, size=n), switches & (np.cumsum(rng.random(n) < 0.03) % 2 == 1)
    logits = 3.0 * np.eye(3)[np.where(stuck, 2, cue)]
    names = np.array(list("abc"))
    choice = names[(logits + rng.gumbel(size=(n, 3))).argmax(axis=1)]
    table = pd.DataFrame(
        {"subject": "s", "session": np.arange(n) // n_trials, "cue": names[cue], "choice": choice}
    )
    inputs = {
        "covariates": {"cue": {"column": "cue", "categorical": True}},
        "choice_inputs": ["cue", "bias"],
    }
    return build_design(read_trials(table, {"choices": list("abc"), "answer": "cue"}), inputs)
