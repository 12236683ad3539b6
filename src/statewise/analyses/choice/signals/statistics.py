"""One signal against the hidden series: what it looks like, and its tests."""

from collections.abc import Mapping

import numpy as np
import xarray as xr

from statewise.analyses.choice.signals.hidden_series import HiddenSeries
from statewise.support.arrays import Floats
from statewise.support.parallel import seeded
from statewise.validation.association import (
    AdjustedTargets,
    Estimate,
    Evidence,
    describe_samples,
    needs_surrogates,
    orthonormal,
    residuals,
    shape_features,
    shape_tests,
    standardised,
)
from statewise.validation.intervals import ESTIMATES, Samples, mean_interval, ratio
from statewise.validation.significance import holm

SHAPES = ["slope", "peak"]
N_LEVELS = 7


def _evidence(
    hidden: HiddenSeries, signals: Mapping[str, Floats], seed: int | None
) -> dict[str, dict[int, Evidence]]:
    """For each signal, what each session with enough of it says. With a `seed`, surrogates too."""
    found: dict[str, dict[int, Evidence]] = {name: {} for name in signals}
    for session, rows in enumerate(hidden.rows):
        revision, nuisance = hidden.revision(session), hidden.nuisance(session)
        rng = None if seed is None else seeded(seed, "signals", session)
        by_gaps: dict[bytes, AdjustedTargets] = {}
        for name, values in signals.items():
            known = ~np.isnan(values[rows])
            if not known.any() or not np.ptp(values[rows][known]):
                continue
            if (gaps := known.tobytes()) not in by_gaps:
                by_gaps[gaps] = AdjustedTargets(revision, nuisance, known, rng)
            if by_gaps[gaps].has_enough_trials:
                found[name][session] = by_gaps[gaps].correlate(shape_features(values[rows][known]))
    return found


def signal_tests(hidden: HiddenSeries, signals: Mapping[str, Floats], seed: int = 0) -> xr.Dataset:
    """`correlation` (signal, estimate, shape, tested), with `p` and Holm's `p_corrected`."""
    subject, found = hidden.design.subject, _evidence(hidden, signals, None)
    few = [name for name, one in found.items() if one and needs_surrogates(subject[list(one)])]
    if few:
        found |= _evidence(hidden, {name: signals[name] for name in few}, seed)
    correlation = np.full((len(signals), len(ESTIMATES), len(SHAPES), len(hidden.tested)), np.nan)
    p, samples = correlation[:, 0].copy(), []
    for n, sessions in enumerate(found.values()):
        subjects = subject[list(sessions)]
        samples.append(describe_samples(subjects) if sessions else "")
        if sessions:
            correlation[n], p[n] = shape_tests(Estimate.pooled(list(sessions.values()), subjects))
    dims = ("signal", "shape", "tested")
    variables = {
        "correlation": (("signal", "estimate", *dims[1:]), correlation),
        "p": (dims, p),
        "p_corrected": (dims, holm(p)),
        "n_sessions": ("signal", [len(sessions) for sessions in found.values()]),
        "samples": ("signal", samples),
    }
    tested = [hidden.names[n] for n in hidden.tested]
    labels = {"signal": list(signals), "estimate": ESTIMATES, "shape": SHAPES, "tested": tested}
    return xr.Dataset(variables, labels)


def describe_signal(hidden: HiddenSeries, signal: Floats) -> xr.Dataset:
    """The signal in each state, and each series at each level of the signal.

    Returns:
        `by_state` (estimate, scale, state): the mean over the trials, weighted by the state's
        probability. The scale is the signal's `own`, standard deviations within a session
        (`standard`), or those less what the trial's stimulus, choice and outcome explain
        (`adjusted`). `sample_by_state` is each sample's `standard` mean. `curve` (estimate, level,
        series) is the series' mean in equal shares of each session's trials, ranked by the signal,
        with each session's mean moved to the overall one. `level_mean` is the `standard` signal.
    """
    n_sessions, n_series, n_states = len(hidden.rows), len(hidden.names), hidden.n_states
    in_state = np.zeros((n_sessions, 4, n_states))  # the three scales' sums, and the weights'
    at_level = np.zeros((n_sessions, N_LEVELS, n_series + 2))  # the series', the signal's, a count
    overall = hidden.smoothed.mean(axis=0)
    for session, rows in enumerate(hidden.rows):
        if (known := ~np.isnan(signal[rows])).sum() < N_LEVELS:
            continue
        own, series = signal[rows][known], hidden.smoothed[rows][known]
        standard, ones = standardised(own), np.ones(len(own))
        adjusted = residuals(standard, orthonormal(hidden.present(session)[known]))
        in_state[session] = np.array([own, standard, adjusted, ones]) @ series[:, :n_states]
        level = np.searchsorted(np.quantile(own, np.arange(1, N_LEVELS) / N_LEVELS), own)
        members = level == np.arange(N_LEVELS)[:, None]
        levelled = series - series.mean(axis=0) + overall
        at_level[session] = members @ np.column_stack([levelled, standard, ones])
    samples = Samples.from_subjects(hidden.design.subject)
    in_state, at_level = samples.sums(in_state), samples.sums(at_level)
    curves = mean_interval(at_level[..., :-1], at_level[..., -1:])
    curves[..., :n_states] = curves[..., :n_states].clip(0, 1)
    by_state = mean_interval(in_state[:, :3], in_state[:, 3:])
    variables = {
        "by_state": (("estimate", "scale", "state"), by_state),
        "sample_by_state": (("sample", "state"), ratio(in_state[:, 1], in_state[:, 3])),
        "curve": (("estimate", "level", "series"), curves[..., :-1]),
        "level_mean": ("level", curves[0, :, -1]),
        "share_missing": np.isnan(signal).mean(),
    }
    labels = {"scale": ["own", "standard", "adjusted"], "series": hidden.names}
    return xr.Dataset(variables, labels | {"state": np.array(hidden.names[:n_states], str)})


def signal_summary(hidden: HiddenSeries, signals: Mapping[str, Floats], seed: int) -> xr.Dataset:
    """Each signal's description and tests."""
    described = xr.concat([describe_signal(hidden, one) for one in signals.values()], "signal")
    samples = Samples.from_subjects(hidden.design.subject)
    summary = signal_tests(hidden, signals, seed).merge(described)
    return summary.assign_attrs(
        intervals=samples.description, are_subjects=int(samples.are_subjects)
    )
