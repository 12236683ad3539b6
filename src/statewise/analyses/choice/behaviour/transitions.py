"""The transitions that were made, and how long the states last."""

import numpy as np
import xarray as xr

from statewise.analyses.choice.behaviour.cohort_states import CohortStates
from statewise.analyses.choice.runs import runs
from statewise.analyses.parts import Part
from statewise.choice.labelled_weights import with_interval
from statewise.choice.states import dwell
from statewise.support.arrays import Floats, first_rows
from statewise.support.tally import tally
from statewise.validation.intervals import (
    FEWEST_SUBJECTS,
    around,
    critical_value,
    median_interval,
    quantile_interval,
    ratio,
)

_FEWEST_TRIALS = 10  # in a state, for a subject to count towards its median dwell
_FEWEST_EXITS = 10  # from a state, by the average subject. With 2, own fits made it 30% too brief
_MEDIAN = "Median over subjects of the trials in the state for each exit"
_POOLED = "The pooled fit's trials in the state for each exit, since a subject has too few exits"


def transition_matrix(cohort: CohortStates) -> Part:
    """B with its intervals, and the share of each state's trials that each state follows."""
    cohort.need_states()
    moves = cohort.moves(cohort.pooled.parameters_, cohort.design.data)
    baseline = cohort.uncertainty.interval(lambda at: at.centred().baseline)
    variables = {
        **with_interval("baseline", ("origin", "state"), baseline),
        "transition_matrix": (("origin", "state"), dwell.transition_shares(moves)),
    }
    return xr.Dataset(variables, {"origin": cohort.names}), []


def dwell_times(cohort: CohortStates) -> Part:
    """Each subject's trials in a state for each exit from it, from its own data alone.

    The cohort's is their median or, if a subject has too few exits to tell, the pooled fit's.
    """
    cohort.need_states()
    moves = [cohort.moves(at, cohort.design_of(n).data) for n, at in enumerate(cohort.unshrunk)]
    times = dwell.dwell_times(np.array(moves))

    def with_pooled_error(values: Floats) -> Floats:
        return np.exp(around(np.log(values), cohort.dwell_error, cohort.uncertainty.n_samples))

    is_pooled = np.zeros(times.shape[1], bool)
    if cohort.samples.are_subjects:
        # A subject that hardly visits a state says nothing of its length, unless nearly all do.
        counted = np.sum(moves, axis=2) >= _FEWEST_TRIALS
        counted |= counted.sum(axis=0) < FEWEST_SUBJECTS
        by_state = zip(times.T, counted.T, strict=True)
        medians = np.column_stack([median_interval(own[kept]) for own, kept in by_state])
        together = cohort.moves(cohort.pooled.parameters_, cohort.design.data)
        is_pooled = together.sum(axis=1) - together.diagonal() < _FEWEST_EXITS * len(times)
        medians = np.where(is_pooled, with_pooled_error(dwell.dwell_times(together)), medians)
    else:
        medians = with_pooled_error(np.median(times, axis=0))
    medians, remark = np.maximum(medians, 1).T, ""
    if signs := ", ".join(np.array(cohort.pooled.inputs_, str)[cohort.signs]):
        remark = f". The fits leave out {signs}: a sign of the state would make it seem brief"
    variables = {
        "dwell": (("subject", "state"), times, {"units": "trials"}),
        "dwell_median": (("state", "estimate"), medians, {"units": "trials"}),
    }
    return xr.Dataset(variables), [
        cohort.finding(f"dwell_median_{name}", _POOLED if pooled else _MEDIAN, median, remark)
        for name, median, pooled in zip(cohort.names, medians, is_pooled, strict=True)
    ]


def run_lengths(cohort: CohortStates) -> Part:
    """Runs of the most probable state. A session's end ends a run.

    Runs vary among the samples, and also with the fit that decodes them, about as dwell times do.
    """
    K = cohort.need_states()
    by_fit = critical_value(cohort.uncertainty.n_samples) * np.nan_to_num(cohort.dwell_error)
    pooled, findings = cohort.pooled.posterior(cohort.design).argmax(axis=1), []
    paths = {"": ("the pooled fit", pooled), "subject_": ("own fits", cohort.state)}
    for prefix, (fit, path) in paths.items():
        starts, lengths = runs(path, cohort.design.data.lengths)
        state, sample = path[starts], cohort.sample[starts]
        meaning = f"Median run of the likeliest state under {fit}, in trials"
        for k, name in enumerate(cohort.names):
            median = quantile_interval(lengths[state == k], sample[state == k])
            margins = np.hypot(np.log(median / median[0]), by_fit[k]) * [0, -1, 1]
            median = np.maximum(median[0] * np.exp(margins), 1)
            findings.append(cohort.finding(f"{prefix}run_median_{name}", meaning, median))
    seen, place = np.unique(lengths, return_inverse=True)  # of the subjects' own fits
    counts = tally((place, state), (len(seen), K))
    at_least = ratio(counts[::-1].cumsum(axis=0)[::-1], counts.sum(axis=0))
    variables = {"run_survival": (("run_length", "state"), at_least)}
    return xr.Dataset(variables, {"run_length": seen}), findings


def state_changes(cohort: CohortStates) -> Part:
    """In the example subject's sessions of at least its mean length, cut to that length."""
    cohort.need_states()
    lengths, own = cohort.design.data.lengths, cohort.session_subject == cohort.example
    window = int(lengths[own].mean())
    firsts = first_rows(lengths)[own & (lengths >= window)]
    states = cohort.state[firsts[:, None] + np.arange(window)]
    changes = (np.diff(states, axis=1) != 0).sum(axis=1)
    return xr.Dataset({"state_changes": ("long_session", changes, {"window": window})}), []
