"""A recording's activity in a window of each trial, in the order of the choice model's trials."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from statewise.analyses.joint.neurons.matching import find_session, match_trials, name_of
from statewise.analyses.joint.neurons.settings import Neurons
from statewise.data.cells import label
from statewise.data.columns import numbers
from statewise.data.trials import Trials
from statewise.errors import InputError
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.model import SpikeGLMHMM
from statewise.support.arrays import Floats, Ints

Recordings = Iterable[SpikeDesign | tuple[SpikeDesign, SpikeGLMHMM | None]]


class Activity(NamedTuple):
    """Arrays have a row for each of the session's trials, with NaN where nothing was measured."""

    session: int  # its position in the choice model's design
    rates: Floats  # (trial, unit), in Hz
    states: Floats  # (trial, neural state): mean probabilities. No columns without a model
    units: list[str]
    regions: list[str]  # each unit's, or ""


def window_means(recording: SpikeDesign, settings: Neurons) -> sparse.csr_array:
    """(trial, bin): takes the mean over the bins whose centres lie in each trial's window.

    A trial's row is empty unless all of its window was scored. A rate over part of the window would
    depend on how long the trial was.
    """
    where, width = f"For `neurons.event`, the recording {name_of(recording)}", recording.bin_width
    events = numbers(recording.trials, settings.event, where) / recording.task_clock
    edges = (events - recording.starts)[:, None] + settings.window
    first, end = np.ceil(edges / width - 0.5 - 1e-6).T  # in the trial's own bins
    trial = recording.trial_of_bin
    step = np.round((recording.times - recording.starts[trial]) / width)
    inside = recording.scored & (step >= first[trial]) & (step < end[trial])
    counts = np.bincount(trial[inside], minlength=len(events))
    bins = np.flatnonzero(inside & (counts == end - first)[trial])
    if not len(bins):
        raise InputError(
            f"No trial of the recording {name_of(recording)} has bins in all of `neurons.window`, "
            f"from {settings.window[0]:g} to {settings.window[1]:g} s after {settings.event!r}. "
            f"The window needs at least one bin of {width:g} s, and must lie within "
            "`spikes.design.epoch`, whose `before` and `after` widen it."
        )
    shape = len(events), recording.n_bins
    return sparse.csr_array((1 / counts[trial[bins]], (trial[bins], bins)), shape)


def activity_of(
    recording: SpikeDesign,
    model: SpikeGLMHMM | None,
    settings: Neurons,
    session: int,
    position: Ints,
    n_trials: int,
) -> Activity:
    """`position` is `match_trials`' result, among the session's `n_trials`."""
    means = window_means(recording, settings)
    used = (position >= 0) & (np.diff(means.indptr) > 0)

    def in_order(values: Floats) -> Floats:
        result = np.full((n_trials, values.shape[1]), np.nan)
        result[position[used]] = values[used]
        return result

    rates = in_order((means @ recording.counts).toarray() / recording.bin_width)
    states = np.empty((n_trials, 0))
    if model is not None and model.n_states > 1:
        states = in_order(means @ model.posterior(recording))
    regions = recording.units.get("region", [""] * len(recording.neurons))
    return Activity(session, rates, states, list(recording.neurons), list(map(label, regions)))


def gather_activity(
    trials: Trials, recordings: Recordings, settings: Neurons
) -> tuple[list[Activity], list[str], bool]:
    """The recordings of the trials' sessions, notes, and whether any data are simulated."""
    found: dict[int, Activity] = {}
    absent, n_recorded, n_matched, simulated = [], 0, 0, trials.simulated
    for given in recordings:
        recording, model = given if isinstance(given, tuple) else (given, None)
        if not isinstance(recording, SpikeDesign):
            raise InputError("`recordings` must hold what `bin_recording` returns.")
        if (session := find_session(trials, recording)) is None:
            absent.append(name_of(recording))
            continue
        if session in found:
            raise InputError(
                f"Two recordings are of the session {name_of(recording)}. If they are probes that "
                "were recorded at once, read them as one recording."
            )
        first, n_trials = int(trials.lengths[:session].sum()), int(trials.lengths[session])
        position = match_trials(trials, slice(first, first + n_trials), recording, settings)
        found[session] = activity_of(recording, model, settings, session, position, n_trials)
        n_recorded, n_matched = n_recorded + len(position), n_matched + (position >= 0).sum()
        simulated |= recording.simulated
    if not found:
        named = trials.sessions.iloc[0]
        raise InputError(
            f"No recording ({', '.join(absent[:5]) or 'none was given'}) is of a session of the "
            f"trials, which are named like subject {named['subject']!r}, session "
            f"{named['session']!r}. Name them alike, or set `spikes.source.subject` and "
            "`spikes.source.session_name`."
        )
    n_measured = sum(np.isfinite(one.rates[:, 0]).sum() for one in found.values())
    notes = [
        f"Of {n_recorded:,} recorded trials, {n_matched:,} are among the choice model's, and "
        f"{n_measured:,} of those have bins in all of the window."
    ]
    if absent:
        notes.append(
            f"These recordings have no session among the trials: {', '.join(absent[:20])}."
        )
    return [found[session] for session in sorted(found)], notes, simulated
