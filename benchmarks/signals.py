"""How often signals and neurons are found to follow the states, when they do and when they do not.

Run as `python -m benchmarks.signals [signals|neurons|drift] [STUDIES]`. All data are simulated.
"""

import sys
from collections import defaultdict
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit

from benchmarks.timing import print_table
from statewise import ChoiceGLMHMM, build_design, run_contest
from statewise.analyses.choice.signals.hidden_series import HiddenSeries
from statewise.analyses.choice.signals.statistics import signal_tests
from statewise.analyses.joint.neurons.statistics import neuron_tests
from statewise.analyses.joint.neurons.windows import Activity
from statewise.data.trials import Trials
from statewise.validation.significance import LEVEL, holm

N_TRIALS, N_UNITS = 500, 80
INPUTS = {"choice_inputs": ["stimulus", "bias"]}
TIME = np.linspace(0, 1, N_TRIALS)


def slow(rng, shape, span):
    """AR(1) noise with unit variance along the last axis."""
    keep, noise = 1 - 1 / span, rng.standard_normal(shape)
    noise[..., 1:] *= np.sqrt(1 - keep**2)
    return lfilter([1], [1, -keep], noise)


def recent(values, span):
    """The average of the earlier values, standardised."""
    mean = lfilter([0, 1 / span], [1, 1 / span - 1], values - values.mean())
    return mean / mean.std()


class Study:
    """Mice that are engaged for about 50 trials and disengaged for 25, as (session, trial) arrays.

    The fitted model is wrong in the ways that fool a naive test: the mice disengage more as each
    session goes on, their bias drifts, and they differ. With `arousal`, they also disengage when
    that slow series is far from its mean. Without `has_states`, the bias drifts more, and the
    stimulus's weight drifts and fades.
    """

    def __init__(self, rng, n_subjects, n_sessions, arousal=False, has_states=True):
        self.rng, self.shape = rng, (n_subjects * n_sessions, N_TRIALS)
        self.arousal = slow(rng, self.shape, 20)
        push = 2 * (TIME - 0.5) + arousal * (np.minimum(self.arousal**2, 3) - 1)
        leave, back = expit(push - 3.9), expit(-push - 3.2)
        leave, back, draws = np.broadcast_arrays(leave, back, rng.random(self.shape))
        self.off = np.zeros(self.shape, bool)
        for t in range(1, N_TRIALS):
            was, draw = self.off[:, t - 1], draws[:, t]
            self.off[:, t] = np.where(was, draw > back[:, t], draw < leave[:, t])
        self.stimulus = rng.choice([-2, -1, -0.5, -0.25, 0.25, 0.5, 1, 2], self.shape)
        gain = rng.lognormal(np.log(4), 0.2, n_subjects).repeat(n_sessions)[:, None]
        self.bias = slow(rng, self.shape, 100 if has_states else 40)
        if has_states:
            logit = np.where(self.off, 0.4, gain) * self.stimulus + 0.4 * self.bias
        else:
            fading = np.exp(0.3 * slow(rng, self.shape, 100) - TIME)
            logit = gain * fading * self.stimulus + self.bias
        self.choice = (rng.random(self.shape) < expit(logit)).astype(float)
        self.outcome = np.where(self.choice == (self.stimulus > 0), 1.0, -1.0)
        sessions = pd.DataFrame(
            {
                "subject": [f"m{n}" for n in np.arange(n_subjects).repeat(n_sessions)],
                "session": [str(n) for n in range(self.shape[0])],
                "group": "",
                "n_trials": N_TRIALS,
            }
        )
        self.trials = Trials(
            pd.DataFrame({"stimulus": self.stimulus.ravel()}),
            sessions,
            ("left", "right"),
            self.choice.ravel(),
            outcome=self.outcome.ravel(),
            simulated=True,
        )
        self.design = build_design(self.trials, INPUTS)

    @cached_property
    def model(self):
        model = ChoiceGLMHMM(2, n_starts=2, n_jobs=1)
        model.fit_quietly(self.design)
        return model

    def hidden(self):
        return HiddenSeries.of(self.design, self.model, None)

    def causes(self):
        """Series of about unit variance, which know no more of the state than the choices do."""
        rng, errors = self.rng, self.outcome < 0
        size = rng.lognormal(0, 0.5, (self.shape[0], 1))
        streak = errors & np.roll(errors, 1, axis=1)
        return {
            "Drift over 100 trials": slow(rng, self.shape, 100),
            "A random walk": rng.standard_normal(self.shape).cumsum(axis=1) / 9,
            "A trend, in every session": size * 3.5 * (TIME - 0.5),
            "A fall at the start, a step at the end": size
            * (4 * np.exp(-25 * TIME) + 2 * (TIME > 0.8)),
            "The choice and the outcome": 2 * self.choice - 1 + self.outcome,
            "Recent rewards and choices": recent(self.outcome, 6) + recent(self.choice, 20) / 2,
            "Pairs of errors": recent(streak, 15),
        }


def passes(p):
    return bool((holm(p) < LEVEL).any())


def signal_outcomes(study, hidden, effects):
    """Whether each kind of signal passes. `effects` are series that noise is added to."""
    rng, shape = study.rng, study.shape

    def noise():
        return 0.8 * slow(rng, shape, 20) + 0.6 * rng.standard_normal(shape)

    signals = {f"None. {name}": cause + noise() for name, cause in study.causes().items()}
    blinks = rng.random(shape) < np.where(study.off, 0.25, 0.05)
    signals["None. Drift, with more gaps when disengaged"] = np.where(blinks, np.nan, noise())
    signals |= {name: effect + noise() for name, effect in effects.items()}
    signals["A U-shape"] = study.arousal + 0.3 * rng.standard_normal(shape)
    flat = {name: values.ravel() for name, values in signals.items()}
    # Each kind stands for a study with that one signal, and is corrected as such.
    p = dict(zip(flat, signal_tests(hidden, flat)["p"].values, strict=True))
    found = {name: passes(one) for name, one in p.items()}
    peaks = {name: (holm(one)[1] < LEVEL).any() for name, one in p.items()}
    slope = peaks[list(effects)[-1]]
    return found | {"A U-shape": peaks["A U-shape"], "The last slope, taken for a U-shape": slope}


def neuron_outcomes(study, hidden, kinds, firsts):
    """Whether decoders and units pass, in the `firsts` so many sessions, for each kind of rates.

    Each unit has about two spikes a window, and drifts by itself and with the rest. A kind is a
    list of series, on each of which a unit's log rate has a weight drawn from N(0, 1).
    """
    rng, shape = study.rng, (study.shape[0], N_UNITS, N_TRIALS)

    def loaded(series):
        return rng.standard_normal((*shape[:2], 1)) * np.broadcast_to(series, study.shape)[:, None]

    base = rng.normal(0.5, 0.8, (*shape[:2], 1)) + 0.2 * slow(rng, shape, 100)
    base += loaded(0.15 * slow(rng, study.shape, 20))
    units, regions, found = list(map(str, range(N_UNITS))), ["A", "B"] * (N_UNITS // 2), {}
    for name, causes in kinds.items():
        counts = rng.poisson(np.exp(base + sum(map(loaded, causes)))).astype(float)
        activities = [
            Activity(n, one.T, np.empty((N_TRIALS, 0)), units, regions)
            for n, one in enumerate(counts)
        ]
        for n in firsts:
            tests = neuron_tests(hidden, activities[:n])
            found[name, f"Decoders, {n} of them"] = passes(tests["p"].values)
            found[name, f"Any unit, {n} of them"] = bool((tests["unit_q"] < LEVEL).any())
    return found


def signals(n_studies, cohorts=((10, 4), (5, 6), (1, 10), (1, 2))):
    for sizes in cohorts:
        for seed in range(n_studies):
            study = Study(np.random.default_rng([seed, *sizes]), *sizes, arousal=True)
            effects = {f"{size:g} SD higher when disengaged": size * study.off for size in (0.5, 1)}
            for name, hit in signal_outcomes(study, study.hidden(), effects).items():
                yield (name, "{} × {}".format(*sizes)), hit


def neurons(n_studies):
    for seed in range(n_studies):
        study = Study(np.random.default_rng(seed), 1, 12)
        causes = [0.2 * cause for cause in study.causes().values()]
        kinds = {
            "None. Drift and a random walk": causes[:2],
            "None. Trends, in every session": causes[2:4],
            "None. Choices, outcomes and history": causes[4:],
            "Rates differ by 25% (SD over units)": [0.25 * study.off],
        }
        yield from neuron_outcomes(study, study.hidden(), kinds, (12, 1)).items()


def drift(n_studies):
    """An animal with no states. To save fits, ten studies share its choices, but not the rest."""
    for seed in range(n_studies // 10):
        study = Study(np.random.default_rng(seed), 1, 8, has_states=False)
        hidden = HiddenSeries.of(study.design, None, run_contest(study.design, [2], 2))
        for _ in range(10):
            effects = {"Follows the bias": study.bias}
            for name, hit in signal_outcomes(study, hidden, effects).items():
                if "U-shape" not in name:
                    yield (name, "A signal"), hit
            causes = [0.15 * cause for cause in study.causes().values()]
            kinds = {"None. All of those at once": causes, "Follows the bias": [0.15 * study.bias]}
            yield from neuron_outcomes(study, hidden, kinds, [8]).items()


PARTS = {
    signals: "Studies in which a signal passes, by subjects × sessions",
    neurons: "Studies of one subject's sessions in which neurons pass",
    drift: "The same for drifting weights, in 8 sessions",
}


def main(name=None, n_studies=200):
    for part, title in PARTS.items():
        if name in (None, part.__name__):
            found, rows = defaultdict(list), defaultdict(dict)
            for key, hit in part(int(n_studies)):
                found[key].append(hit)
            for (effect, column), hits in found.items():
                rows[effect][column] = f"{np.mean(hits):.1%}"
            print_table(title, [{"True effect": effect} | cells for effect, cells in rows.items()])


if __name__ == "__main__":
    main(*sys.argv[1:])
