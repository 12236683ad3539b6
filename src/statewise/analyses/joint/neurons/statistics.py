"""Neurons against the hidden series. Units differ between sessions, so each is fitted alone."""

from collections.abc import Sequence

import numpy as np
import xarray as xr
from scipy.stats import false_discovery_control

from statewise.analyses.choice.signals.hidden_series import HiddenSeries
from statewise.analyses.joint.neurons.windows import Activity
from statewise.support.arrays import Floats, Ints
from statewise.support.parallel import seeded
from statewise.validation.association import (
    AdjustedTargets,
    Estimate,
    Evidence,
    describe_samples,
    standardised,
)
from statewise.validation.decoding import decode
from statewise.validation.intervals import ESTIMATES
from statewise.validation.significance import holm

ALL_UNITS, NEURAL_STATES = "All units", "Neural states"


def regions_of(activities: Sequence[Activity]) -> list[str]:
    """Those that get a decoder of their own, which a recording's only region does not need."""
    regions = {region for one in activities for region in one.regions}
    return sorted(regions - {""}) if len(regions) > 1 else []


def _groups(one: Activity, regions: list[str], has_states: bool) -> list[Ints]:
    """Each source's columns, among the units and then the neural states."""
    own = [np.flatnonzero(np.array(one.regions) == region) for region in regions]
    states = [len(one.units) + np.arange(one.states.shape[1])] if has_states else []
    return [np.arange(len(one.units)), *own, *states]


def neuron_tests(
    hidden: HiddenSeries, activities: Sequence[Activity], seed: int = 0
) -> xr.Dataset | None:
    """The decoders' and the single units' tests, or None if no session has enough trials."""
    regions, has_states = regions_of(activities), any(one.states.size for one in activities)
    used, decoded, by_unit, n_trials = [], [], [], []
    for one in activities:
        if not (known := ~np.isnan(one.rates[:, 0])).any():
            continue
        revision, nuisance = hidden.revision(one.session), hidden.nuisance(one.session)
        targets = AdjustedTargets(revision, nuisance, known, seeded(seed, "neurons", one.session))
        if targets.has_enough_trials:
            # The square root of a count has about the same noise at every rate.
            features = standardised(np.hstack([np.sqrt(one.rates), one.states])[known])
            groups, present = _groups(one, regions, has_states), hidden.present(one.session)
            decoded.append(decode(features, targets, groups, present[known]))
            by_unit.append(
                Estimate.of_one_session(targets.correlate(features[:, : len(one.units)]))
            )
            used.append(one)
            n_trials.append(known.sum())
    if not used:
        return None
    sessions = [one.session for one in used]
    subjects, names = hidden.design.subject[sessions], hidden.design.session[sessions]
    labels = {
        "source": [ALL_UNITS, *regions, *[NEURAL_STATES] * has_states],
        "tested": [hidden.names[n] for n in hidden.tested],
        "estimate": ESTIMATES,
    }
    variables = _decoders(decoded, subjects) | _units(used, by_unit)
    variables |= {
        "session_subject": ("session", subjects),
        "session_name": ("session", names),
        "n_trials": ("session", n_trials),
    }
    return xr.Dataset(variables, labels)


def _decoders(decoded: list[Evidence], subjects: Floats) -> dict[str, object]:
    """A source's samples are the sessions that have it, since regions differ between them."""
    evidence = np.array(decoded)  # (session, field, source, target)
    correlation = np.full((len(ESTIMATES), *evidence.shape[2:]), np.nan)
    p, samples = correlation[0].copy(), []
    for source in range(len(p)):
        has = np.isfinite(evidence[:, 0, source]).any(axis=1)
        samples.append(describe_samples(subjects[has]) if has.any() else "")
        if has.any():
            own = [Evidence(*one) for one in evidence[has, :, source]]
            estimate = Estimate.pooled(own, subjects[has])
            # Only a correlation above chance counts, at the level of the interval's lower end.
            correlation[:, source] = estimate.interval()
            p[source] = np.minimum(2 * estimate.p_above(), 1)
    dims = ("source", "tested")
    return {
        "correlation": (("estimate", *dims), correlation),
        "p": (dims, p),
        "p_corrected": (dims, holm(p)),
        "session_correlation": (("session", *dims), evidence[:, 0]),
        "samples": ("source", samples),
    }


def _units(used: list[Activity], estimates: list[Estimate]) -> dict[str, object]:
    every = Estimate(*map(np.concatenate, zip(*estimates, strict=True)))
    p = every.p()
    q, tested = p.copy(), np.isfinite(p)
    if tested.any():
        q[tested] = false_discovery_control(p[tested])
    dims = ("unit", "tested")
    return {
        "unit_correlation": (dims, every.value),
        "unit_p": (dims, p),
        "unit_q": (dims, q),
        "unit_name": ("unit", [name for one in used for name in one.units]),
        "unit_region": ("unit", [region for one in used for region in one.regions]),
        "unit_session": ("unit", np.repeat(range(len(used)), [len(one.units) for one in used])),
    }


def region_rates(hidden: HiddenSeries, activities: Sequence[Activity]) -> dict[str, Floats]:
    """(trial,): the mean rate of all units, and of each region's, with NaN where there is none."""
    regions = regions_of(activities)
    rates = np.full((1 + len(regions), len(hidden.smoothed)), np.nan)
    for one in activities:
        for source, group in enumerate(_groups(one, regions, False)):
            if len(group):
                rates[source, hidden.rows[one.session]] = one.rates[:, group].mean(axis=1)
    names = ["mean rate", *(f"{region} rate" for region in regions)]
    return dict(zip(names, rates, strict=True))
