"""Hit rate, false alarms, d′ and the criterion in each state of a go/no-go task."""

from itertools import combinations

import numpy as np
import xarray as xr

from statewise.analyses.choice.detection.measures import (
    FEWEST_TRIALS,
    MEASURES,
    count_responses,
    detection_measures,
    foretold_states,
)
from statewise.analyses.choice.paired_tests import paired_tests
from statewise.analyses.choice.stored_fits import pooled_model
from statewise.analyses.parts import as_summary
from statewise.choice.covariates.design import Design
from statewise.errors import InputError
from statewise.plots.section import short_of_one, with_interval
from statewise.support.arrays import Floats
from statewise.validation.findings import Answer, Finding, SignificanceTest
from statewise.validation.intervals import ESTIMATES, Samples, mean_interval
from statewise.validation.significance import LEVEL

_TESTED = ("d_prime", "criterion")
_NOTE = (
    "States are inferred from choices, so sorting a trial by its own choice would exaggerate their "
    "differences. Here each trial counts towards the state that was likeliest before its choice, "
    "under a fit that never saw its session. Some trials then land in the wrong state, so true "
    "differences are understated, the more so the briefer the states. A difference shows that "
    "performance changes in a way that can be foretold, which slow drift or a habit also does."
)


def summarise(design: Design, pooled: xr.Dataset) -> xr.Dataset:
    return measure_detection(design, pooled)


def measure_detection(design: Design, fits: xr.Dataset) -> xr.Dataset:
    """Measure how well the signal is detected, over all trials and in each state.

    A trial's state is foretold from the earlier trials, so its own choice cannot sort it.

    Args:
        design: Of trials that were read with `go` among the table's settings.
        fits: `fit_pooled`'s result for it.

    Returns:
        `overall` (estimate, measure) and `by_state` (estimate, state, measure): means over subjects
        with 95% intervals. `sample_overall` and `sample_by_state` have each subject's values.

    Example:
        >>> import numpy as np, pandas as pd, statewise as sw
        >>> tone = np.arange(400) % 2
        >>> lick = np.random.default_rng(0).random(400) < 0.2 + 0.6 * tone
        >>> table = pd.DataFrame({"session": np.arange(400) // 100, "tone": tone, "choice": lick})
        >>> roles = {"subject": None, "choices": {"wait": 0, "lick": 1}, "answer": "tone"}
        >>> trials = sw.read_trials(table, roles | {"go": "lick"})
        >>> design = sw.build_design(trials, {"choice_inputs": ["tone", "bias"]})
        >>> fits = sw.fit_pooled(sw.ChoiceGLMHMM(1), design, sw.Folds(design, 2))
        >>> sw.measure_detection(design, fits)["measure"].values.tolist()
        ['hit_rate', 'false_alarm_rate', 'd_prime', 'criterion']
    """
    model, design, folds = pooled_model(fits, design)
    if not design.recipe.go:
        raise InputError("Name the choice that reports the signal as the table's `go`, and fit.")
    scored, names = folds.cut(design), model.state_names_
    samples = Samples.from_subjects(scored.subject)
    sample = samples.of_session.repeat(scored.data.lengths)
    counts = count_responses(
        design, sample, foretold_states(model, design, folds, fits), len(names)
    )
    own, overall = detection_measures(counts), detection_measures(counts.sum(axis=1))
    summary = xr.Dataset(
        {
            "overall": (("estimate", "measure"), _mean(overall)),
            "by_state": (("estimate", "state", "measure"), _mean(own)),
            "sample_overall": (("sample", "measure"), overall),
            "sample_by_state": (("sample", "state", "measure"), own),
            "n_trials": ("state", counts.sum(axis=(0, 2, 3)).astype(np.int64)),
        },
        {"estimate": ESTIMATES, "state": names, "measure": list(MEASURES)},
        {
            "samples": samples.description,
            "sample": "subject" if samples.are_subjects else "session",
        },
    )
    if samples.are_subjects:
        summary = summary.assign_coords(sample=np.unique(scored.subject))
    tests, notes = _tests(summary), [_NOTE] if len(names) > 1 else []
    if np.isnan(own).any():
        notes.append(
            f"A {summary.attrs['sample']} counts only where it has {FEWEST_TRIALS} trials with a "
            f"signal and {FEWEST_TRIALS} without."
        )
    differ = any(test.corrected_p_value < LEVEL for test in tests)
    answer = Answer("How well is the signal detected?", _answer(summary, tests), of_states=differ)
    return as_summary(
        summary, design.simulated, _findings(summary), notes, answers=[answer], tests=tests
    )


def _mean(values: Floats) -> Floats:
    """(estimate, …, measure) over the samples that have a value."""
    mean = mean_interval(np.nan_to_num(values), 1.0 * ~np.isnan(values))
    mean[..., :2] = mean[..., :2].clip(0, 1)  # the two rates
    return mean


def _tests(summary: xr.Dataset) -> list[SignificanceTest]:
    own, changes = summary["sample_by_state"], {}
    for measure in _TESTED:
        for first, second in combinations(own["state"].values, 2):
            pair = own.sel(measure=measure, state=[first, second]).values
            changes[f"{MEASURES[measure]}: {first} − {second}"] = pair[:, 0] - pair[:, 1]
    return [test for test in paired_tests("Detection", changes) if np.isfinite(test.p_value)]


def _findings(summary: xr.Dataset) -> list[Finding]:
    parts = [("", "over all trials", summary["overall"])]
    if summary.sizes["state"] > 1:
        states = summary["by_state"].groupby("state")
        parts += [
            (f"_{name}", f"in the state {name}", one.squeeze("state")) for name, one in states
        ]
    return [
        Finding(
            measure + ending,
            f"The mean {words} {where}, with a 95% interval {summary.attrs['samples']}",
            *values.sel(measure=measure).values.tolist(),
        )
        for ending, where, values in parts
        for measure, words in MEASURES.items()
    ]


def _answer(summary: xr.Dataset, tests: list[SignificanceTest]) -> str:
    (hits, alarms, d_prime, _), low, high = summary["overall"].values
    if np.isnan(hits):
        return "There are too few trials with a signal, or without one, to tell."
    text = (
        f"Over all trials the hit rate is {short_of_one(hits, '.0%')}, the false-alarm rate is "
        f"{alarms:.0%} and d′ "
        f"is {with_interval(d_prime, low[2], high[2], 'z.2f')}, with a 95% interval "
        f"{summary.attrs['samples']}."
    )
    if summary.sizes["state"] == 1:
        return text
    states = [
        f"{name} has too few trials that can be foretold"
        if np.isnan(hit)
        else f"{name} has {short_of_one(hit, '.0%')} hits, {alarm:.0%} false alarms "
        f"and a d′ of {d:z.2f}"
        for name, (hit, alarm, d, _) in zip(
            summary["state"].values, summary["by_state"].values[0], strict=True
        )
    ]
    clear = {t.measure.partition(":")[0] for t in tests if t.corrected_p_value < LEVEL}
    verdicts = {
        frozenset(): "Neither d′ nor the criterion differs clearly between states.",
        frozenset(["d′"]): "States differ in d′, and not clearly in the criterion.",
        frozenset(["criterion"]): "States differ in the criterion, and not clearly in d′.",
        frozenset(["d′", "criterion"]): "States differ both in d′ and in the criterion.",
    }
    verdict = verdicts[frozenset(clear)] if tests else "The states could not be compared."
    return f"{text} {'; '.join(states)}. {verdict}"
