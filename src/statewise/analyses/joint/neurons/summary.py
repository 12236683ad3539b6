"""Do neurons tell the behavioural state, or the drifting weights, on held-out trials?"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from statewise.analyses.choice.signals.columns import require_same_trials
from statewise.analyses.choice.signals.hidden_series import HiddenSeries, Models, subject_models
from statewise.analyses.choice.signals.statistics import signal_summary
from statewise.analyses.choice.signals.summary import ACCOUNTED_FOR, NOTHING_HIDDEN, shape_tests_of
from statewise.analyses.joint.neurons.settings import Neurons
from statewise.analyses.joint.neurons.statistics import neuron_tests, region_rates
from statewise.analyses.joint.neurons.windows import Recordings, gather_activity
from statewise.analyses.parts import as_summary
from statewise.choice.covariates.design import Design
from statewise.data.trials import Trials
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.model import SpikeGLMHMM
from statewise.validation.findings import Answer, Finding, SignificanceTest
from statewise.validation.significance import LEVEL

_QUESTION = "Do the neurons tell the behavioural state?"
_TOO_FEW = "No session has enough trials with both a choice and a firing rate."


def summarise(
    trials: Trials,
    design: Design,
    subjects: xr.Dataset,
    spike_designs: Sequence[Callable[[], xr.Dataset]],
    spike_models: Sequence[Callable[[], xr.Dataset]],
    neurons: Mapping[str, Any],
    seed: int,
    contest: xr.Dataset | None = None,
) -> xr.Dataset:
    recordings = (
        (SpikeDesign.from_dataset(stored), SpikeGLMHMM.from_dataset(read_model()))
        for read_design, read_model in zip(spike_designs, spike_models, strict=True)
        if (stored := read_design()).data_vars
    )
    models = subject_models(subjects)
    return compare_neurons(trials, design, models, recordings, neurons, contest=contest, seed=seed)


def compare_neurons(
    trials: Trials,
    design: Design,
    models: Models | None,
    recordings: Recordings | SpikeDesign,
    neurons: Neurons | Mapping[str, Any],
    *,
    contest: xr.Dataset | None = None,
    seed: int = 0,
) -> xr.Dataset:
    """Decode the behavioural states from firing rates and neural states, on held-out trials.

    Each session has its own decoders: from all units, from each region's, and from the neural
    states. As in `compare_signals`, they get no credit for what the stimulus, the choice, the
    outcome, their history or the time in the session explain.

    Args:
        trials, design, models, contest: As in `compare_signals`.
        recordings: For each recorded session, what `bin_recording` returns, or a pair of that and
            its fitted `SpikeGLMHMM`. They are used one at a time, so a generator saves memory.
        neurons: A study's `neurons` block, such as `{"event": "cue", "window": [-0.5, 0]}`.
        seed: Fixes the surrogates.

    Returns:
        The held-out `correlation` (estimate, source, tested) above chance, with `p` and
        `p_corrected`, and each `session_correlation`. For each unit, its partial `unit_correlation`
        with `unit_p` and the false discovery rate `unit_q`. The variables `rate_…` are those of
        `compare_signals`, for each region's mean rate.
    """
    hidden, settings = HiddenSeries.of(design, models, contest), Neurons.parse(neurons, "`neurons`")
    require_same_trials(trials, design)
    given = [recordings] if isinstance(recordings, SpikeDesign) else recordings
    activities, notes, simulated = gather_activity(trials, given, settings)
    summary = neuron_tests(hidden, activities, seed) if hidden.names else None
    if summary is None:
        reason = _TOO_FEW if hidden.names else NOTHING_HIDDEN
        answers = [Answer(_QUESTION, reason)]
        return as_summary(xr.Dataset(), simulated, notes=[reason, *notes], answers=answers)
    if short := len(activities) - summary.sizes["session"]:
        notes.append(f"{short} of the recorded sessions have too few trials, and are left out.")
    rates = signal_summary(hidden, region_rates(hidden, activities), seed)
    tests = [*_decoder_tests(summary), *shape_tests_of(rates, "Mean firing rates against states")]
    summary = summary.merge(rates.rename({name: f"rate_{name}" for name in rates.data_vars}))
    start, end = settings.window
    summary.attrs.update(rates.attrs, window=f"{start:g} to {end:g} s after {settings.event}")
    return as_summary(
        summary,
        simulated,
        _findings(summary),
        hidden.notes + notes,
        answers=[_answer(summary, hidden)],
        tests=[*tests, *_unit_tests(summary)],
    )


def _decoder_tests(summary: xr.Dataset) -> Iterator[SignificanceTest]:
    for source, tested in np.argwhere(summary["p"].notnull().values):
        one = summary.isel(source=source, tested=tested)
        value, low, high = one["correlation"].values.tolist()
        measure = f"{one['tested'].item()} from {one['source'].item()}"
        p = one["p"].item(), one["p_corrected"].item()
        yield SignificanceTest("Decoding states from neurons", measure, value, *p, low, high)


def _unit_tests(summary: xr.Dataset) -> Iterator[SignificanceTest]:
    family = "Single units against states (false discovery rate)"
    subject, session = (
        summary[name].values[summary["unit_session"]]
        for name in ("session_subject", "session_name")
    )
    unit, tested = summary["unit_name"].values, summary["tested"].values
    value, p, q = (summary[f"unit_{name}"].values for name in ("correlation", "p", "q"))
    for n, k in np.argwhere(np.isfinite(p)):
        measure = f"{tested[k]} against unit {unit[n]} of {subject[n]} {session[n]}"
        yield SignificanceTest(family, measure, value[n, k], p[n, k], q[n, k])


def _n_following(summary: xr.Dataset) -> int:
    return int((summary["unit_q"] < LEVEL).any("tested").sum())


def _findings(summary: xr.Dataset) -> list[Finding]:
    decoders = (
        f"Decoders of a behavioural state or a drifting weight, of {int(summary['p'].count())}, "
        f"that beat chance on held-out trials after the correction at {LEVEL:g}"
    )
    units = (
        f"Units, of {summary.sizes['unit']:,}, whose rate follows a behavioural state or a "
        f"drifting weight, at a false discovery rate of {LEVEL:g}"
    )
    return [
        Finding("n_decoders_above_chance", decoders, int((summary["p_corrected"] < LEVEL).sum())),
        Finding("n_units_following_behaviour", units, _n_following(summary)),
    ]


def _answer(summary: xr.Dataset, hidden: HiddenSeries) -> Answer:
    question = f"Do the neurons tell {hidden.kinds} in the choices?"
    p = summary["p"].values
    if np.isnan(p).all():
        return Answer(question, f"It cannot be tested: nothing varies beyond {ACCOUNTED_FOR}.")
    source, tested = np.unravel_index(np.nanargmin(p), p.shape)
    best = summary.isel(source=source, tested=tested)
    value, low, high = best["correlation"].values
    n_passed, n_tests = int((summary["p_corrected"] < LEVEL).sum()), np.isfinite(p).sum()
    text = (
        f"{'Yes' if n_passed else 'That is not shown'}: beyond {ACCOUNTED_FOR}, {n_passed} of "
        f"{n_tests} decoders beat chance on held-out trials, and {_n_following(summary):,} of "
        f"{summary.sizes['unit']:,} single units pass their test. The clearest decoder reads "
        f"{hidden.describe(hidden.tested[tested])} from {best['source'].item()!r}, with r = "
        f"{value:+.3f} above chance ({low:+.3f} to {high:+.3f}, corrected p = "
        f"{best['p_corrected'].item():.2g}). {best['samples'].item()}"
    )
    return Answer(question, text, of_states=bool(n_passed) and hidden.is_state(int(tested)))
