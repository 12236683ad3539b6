"""The numbers that describe a state: its share of the trials, its accuracy and its choices."""

import numpy as np
import xarray as xr

from statewise.analyses.choice.accuracy import successes
from statewise.analyses.choice.behaviour.cohort_states import CohortStates
from statewise.analyses.choice.runs import runs
from statewise.analyses.parts import Part
from statewise.choice.storage import session_labels
from statewise.support.arrays import Floats
from statewise.support.tally import tally
from statewise.validation.intervals import Samples, mean_interval, ratio

_DWELL = "dwell_observed"


def _fractions(cohort: CohortStates, success: Floats) -> dict[str, tuple[Floats, Floats]]:
    """Each measure's numerator and denominator, both (session, state).

    A trial's own choice helps to decide its likeliest state, so sorting trials by that state
    exaggerates the differences in accuracy. Weighting them by the posterior does not.
    """
    data, posterior = cohort.design.data, cohort.posterior
    shape = len(data.lengths), posterior.shape[1]
    session = np.arange(shape[0]).repeat(data.lengths)

    def weighted(values: Floats) -> Floats:
        return np.column_stack([data.session_sums(p * values) for p in posterior.T])

    def sorted_by_state(values: Floats | None = None) -> Floats:
        return tally((session, cohort.state), shape, values)

    correct, judged = np.nan_to_num(success), 1.0 * ~np.isnan(success)
    trials, lengths = sorted_by_state(), np.broadcast_to(1.0 * data.lengths[:, None], shape)
    starts, _ = runs(cohort.state, data.lengths)
    return {
        "occupancy": (trials, lengths),
        "mean_probability": (weighted(np.ones(len(session))), lengths),
        "accuracy": (weighted(correct), weighted(judged)),
        "accuracy_if_likeliest": (sorted_by_state(correct), sorted_by_state(judged)),
        _DWELL: (trials, tally((session[starts], cohort.state[starts]), shape)),
    }


def state_profiles(cohort: CohortStates) -> Part:
    """Each `measure` of each state: in the cohort with its interval, by subject and by session."""
    design, data = cohort.design, cohort.design.data
    unknown = "", np.full(len(data.y), np.nan)
    success_name, success = next(iter(successes(design).items()), unknown)
    fractions = _fractions(cohort, success)
    top, bottom = np.stack([np.array(pair) for pair in fractions.values()], axis=-1)
    is_dwell = np.array(list(fractions)) == _DWELL
    overall = mean_interval(cohort.samples.sums(top), cohort.samples.sums(bottom))
    overall = np.clip(overall, 1.0 * is_dwell, np.where(is_dwell, np.inf, 1))
    subjects = Samples(cohort.session_subject, are_subjects=True)

    made, n_choices = data.responded, len(cohort.pooled.choices_)
    chosen = np.array([tally((data.y[made],), (n_choices,), p[made]) for p in cohort.posterior.T])
    dims, scaling = ("state", "measure"), design.recipe.scaling
    variables = {
        "profile": (("estimate", *dims), overall, {"accuracy_is": success_name}),
        "subject_profile": (("subject", *dims), ratio(subjects.sums(top), subjects.sums(bottom))),
        "session_profile": (("session", *dims), ratio(top, bottom)),
        "state_trials": (("session", "state"), fractions["occupancy"][0].astype(np.int64)),
        "choice_shares": (("state", "choice"), ratio(chosen, chosen.sum(axis=1, keepdims=True))),
        "covariate_sd": ("covariate", np.array([column.std() for column in data.X.T])),
        "input_sd": ("input", np.array([column.std() for column in data.U.T])),
        "covariate_unit": ("covariate", np.array([scale for _, scale in scaling["X"]], float)),
        "input_unit": ("input", np.array([scale for _, scale in scaling["U"]], float)),
        "is_sign": ("input", cohort.signs),
    }
    return xr.Dataset(variables | session_labels(design), {"measure": list(fractions)}), []
