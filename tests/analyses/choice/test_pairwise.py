import numpy as np

from statewise import build_design, compare_pairwise
from tests.analyses.choice.cohorts import DRIVEN, findings, played, pooled, task

THREE_STATES = {"weights": [[6.0, 0.0], [0.3, -2.5], [0.3, 2.5]], "baseline": 3 * np.eye(3)}
MOVES = ~np.eye(3, dtype=bool)


def compared(V):
    trials = played(
        task([15, 15], 600), DRIVEN, THREE_STATES | {"transition_weights": V[..., None]}
    )
    design = build_design(trials, DRIVEN)
    return compare_pairwise(design, pooled(design, 3)).isel(input=0)


def test_shared_weights_gain_nothing_and_every_origin_agrees():
    summary = compared(np.array([0.8, -0.8, 0]))
    assert findings(summary)["pairwise_gain"].low < 0
    gaps = (summary["pairwise_weights"] - summary["shared_weights"]).values
    assert (abs(gaps[MOVES]) < 3 * summary["error"].values[MOVES]).all()


def test_weights_that_depend_on_the_origin_are_found_within_their_errors():
    V = np.array([[0, 1.5, 0], [0, 0, 1.5], [1.5, 0, 0]])
    summary = compared(V + np.array([[2], [-1], [0]]))  # a shift of one origin changes nothing
    assert findings(summary)["pairwise_gain"].low > 0.002
    moves = summary["pairwise_weights"].values - summary["shared_weights"].values[:, None]
    errors = summary["error"].values[MOVES]
    assert (errors < 0.3).all()
    assert 0.3 < np.sqrt(np.mean(((moves - V)[MOVES] / errors) ** 2)) < 2
