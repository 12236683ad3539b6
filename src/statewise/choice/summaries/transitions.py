"""The transition matrix at the real inputs, and how long the states last."""

import numpy as np
import xarray as xr

from statewise.arrays import Floats, first_rows
from statewise.choice.data import ChoiceData
from statewise.choice.parameters import Parameters
from statewise.choice.summaries.decoded import Decoded
from statewise.choice.summaries.intervals import OVER_SUBJECTS, pooled_median, ratio, tally
from statewise.choice.summaries.parts import Part
from statewise.choice.summaries.runs import runs
from statewise.findings import Finding


def mean_transitions(parameters: Parameters, data: ChoiceData) -> Floats:
    """(origin, destination): softmax(B + V · U[t]), averaged over trials but sessions' first."""
    U, K = np.delete(data.U, first_rows(data.lengths), axis=0), parameters.n_states
    if not U.size:
        U = np.zeros((1, U.shape[1]))
    V = parameters.transition_weights
    result = np.empty((K, K))
    for origin, baseline in enumerate(parameters.baseline):
        odds = V[origin % len(V)] @ U.T + baseline[:, None]
        odds -= odds.max(axis=0)
        np.exp(odds, out=odds)
        result[origin] = odds @ (1 / odds.sum(axis=0)) / len(U)
    return result


def transition_matrix(cohort: Decoded) -> Part:
    cohort.need_states()
    parameters, dims = cohort.pooled.parameters_, ("origin", "state")
    variables = {
        "baseline": (dims, parameters.centred().baseline, {"units": "logits"}),
        "transition_matrix": (dims, mean_transitions(parameters, cohort.design.data)),
    }
    return xr.Dataset(variables, {"origin": cohort.names}), []


def dwell_times(cohort: Decoded) -> Part:
    """1 / (1 − mean self-transition), under each subject's own model."""
    K = cohort.need_states()
    matrices = np.array(
        [mean_transitions(m.parameters_, cohort.own(n).data) for n, m in enumerate(cohort.models)]
    )
    dwell = 1 / np.maximum((matrices * (1 - np.eye(K))).sum(axis=2), 1e-300)
    medians = np.array([pooled_median(d, np.arange(len(d)), cohort.seed) for d in dwell.T])
    meaning = f"Median over subjects of 1 / (1 − mean self-transition), in trials; {OVER_SUBJECTS}"
    variables = {
        "dwell": (("subject", "state"), dwell, {"units": "trials"}),
        "dwell_median": (("state", "estimate"), medians, {"units": "trials"}),
    }
    named = zip(cohort.names, medians, strict=True)
    return xr.Dataset(variables), [Finding(f"dwell_median_{n}", meaning, *m) for n, m in named]


def run_lengths(cohort: Decoded) -> Part:
    """Runs of the most probable state. A session's end ends a run."""
    K = cohort.need_states()
    pooled, findings = cohort.pooled.posterior(cohort.design).argmax(axis=1), []
    for prefix, fit, path in (
        ("", "the pooled fit", pooled),
        ("subject_", "own fits", cohort.state),
    ):
        starts, lengths = runs(path, cohort.design.data.lengths)
        state, subject = path[starts], cohort.subject[starts]
        meaning = f"Median run of the most probable state under {fit}, in trials; {OVER_SUBJECTS}"
        for k, name in enumerate(cohort.names):
            median = pooled_median(lengths[state == k], subject[state == k], cohort.seed)
            findings.append(Finding(f"{prefix}run_median_{name}", meaning, *median))
    seen, place = np.unique(lengths, return_inverse=True)  # of the subjects' own fits
    counts = tally((place, state), (len(seen), K))
    at_least = ratio(counts[::-1].cumsum(axis=0)[::-1], counts.sum(axis=0))
    variables = {"run_survival": (("run_length", "state"), at_least)}
    return xr.Dataset(variables, {"run_length": seen}), findings


def state_changes(cohort: Decoded) -> Part:
    """In the example subject's sessions of at least its mean length, cut to that length."""
    cohort.need_states()
    lengths, own = cohort.design.data.lengths, cohort.session_subject == cohort.example
    window = int(lengths[own].mean())
    firsts = first_rows(lengths)[own & (lengths >= window)]
    states = cohort.state[firsts[:, None] + np.arange(window)]
    changes = (np.diff(states, axis=1) != 0).sum(axis=1)
    return xr.Dataset({"state_changes": ("long_session", changes, {"window": window})}), []
