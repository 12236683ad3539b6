"""How often the search finds the best known optimum, on real animals."""

import time
from collections.abc import Iterator
from itertools import product

import numpy as np

from benchmarks.animals import animal_design
from benchmarks.timing import DATA, print_table
from statewise import ChoiceGLMHMM
from statewise.choice.fitting.objective import mean_squares
from statewise.choice.fitting.starts import blank
from statewise.choice.inference.arrays import ChoiceData
from statewise.support.parallel import seeded

# The task, the subjects (all if none is named), and whether transitions have inputs.
CASES = [
    ("drug", "14", True),
    ("drug", "16", True),
    ("drug", "23", True),
    ("drug", "24", False),
    ("ibl", "KS005", True),
    ("ibl", "ZM_1371", True),
    ("ibl", "ZM_1092", False),
    ("ibl", "CSH_ZAD_007", True),
    ("human", "10", True),
    ("human", "11 12 13 14 15 16", True),
    ("bandit", "BB039", True),
    ("bandit", "BB073", True),
    ("bandit", "BB038 BB064", False),
    ("pupil", "Mouse150", True),
    ("pupil", "Mouse146", False),
    ("clicks", "", True),
    ("learning rat", "", True),
    ("pupil", "", True),
    ("ibl", "CSHL_015", True),
    ("drug", "", True),
    ("drug", "25", True),
    ("ibl", "ZM_1369", True),
    ("bandit", "BB074", True),
    ("human", "20 21 22", True),
]
STATE_COUNTS, SEEDS = (3, 4), range(4)
DEFAULTS = {"Library": 10, "Pooled": 20}  # starts

# In logits: the noise on the GLM's weights, the range of B's diagonal, and the spread of V.
_PLAIN_KINDS = [
    (0.5, (4, 4), 0),
    (1, (3, 8), 0),
    (1, (0, 6), 1),
    (2, (0, 6), 1),
    (1, (-1, 2), 0.5),
    (1, (-1, 5), 2.5),
]


def plain_optima(data: ChoiceData, n_states: int, n_starts: int = 300) -> Iterator[float]:
    """The log posteriors that independent random starts reach, each alone, with no shortcut."""
    like, rng = blank(data, n_states, 2), seeded(0, "plain starts")
    unit = like.unflatten(mean_squares(data, like).flat() ** -0.5)
    glm = ChoiceGLMHMM(1).fit_quietly(data).parameters_.weights
    model = ChoiceGLMHMM(n_states, n_starts=1, tolerance=0.003)
    for number in range(n_starts):
        noise, stay, drive = _PLAIN_KINDS[number % len(_PLAIN_KINDS)]
        start = like._replace(
            weights=rng.normal(glm, noise * unit.weights),
            baseline=np.diag(rng.uniform(*stay, n_states)),
            transition_weights=rng.normal(0, drive * unit.transition_weights),
        )
        yield model.fit_quietly(data, around=start).best_.log_posterior


def compare(data: ChoiceData, n_states: int) -> dict[str, np.ndarray]:
    """The plain starts' log posteriors, and for each default (seed,) its own and its seconds."""
    result = {"plain": np.array(list(plain_optima(data, n_states)))}
    for name, n_starts in DEFAULTS.items():
        ends = []
        for seed in SEEDS:
            began = time.process_time()
            model = ChoiceGLMHMM(n_states, n_starts=n_starts, seed=seed).fit_quietly(data)
            ends.append((model.best_.log_posterior, time.process_time() - began))
        result[name], result[f"{name} seconds"] = np.transpose(ends)
    return result


def main():
    if DATA is None:
        return
    results = [
        compare(animal_design(DATA / "data", *case).data, K)
        for case, K in product(CASES, STATE_COUNTS)
    ]
    best = np.array([max(r[name].max() for name in ("plain", *DEFAULTS)) for r in results])
    rows = []
    for name, n_starts in DEFAULTS.items():
        short = best[:, None] - [r[name] for r in results]
        rows.append(
            {
                "Fit": f"{name}, {n_starts} starts",
                "Within 1 nat": f"{(short < 1).sum()} of {short.size}",
                "Largest shortfall": f"{short.max():.1f} nats",
                "Mean CPU time": f"{np.mean([r[f'{name} seconds'] for r in results]):.2f} s",
            }
        )
    print_table("The default search against the best known optimum", rows)
