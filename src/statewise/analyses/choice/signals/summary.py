"""Do signals that were not fitted, such as the pupil's size, follow the states?"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import xarray as xr

from statewise.analyses.choice.signals.columns import read_signals, require_same_trials
from statewise.analyses.choice.signals.hidden_series import HiddenSeries, Models, subject_models
from statewise.analyses.choice.signals.settings import Signals
from statewise.analyses.choice.signals.statistics import signal_summary
from statewise.analyses.parts import as_summary
from statewise.choice.covariates.design import Design
from statewise.data.trials import Trials
from statewise.errors import InputError
from statewise.validation.findings import Answer, Finding, SignificanceTest
from statewise.validation.significance import LEVEL

NOTHING_HIDDEN = "The model has one state and no drifting weights, so there is nothing to follow."
ACCOUNTED_FOR = "the stimulus, the choice, the outcome, their history and the time in the session"
_MOST_NAMED = 2  # effects in an answer


def summarise(
    trials: Trials,
    design: Design,
    subjects: xr.Dataset,
    signals: Sequence[Any],
    contest: xr.Dataset | None = None,
) -> xr.Dataset:
    return compare_signals(trials, design, subject_models(subjects), signals, contest=contest)


def compare_signals(
    trials: Trials,
    design: Design,
    models: Models | None,
    signals: str | Sequence[Any],
    *,
    contest: xr.Dataset | None = None,
    seed: int = 0,
) -> xr.Dataset:
    """Show each signal by state, and test whether it says more of the state than the choices do.

    The tests account for the stimulus, the choice, the outcome, their history and the time in the
    session. They compare trials within sessions, and never one session with another.

    Args:
        trials: The trials, whose table holds the signals.
        design: What `build_design` made of them.
        models: A fitted `ChoiceGLMHMM`, or `fit_subjects`' result, or None with a `contest`.
        signals: Columns that were not fitted, as in a study's `choice.signals`.
        contest: `run_contest`'s result. Unless it supports states, the signals are also compared
            with its drifting bias and stimulus gain.
        seed: Fixes the surrogates, which are used if there are under five sessions.

    Returns:
        For each `signal`: its mean `by_state`, and each state's probability against it (`curve`).
        The partial `correlation`, `p` and `p_corrected` of a "slope" and of a "peak" at middling
        values, which is negative for a U-shape.

    Example:
        >>> import statewise as sw
        >>> from statewise.choice.example_mice import example_design, simulate_cohort
        >>> from statewise.choice.example_settings import CohortSettings
        >>> trials = simulate_cohort(CohortSettings(subjects=2, sessions=3, trials=200))
        >>> design = example_design()
        >>> model = sw.ChoiceGLMHMM(2, n_starts=2).fit(design)
        >>> sw.compare_signals(trials, design, model, ["response_time"])["p_corrected"].dims
        ('signal', 'shape', 'tested')
    """
    hidden = HiddenSeries.of(design, models, contest)
    require_same_trials(trials, design)
    values = read_signals(trials, design, Signals.parse({"signals": signals}, "the call").signals)
    if not values:
        raise InputError("`signals` names no column.")
    if not hidden.names:
        answer = Answer("Do the signals follow the states?", NOTHING_HIDDEN)
        return as_summary(xr.Dataset(), design.simulated, notes=[NOTHING_HIDDEN], answers=[answer])
    summary = signal_summary(hidden, values, seed)
    each = [summary.sel(signal=name) for name in values]
    tests = list(shape_tests_of(summary, "Signals against states"))
    meaning = (
        f"Slopes and U-shapes between a signal and a state or a drifting weight, of {len(tests)} "
        f"tested, that pass the correction at {LEVEL:g}"
    )
    passed = sum(test.corrected_p_value < LEVEL for test in tests)
    return as_summary(
        summary,
        design.simulated,
        [Finding("n_signal_effects", meaning, passed)],
        hidden.notes + [note for one in each for note in _notes(one, len(design.session))],
        answers=[_answer(one, hidden) for one in each],
        tests=tests,
    )


def shape_tests_of(summary: xr.Dataset, family: str) -> Iterator[SignificanceTest]:
    for signal, shape, tested in np.argwhere(summary["p"].notnull().values):
        one = summary.isel(signal=signal, shape=shape, tested=tested)
        value, low, high = one["correlation"].values.tolist()
        measure = f"{one['tested'].item()} against {one['signal'].item()}: {one['shape'].item()}"
        p = one["p"].item(), one["p_corrected"].item()
        yield SignificanceTest(family, measure, value, *p, low, high)


def _notes(one: xr.Dataset, n_sessions: int) -> Iterator[str]:
    name, missing = one["signal"].item(), one["share_missing"].item()
    if missing:
        yield f"{name} is missing on {missing:.1%} of the trials, which are left out for it."
    if unused := n_sessions - one["n_sessions"].item():
        yield (
            f"In {unused:,} of {n_sessions:,} sessions, {name} is constant or has too few values "
            "to be tested."
        )


def _effect(one: xr.Dataset, hidden: HiddenSeries, shape: int, tested: int) -> str:
    test, name = one.isel(shape=shape, tested=tested), one["signal"].item()
    value = test["correlation"].values[0]
    forms = [f"falls as {name} rises", f"rises with {name}"]
    if shape:
        forms = [f"is {end} at middling {name}" for end in ("lowest", "highest")]
    numbers = f"partial r = {value:+.3f}, corrected p = {test['p_corrected'].item():.2g}"
    return f"{hidden.describe(hidden.tested[tested])} {forms[int(value > 0)]} ({numbers})"


def _answer(one: xr.Dataset, hidden: HiddenSeries) -> Answer:
    name, p = one["signal"].item(), one["p_corrected"].values
    question = f"Does {name} follow {hidden.kinds}?"
    if np.isnan(p).all():
        reason = "it has too few values in a session, or nothing is left of it beyond"
        return Answer(question, f"It cannot be tested: {reason} {ACCOUNTED_FOR}.")
    sentences = []
    passed = sorted(np.argwhere(p < LEVEL).tolist(), key=lambda at: p[*at])
    if passed:
        effects = [_effect(one, hidden, *at) for at in passed[:_MOST_NAMED]]
        more = f", with {len(passed) - _MOST_NAMED} more below" if passed[_MOST_NAMED:] else ""
        sentences.append(f"Yes: beyond {ACCOUNTED_FOR}, {', and '.join(effects)}{more}.")
    else:
        sentences.append(
            f"That is not shown: beyond {ACCOUNTED_FOR}, no slope or U-shape passes the "
            f"correction (least corrected p = {np.nanmin(p):.2g})."
        )
    if hidden.n_states:
        means = one["by_state"].sel(estimate="value", scale="standard").to_series().dropna()
        sentences.append(
            f"With nothing accounted for, it is {means.max() - means.min():.2f} standard "
            f"deviations higher in {means.idxmax()} than in {means.idxmin()}."
        )
    of_states = any(hidden.is_state(tested) for _, tested in passed[:_MOST_NAMED])
    return Answer(question, " ".join([*sentences, one["samples"].item()]), of_states=of_states)
