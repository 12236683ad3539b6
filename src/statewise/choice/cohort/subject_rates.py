"""The fitted rates of the cohort and of each subject, with their intervals."""

import numpy as np
import xarray as xr

from statewise.choice.covariates.design import Design, require_design
from statewise.choice.covariates.rates import RatePosterior
from statewise.errors import InputError
from statewise.support.arrays import Floats
from statewise.support.parallel import single_threaded_blas
from statewise.validation.intervals import ESTIMATES, Samples


def fit_rates(design: Design) -> xr.Dataset:
    """Fit the learning rates, forgetting rates and spans that `design` declares as `fit`.

    They are fitted together with the weights of a one-state GLM on all the choice inputs: once to
    the cohort, and once to each subject on its own.

    Args:
        design: From `build_design`.

    Returns:
        `rates` (estimate, rate), the cohort's, with a 95% interval over subjects; and
        `subject_rates` (estimate, subject, rate), each with an interval over its own sessions.

    Example:
        >>> import statewise as sw
        >>> from statewise.choice.example_mice import CohortSettings, simulate_cohort
        >>> trials = simulate_cohort(CohortSettings(subjects=1, sessions=1))
        >>> inputs = {"covariates": {"value": {"q_learning": {}}}, "choice_inputs": ["value"]}
        >>> sw.fit_rates(sw.build_design(trials, inputs))["rate"].values.tolist()
        ['value.learning_rate', 'value.forgetting_rate']
    """
    require_design(design)
    if not design.recipe.rates:
        raise InputError("The design has no rate to fit: declare `q_learning` or `filter: fit`.")
    with single_threaded_blas():
        cohort = _estimates(design)
        each = [cohort]
        if len(design.subjects) > 1:
            each = [_estimates(design.subset(design.sessions_of(s))) for s in design.subjects]
    return xr.Dataset(
        {
            "rates": (("estimate", "rate"), cohort),
            "subject_rates": (("estimate", "subject", "rate"), np.stack(each, axis=1)),
        },
        {"estimate": ESTIMATES, "subject": design.subjects, "rate": list(design.recipe.rates)},
        {"samples": Samples.from_subjects(design.subject).description},
    )


def _estimates(design: Design) -> Floats:
    posterior = RatePosterior(design)
    return posterior.intervals(posterior.optimum().flat, Samples.from_subjects(design.subject))
