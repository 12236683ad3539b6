"""`statewise init` on go/no-go tasks."""

import numpy as np
import pytest

from benchmarks.detection import go_no_go_mice
from statewise.io.undecided import undecided
from tests.io.trials.test_bandit_draft import design_of, drafted

MICE = go_no_go_mice([(1.5, 0.2)], 50, shape=(2, 2, 100))
KEYS, SIGNAL, WENT = MICE[["subject", "session"]], MICE["signal"], MICE["choice"]
WORDS, LEVEL = np.array(["No-Go", "Go"]), MICE.index % 3
RESULT = np.array(["CR", "FA", "miss", "hit"])[2 * SIGNAL + WENT]


@pytest.mark.parametrize(
    ("columns", "n_levels"),
    [
        ({"choice": WORDS[WENT], "signal": SIGNAL, "level": LEVEL.where(SIGNAL > 0)}, 4),
        ({"licked": WENT > 0, "trial_type": WORDS[SIGNAL], "intensity": (LEVEL + 1) * SIGNAL}, 4),
        ({"lick": WENT, "stimulus": WORDS[SIGNAL], "level": LEVEL}, 2),
        ({"outcome": RESULT}, 2),
    ],
)
def test_a_clear_go_no_go_task_needs_no_edit(columns, n_levels, tmp_path):
    design = design_of(drafted(KEYS.assign(**columns), tmp_path))
    assert design.recipe.go == "go"
    assert (design.data.y.tolist(), design.answer.tolist()) == (WENT.tolist(), SIGNAL.tolist())
    stimulus = design.data.X[:, 0]
    assert len(np.unique(stimulus)) == n_levels
    assert stimulus[SIGNAL == 0].max() < stimulus[SIGNAL == 1].min()


def test_an_unclear_signal_is_left_to_decide(tmp_path):
    config = drafted(KEYS.assign(lick=WENT, odour=SIGNAL), tmp_path)
    assert "choice.table.answer.column" in undecided(config)


def test_licking_one_of_two_sides_is_no_go_no_go_task(tmp_path):
    table = KEYS.assign(choice=np.array(["L", "R"])[WENT], lick=SIGNAL, signal=SIGNAL)
    assert "go" not in drafted(table, tmp_path)["choice"]["table"]
