"""The default search finds optima that sticky copies of the GLM miss."""

import numpy as np
import pytest

from benchmarks.animals import animal_design
from benchmarks.optima import plain_optima
from statewise import ChoiceGLMHMM
from statewise.choice.fitting import search as fitting
from statewise.choice.inference.arrays import ChoiceData


def found(data, n_states, seeds):
    models = (ChoiceGLMHMM(n_states, seed=seed).fit_quietly(data) for seed in seeds)
    return np.array([model.best_.log_posterior for model in models])


@pytest.mark.parametrize(("lean", "drive", "daily"), [(2.5, 1, 1.2), (3, 2.5, 1.3)])
def test_two_biased_states_that_swap_are_found_beside_a_sticky_one(lean, drive, daily):
    """The sticky state's bias changes by the day, which draws sticky starts to other optima."""
    rng, n, lengths = np.random.default_rng(0), 10_000, [500] * 20
    X = np.c_[rng.normal(size=(n, 2)), np.ones(n)]
    U = np.c_[X[:, 1], rng.normal(size=(n, 2))[:, 1]]
    weights = np.array([[1, -1.5, lean, 0], [1, -1.5, -lean, 0], [2, 0, 0, daily]])
    moves = {
        "baseline": [[1, 0, -4], [0, 1, -4], [-3, -3, 3]],
        "transition_weights": [[drive, 0], [-drive, 0], [0, 0]],
    }
    day = np.repeat([1, -1] * 10, lengths)
    truth = ChoiceGLMHMM.from_parameters(weights=weights, **moves)
    y = truth.simulate(np.c_[X, day], U=U, lengths=lengths).choices
    data = ChoiceData.checked(X, y, U=U, lengths=lengths)
    start = ChoiceGLMHMM.from_parameters(weights=weights[:, :3], **moves).parameters_
    best = ChoiceGLMHMM(3, n_starts=1).fit_quietly(data, around=start).best_.log_posterior
    assert found(data, 3, range(3)).min() > best - 1


@pytest.mark.parametrize("n_states", [3, 4])
def test_a_real_mouse_gets_the_best_of_many_plain_starts(shared, n_states):
    data = animal_design(shared / "data", "drug", "14").data
    assert found(data, n_states, range(4)).min() > max(plain_optima(data, n_states, 60)) - 1


def test_retries_are_spent_only_where_the_starts_disagree(mouse, monkeypatch):
    climbs, climb = [], fitting.maximise
    monkeypatch.setattr(fitting, "maximise", lambda *given: climbs.append(1) or climb(*given))
    X, y, rest = mouse

    def counted(model, **options):
        climbs.clear()
        model.fit_quietly(ChoiceData.checked(X, y, **rest), **options)
        assert len(model.starts_) == model.n_starts
        assert min(start.optimum for start in model.starts_) == 0
        return len(climbs)

    assert counted(single := ChoiceGLMHMM(4, n_starts=1)) == 2  # with the GLM's
    assert counted(ChoiceGLMHMM(4, n_starts=5), around=single.parameters_) == 5 + 1
    assert counted(ChoiceGLMHMM(2, n_starts=5)) == 5 + 2 < counted(ChoiceGLMHMM(4, n_starts=5))
