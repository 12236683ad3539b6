"""Is d′ by state exaggerated? Are useless covariates claimed, and real ones found?

    python -m benchmarks.detection [STUDIES]

Each simulated study has 8 mice of 4 sessions of 300 go/no-go trials. Choices are probit, with each
mouse's own d′ and criterion, and so lie outside the fitted model.
"""

import sys

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import statewise as sw
from statewise.analyses.choice.detection.measures import count_responses, detection_measures
from statewise.support.arrays import Floats
from statewise.validation.findings import significance_tests_in
from statewise.validation.significance import LEVEL

TABLE = {"choices": {"nogo": 0, "go": 1}, "answer": "signal", "go": "go"}
INPUTS = {"covariates": {"stimulus": {"role": "answer"}}, "choice_inputs": ["stimulus", "bias"]}
# The d′ and criterion of each state, and their mean stay in trials.
ANIMALS = {
    "no states": ([(1.2, 0.3)], 50),
    "two criteria": ([(1.5, -0.3), (1.5, 0.9)], 50),
    "long states": ([(2.5, 0.0), (0.5, 1.0)], 100),
    "brief states": ([(2.5, 0.0), (0.5, 1.0)], 20),
}
SETS = {
    "useless": {"extra_choice_inputs": "noise"},
    "useless driver": {"extra_transition_inputs": "noise"},
    "real": {"extra_choice_inputs": "arousal"},
}


def go_no_go_mice(
    states: list[tuple[float, float]],
    stay: float,
    seed: int = 0,
    shape: tuple[int, int, int] = (8, 4, 300),
    arousal_effect: float = 0.0,
) -> pd.DataFrame:
    """Simulated trials, of (mouse, session, trial) `shape`. `noise` and `arousal` are both slow."""
    rng = np.random.default_rng(seed)

    def slow() -> Floats:
        return np.asarray(lfilter([0.6], [1, -0.8], rng.normal(size=shape)))

    first = rng.integers(len(states), size=(*shape[:2], 1))
    state = (first + (rng.random(shape) < 1 / stay).cumsum(axis=2)) % len(states)
    own = np.array(states)[state] + rng.normal(0, 0.15, (shape[0], 1, 1, 2))
    signal, arousal = rng.random(shape) < 0.4, slow()
    evidence = own[..., 0] * (signal - 0.5) + arousal_effect * arousal + rng.normal(size=shape)
    subject, session, _ = np.indices(shape)
    columns = {"subject": subject, "session": session, "signal": signal, "state": state}
    columns |= {"choice": evidence > own[..., 1], "arousal": arousal, "noise": slow()}
    return pd.DataFrame({name: values.ravel() * 1 for name, values in columns.items()})


def _detection(animal: str, seed: int) -> dict[str, float]:
    """The d′ of the better and the worse state, as reported and by the posterior; and the tests."""
    design = sw.build_design(sw.read_trials(go_no_go_mice(*ANIMALS[animal], seed), TABLE), INPUTS)
    fits = sw.fit_pooled(sw.ChoiceGLMHMM(2, n_starts=2), design, sw.Folds(design, 2))
    summary, model = sw.measure_detection(design, fits), sw.ChoiceGLMHMM.from_dataset(fits)
    likeliest = model.posterior(design).argmax(axis=1)
    counts = count_responses(design, np.zeros_like(likeliest), likeliest, 2)
    order = np.argsort(-model.weights_[:, 0])
    reported, usual = summary["by_state"].values[0, order], detection_measures(counts)[0, order]
    clear = [t.measure for t in significance_tests_in(summary) if t.corrected_p_value < LEVEL]
    return {
        "d′ high": reported[0, 2],
        "d′ low": reported[1, 2],
        "posterior's high": usual[0, 2],
        "posterior's low": usual[1, 2],
        "d′ differs": any(name.startswith("d′") for name in clear),
        "criterion differs": any(name.startswith("criterion") for name in clear),
    }


def _sets(effect: float, seed: int) -> dict[str, bool]:
    """Whether each set is said to predict better, with one state and with two."""
    table = go_no_go_mice(*ANIMALS["long states"], seed, arousal_effect=effect)
    trials = sw.read_trials(table, TABLE)
    design = sw.build_design(trials, INPUTS)
    fits = sw.fit_pooled(sw.ChoiceGLMHMM(2, n_starts=2), design, sw.Folds(design, 5))
    summary = sw.compare_covariate_sets(trials, INPUTS, SETS, fits)
    claimed = (summary["p_corrected"] < LEVEL) & (summary["gain"][0] > 0)
    return {f"{name}, K = {K}": one for (name, K), one in claimed.to_series().items()}


def main(n_studies: int) -> None:
    for animal, truth in ANIMALS.items():
        results = pd.DataFrame([_detection(animal, seed) for seed in range(n_studies)])
        print(animal, truth, results.mean().round(2).to_dict(), flush=True)
    for n, effect in enumerate((0.15, 0.3)):
        seeds = range(n * n_studies, (n + 1) * n_studies)
        print(effect, pd.DataFrame([_sets(effect, seed) for seed in seeds]).mean().to_dict())


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
