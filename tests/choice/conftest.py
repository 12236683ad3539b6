from pathlib import Path

import numpy as np
import pytest
import yaml

from statewise import ChoiceGLMHMM, build_design
from statewise.choice.example_mice import simulate_cohort
from statewise.choice.example_settings import CohortSettings
from statewise.pipeline.choice_study import ChoiceStudy

TRUTH = {
    "weights": [[4.0, 0.3], [0.5, -1.5]],
    "baseline": [[1.5, -1.5], [-1.2, 1.2]],
    "transition_weights": [[1.0], [-1.0]],
    "initial": [0.6, 0.4],
}


def simulated_mouse(seed=0, n_sessions=20, n_trials=300):
    """Arrays drawn from `TRUTH`: X, y, and the keywords U and lengths."""
    rng, n = np.random.default_rng(seed), n_sessions * n_trials
    X = np.column_stack([rng.normal(size=n), np.ones(n)])
    rest = {"U": rng.normal(size=(n, 1)), "lengths": [n_trials] * n_sessions}
    return X, ChoiceGLMHMM.from_parameters(**TRUTH).simulate(X, seed=seed, **rest).choices, rest


@pytest.fixture(scope="session")
def mouse():
    return simulated_mouse()


@pytest.fixture(scope="session")
def paper():
    config = yaml.safe_load((Path(__file__).parents[2] / "config/ibl.yaml").read_bytes())
    return ChoiceStudy.parse(config["choice"])


@pytest.fixture(scope="session")
def cohort():
    return simulate_cohort(CohortSettings(subjects=3, sessions=5, trials=300))


@pytest.fixture(scope="session")
def design(cohort, paper):
    return build_design(cohort, paper, tau=4)


@pytest.fixture(scope="session")
def fitted(design):
    return ChoiceGLMHMM(2, n_starts=3).fit(design)
