"""A simulated cohort of mice on the IBL's biased-block task, for the demo and the tests."""

from dataclasses import replace

import numpy as np
import pandas as pd

from statewise.choice.covariates.build import build_design
from statewise.choice.covariates.design import Design
from statewise.choice.example_settings import CohortSettings
from statewise.choice.inference.parameters import Parameters, from_arrays
from statewise.choice.simulation import simulate
from statewise.data.trials import Trials
from statewise.support.arrays import Floats
from statewise.support.parallel import seeded

_CONTRASTS = (0.0, 0.0625, 0.125, 0.25, 1.0)
_UNBIASED_TRIALS = 90

_INPUTS = {
    "covariates": {
        "stimulus": {"difference": ["contrastRight", "contrastLeft"], "missing": 0, "scale": "sd"},
        "previous_choice": {"role": "choice", "lag": 1},
        "filtered_choice": {"of": "previous_choice", "filter": 4},
        "filtered_side": {"role": "answer", "lag": 1, "filter": 4},
        "filtered_reward": {"role": "outcome", "lag": 1, "filter": 4},
    },
    "choice_inputs": ["stimulus", "previous_choice", "bias"],
    "transition_inputs": ["filtered_choice", "filtered_side", "filtered_reward"],
}


def _typical_mouse() -> Parameters:
    """Two engaged states and two biased ones, each leaning left or right."""
    side, engaged = np.array([-1, 1, -1, 1]), np.array([1, 1, 0, 0])
    return from_arrays(
        weights=np.column_stack([1 + 6 * engaged, 0.4 - 0.3 * engaged, side * (2 - 0.8 * engaged)]),
        baseline=3.2 * np.eye(4) + 0.6 * engaged,
        transition_weights=np.column_stack([0.4 * side, 0.8 * side, 0.3 - 0.6 * engaged]),
    )


def _blocks(n_trials: int, rng: np.random.Generator) -> Floats:
    """The probability of a left stimulus: 0.5, then 0.2 and 0.8 in turn for 20 to 100 trials."""
    lengths = np.minimum(19 + rng.geometric(1 / 35, n_trials // 20), 100)
    sides = np.where((np.arange(len(lengths)) + rng.integers(2)) % 2, 0.2, 0.8)
    return np.concatenate([np.full(_UNBIASED_TRIALS, 0.5), np.repeat(sides, lengths)])[:n_trials]


def simulate_cohort(settings: CohortSettings, seed: int = 0) -> Trials:
    """Mice that differ a little from a four-state GLM-HMM, and are slower when disengaged."""
    rng = seeded(seed, "cohort")
    names = [f"simulated-{n + 1}" for n in range(settings.subjects)]
    lengths = np.rint(settings.trials * rng.uniform(0.7, 1.3, len(names) * settings.sessions))
    sessions = pd.DataFrame(
        {
            "subject": np.repeat(names, settings.sessions),
            "session": np.tile(np.arange(1, settings.sessions + 1).astype(str), len(names)),
            "group": "",
            "n_trials": lengths.astype(int),
        }
    )
    left = np.concatenate([_blocks(n, rng) for n in sessions["n_trials"]])
    answer = np.where(rng.random(len(left)) > left, 1.0, 0.0)
    contrast = rng.choice(_CONTRASTS, len(left))
    table = sessions.loc[sessions.index.repeat(sessions["n_trials"]), ["subject", "session"]]
    table = table.reset_index(drop=True).assign(
        contrastLeft=np.where(answer == 0, contrast, np.nan),
        contrastRight=np.where(answer == 1, contrast, np.nan),
        probabilityLeft=left,
    )
    # A stand-in mouse that is mostly right sets the inputs' centres, and the missed trials.
    rewarded = np.where(rng.random(len(left)) < 0.8, 1.0, -1.0)
    stand_in = np.where(rewarded > 0, answer, 1 - answer)
    stand_in[rng.random(len(left)) < 0.004] = np.nan
    block = np.where(left == 0.5, np.nan, left < 0.5)
    task = Trials(
        table, sessions, ("left", "right"), stand_in, answer, rewarded, block, simulated=True
    )

    design, typical, runs = build_design(task, _INPUTS), _typical_mouse(), []
    for name in names:
        mouse = typical.unflatten(rng.normal(typical.flat(), 0.15))
        mouse.weights[:, 0, 0] *= rng.lognormal(0, 0.2)
        runs.append(simulate(mouse, design.subset(design.sessions_of(name)), rng))
    choice = np.concatenate([run.choices for run in runs])
    states = np.concatenate([run.states for run in runs])
    outcome = np.where(choice == answer, 1.0, -1.0)
    slowing = np.where(states > 1, 0.3, 0.0)  # in the two biased states
    times = np.where(np.isnan(choice), np.nan, rng.lognormal(-0.9 + slowing, 0.5 + slowing))
    table = table.assign(
        choice=np.nan_to_num(1 - 2 * choice),  # the IBL's code: +1 reports left
        feedbackType=outcome,
        reaction_time=times,
        simulated_state=states,
    )
    roles = {"choice": ["choice"], "outcome": ["feedbackType"], "response_time": ["reaction_time"]}
    return replace(
        task, table=table, choice=choice, outcome=outcome, response_time=times, role_columns=roles
    )


def example_design() -> Design:
    """A small design to try things on: two simulated mice, with three sessions each."""
    return build_design(
        simulate_cohort(CohortSettings(subjects=2, sessions=3, trials=200)), _INPUTS
    )
