"""How often the group tests find a difference that is there, or one that is not."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import softmax

from benchmarks.mice import ibl_design
from benchmarks.timing import DATA, print_table
from statewise import ChoiceGLMHMM, build_design
from statewise.analyses.choice.groups.summary import groups_under
from statewise.choice.inference.parameters import from_arrays
from statewise.choice.simulation import simulate
from statewise.data.trials import Trials
from statewise.validation.significance import LEVEL, differences

FITTED = {
    "covariates": {"previous_choice": {"role": "choice", "lag": 1}},
    "choice_inputs": ["stimulus", "previous_choice", "bias"],
    "transition_inputs": ["cue"],
}
TRUE = FITTED | {
    "covariates": FITTED["covariates"] | {"seen": {"column": "seen", "scale": "none"}},
    "choice_inputs": ["seen", "previous_choice", "bias", "wander"],
}
CONTRASTS = np.array([0, 0.0625, 0.125, 0.25, 1]) / 0.46  # in standard deviations
N_TRIALS = 500  # a session

# An engaged state and two biased ones. The weights, and the spreads between subjects, are rounded
# from three-state fits to the IBL's mice.
WEIGHTS = np.array([[9.0, 0.3, 0.0, 0], [1.4, 0.3, -2.3, 0], [1.4, 0.3, 2.3, 0]])
WEIGHT_SPREAD = np.array([[3.0, 0.16, 0.7, 0], [0.5, 0.4, 0.9, 0], [0.5, 0.4, 0.9, 0]])
DWELL = np.array([30.0, 12.0, 12.0])
EXITS = np.array([[-np.inf, 0, 0], [2, -np.inf, 0], [2, 0, -np.inf]])  # logits
MOVE_SPREAD = 0.6  # of the log dwell times and of the exits' logits


class Case(NamedTuple):
    """Two groups. `bias`, `dwell` and the first of each pair apply to the first group."""

    sizes: tuple[int, int]
    bias: float = 0.0  # in logits, in every state
    dwell: tuple[float, float, float] = (1, 1, 1)  # a factor for each state
    spreads: tuple[float, float] = (1, 1)  # between subjects, as multiples of the IBL's
    sessions: tuple[int, int] = (5, 5)
    drift: float = 0.0  # the standard deviation of a wandering bias, and twice that of the log gain
    n_states: int = 3  # of the fitted model


def _animal(rng, spread, drift, bias, dwell):
    weights = rng.normal(WEIGHTS, spread * WEIGHT_SPREAD) + np.array([0, 0, bias, drift])
    stays = dwell * (1 + (DWELL - 1) * rng.lognormal(0, spread * MOVE_SPREAD, 3))
    exits = softmax(rng.normal(EXITS, spread * MOVE_SPREAD), axis=1)
    moves = np.diag(1 - 1 / stays) + exits / stays[:, None]
    return from_arrays(weights, np.log(moves), rng.normal([[0], [0.3], [0.3]], spread * 0.25))


def cohort(case, seed):
    """The design of a simulated cohort, whose first group is "treated"."""
    rng, group = np.random.default_rng(seed), np.repeat([0, 1], case.sizes)
    subject = np.repeat(np.arange(len(group)), np.take(case.sessions, group))
    sessions = pd.DataFrame({"subject": subject, "session": np.arange(len(subject))}).astype(str)
    sessions["group"] = np.array(["treated", "control"])[group[subject]]
    sessions["n_trials"], n = N_TRIALS, N_TRIALS * len(subject)
    stimulus, keep = rng.choice([-1, 1], n) * rng.choice(CONTRASTS, n), np.exp(-1 / 200)
    wander, gain = lfilter([np.sqrt(1 - keep**2)], [1, -keep], rng.normal(size=(2, n)))
    table = pd.DataFrame({"stimulus": stimulus, "cue": rng.normal(size=n)})
    table["seen"] = stimulus * np.exp(case.drift * gain / 2)
    table["wander"] = wander
    trials = Trials(table, sessions, ("left", "right"), rng.integers(2, size=n) * 1.0)
    truth, choices = build_design(trials, TRUE), []
    changes = [(case.bias, np.array(case.dwell)), (0, 1)]
    for name, g in zip(truth.subjects, group, strict=True):
        animal = _animal(rng, case.spreads[g], case.drift, *changes[g])
        choices.append(simulate(animal, truth.subset(truth.sessions_of(name)), rng).choices)
    return build_design(replace(trials, choice=np.concatenate(choices), simulated=True), FITTED)


def compared(case, seed):
    design = cohort(case, seed)
    model = ChoiceGLMHMM(case.n_states, n_starts=3, seed=seed).fit_quietly(design)
    return groups_under(model, design).isel(pair=0)


def rates(case, seeds):
    """The shares of cohorts with a false difference and with the true one, and the coverage."""
    false, found, covered = [], [], []
    for seed in seeds:
        one = compared(case, seed)
        occupancy, dwell, bias = (
            np.char.startswith(one["quantity"].values, name)
            for name in ("Occupancy", "Dwell", "Weight: bias")
        )
        truth = case.bias * bias + np.log2(case.dwell[0]) * dwell
        if len(set(case.dwell)) > 1:  # these then differ by amounts that are not worked out
            truth[occupancy | dwell] = np.nan
        passed = one["p_corrected"].values < LEVEL
        false.append(passed[truth == 0].any())
        found.append(passed[dwell if max(case.dwell) > 1 else bias].any())
        within = np.abs(one["difference"].values - truth) <= one["difference_margin"].values
        covered.append(within[np.isfinite(truth)].mean())
    return np.mean(false), np.mean(found), np.mean(covered)


# What differs, and the numbers of cohorts at 8 against 8 and at 3 against 13.
CASES = {
    "Nothing": ({}, 400, 150),
    "Side bias, by 1.5 logits": ({"bias": 1.5}, 400, 150),
    "Side bias, by 3 logits": ({"bias": 3}, 50, 50),
    "Side bias, with a state too many": ({"bias": 1.5, "n_states": 4}, 50, 0),
    "Side bias, with drifting weights": ({"bias": 1.5, "drift": 0.6}, 50, 50),
    "Side bias of 3, with strong drift": ({"bias": 3, "drift": 1}, 50, 0),
    "Sessions, 2 against 8": ({"sessions": (2, 8)}, 50, 50),
    "Spread between subjects, twofold": ({"spreads": (1, 0.5)}, 100, 100),
    "Every dwell time, threefold": ({"dwell": (3, 3, 3)}, 100, 50),
    "The same, at half the spread": ({"dwell": (3, 3, 3), "spreads": (0.5, 0.5)}, 0, 50),
    "The engaged dwell time, threefold": ({"dwell": (3, 1, 1)}, 50, 0),
    "That, at half the spread": ({"dwell": (3, 1, 1), "spreads": (0.5, 0.5)}, 50, 0),
}


def simulated_rows():
    for name, (settings, *counts) in CASES.items():
        for sizes, n in zip(((8, 8), (3, 13)), counts, strict=True):
            if n:
                false, found, covered = rates(Case(sizes, **settings), range(n))
                row = {"What differs": name, "Subjects": sizes, "Cohorts": n}
                row |= {"False": f"{false:.1%}", "Covered": f"{covered:.1%}"}
                yield row | {"Found": f"{found:.0%}" if {"bias", "dwell"} & set(settings) else ""}


def real_rows(n_splits=300):
    """Labels change no mouse's values, so the mice are fitted once."""
    design = ibl_design("ibl", "included")
    design = replace(design, group=np.where(design.subject == design.subject[0], "a", "b"))
    summary = groups_under(ChoiceGLMHMM(4, n_starts=3).fit(design), design)
    dwell, rng = np.char.startswith(summary["quantity"].values, "Dwell"), np.random.default_rng(0)
    for sizes in (8, 8), (3, 13):
        groups, row = np.repeat([0, 1], sizes), {"Mice": sizes}
        for name, factor, n in ("False", 1, n_splits), ("Found", 3, n_splits // 3):
            passed = []
            for _ in range(n):
                values = rng.permutation(summary["value"].values)[: len(groups)]
                values += np.log2(factor) * np.outer(groups == 0, dwell)
                p = differences(values, groups, rng)["p_corrected"].values[0]
                passed.append((p[dwell | (factor == 1)] < LEVEL).any())
            row[name] = f"{np.mean(passed):.1%} of {n}"
        yield row


def main():
    print_table("Group tests on simulated cohorts", list(simulated_rows()))
    if DATA:
        print_table("Random splits of the IBL's mice, and with dwell tripled", list(real_rows()))
