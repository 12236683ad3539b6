"""From the contestants' held-out scores to the verdicts."""

import math

import numpy as np
import xarray as xr

from statewise.choice.cohort.scores import bits_interval
from statewise.support.arrays import Floats
from statewise.validation.intervals import (
    ESTIMATES,
    Samples,
    critical_value,
    effective_count,
    mean_interval,
)
from statewise.validation.verdict import Verdict

# Bits a trial. No rival holds every stateless animal exactly, and in simulations states gained up
# to half of this from such gaps. With enough trials, any gain would have an interval above 0.
SMALLEST_GAIN = 0.002


def chosen_by_the_others(heldout: Floats, samples: Samples) -> Floats:
    """(session,): each sample's score under the model that did best on the other samples.

    The best of several models on the same sessions would flatter the states. `heldout` is
    (model, session).
    """
    sums = samples.sums(heldout.T)
    best = (sums.sum(axis=0) - sums).argmax(axis=1)
    return np.take_along_axis(heldout, best[None, samples.of_session], axis=0).ravel()


def first_near_the_best(heldout: Floats, sizes: Floats) -> int:
    """The first model whose score is within one standard error, or `SMALLEST_GAIN`, of the best.

    States that are already supported need no second test to be counted, and one would often merge
    two of them. But a spare state gains a little from any gap in the model, such as lapses.
    `heldout` is (sample, model), and `sizes` counts each sample's responses.
    """
    best = heldout[:, [heldout.sum(axis=0).argmax()]]
    shortfall, _, high = mean_interval(best - heldout, sizes[:, None] * math.log(2))
    error = (high - shortfall) / critical_value(effective_count(sizes))
    return int(np.argmin(shortfall > np.fmax(error, SMALLEST_GAIN)))


def _verdict(interval: Floats) -> str:
    value, low, high = interval
    return Verdict.from_interval(low if value >= SMALLEST_GAIN else 0.0, high).value


def decide(scores: xr.Dataset) -> xr.Dataset:
    """`scores`, with the verdicts and what they rest on: see `run_contest`."""
    subject = scores["session_subject"].values
    samples, switching = Samples.from_subjects(subject), scores["heldout_switching"]
    several = switching.sel(n_states=slice(2, None)).dropna("transitions")
    every = several.values.reshape(-1, len(subject))
    states = xr.DataArray(chosen_by_the_others(every, samples), dims="session")
    # The rival is chosen with hindsight, which can only count against the states.
    one_state = switching.sel(n_states=1, transitions="fixed", drop=True)
    rivals = np.vstack([scores["heldout_drifting"], scores["heldout_mixture"], one_state])
    rival = xr.DataArray(rivals[rivals.sum(axis=1).argmax()], dims="session")
    gain = bits_interval(states - rival, scores)
    supported = _verdict(gain.values) == Verdict.SUPPORTED

    totals = several.sum("session")
    fit = int(totals.max(["n_states", "transitions"]).values.argmax())
    by_count = several.isel(fit=fit, transitions=totals.isel(fit=fit).argmax("transitions"))
    sums, sizes = samples.sums(by_count.T), samples.sums(scores["n_responses"])
    n_states = int(several["n_states"][first_near_the_best(sums, sizes)])
    fixed, driven = switching.sel(n_states=n_states).isel(fit=fit).values
    input_gain = bits_interval(xr.DataArray(driven - fixed, dims="session"), scores)

    names = list(dict.fromkeys(subject.tolist()))
    nats, counts = (states - rival).values, scores["n_responses"].values * math.log(2)
    own = np.array([mean_interval(nats[subject == one], counts[subject == one]) for one in names])
    return scores.assign_coords(subject=names, estimate=ESTIMATES).assign(
        heldout_states=states,
        heldout_rival=rival,
        gain=gain,
        verdict=_verdict(gain.values),
        best_n_states=n_states if supported else 1,
        input_gain=input_gain,
        transition_inputs_supported=supported and bool(input_gain.values[1] > 0),
        subject_gain=(("subject", "estimate"), own, {"units": "bits a trial"}),
        subject_verdict=("subject", np.array([_verdict(one) for one in own])),
    )
