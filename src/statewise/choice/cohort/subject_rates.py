"""The fitted rates of the cohort and of each subject, with their intervals."""

import numpy as np
import xarray as xr

from statewise.choice.cohort.rates_with_states import RateProfile
from statewise.choice.covariates.design import Design, require_design
from statewise.choice.covariates.rates import RatePosterior
from statewise.choice.model import ChoiceGLMHMM
from statewise.errors import InputError
from statewise.support.arrays import Floats
from statewise.support.parallel import single_threaded_blas
from statewise.validation.intervals import ESTIMATES, Samples


def fit_rates(design: Design, model: ChoiceGLMHMM | None = None) -> xr.Dataset:
    """Fit the learning rates, forgetting rates and spans that `design` declares as `fit`.

    They are fitted together with all the other parameters: once to the cohort, and once to each
    subject on its own.

    Args:
        design: From `build_design`.
        model: One that was fitted to `design`, whose states the fits start from. Without it they
            have one state, which gives the wrong rates if the use of values comes and goes.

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
        cohort, *each = _estimates(design, model)
    return xr.Dataset(
        {
            "rates": (("estimate", "rate"), cohort),
            "subject_rates": (("estimate", "subject", "rate"), np.stack(each or [cohort], axis=1)),
        },
        {"estimate": ESTIMATES, "subject": design.subjects, "rate": list(design.recipe.rates)},
        {"samples": Samples.from_subjects(design.subject).description},
    )


def _estimates(design: Design, model: ChoiceGLMHMM | None) -> list[Floats]:
    """The cohort's (estimate, rate) and, if it has several subjects, each one's."""
    sessions = [design.sessions_of(name) for name in design.subjects if len(design.subjects) > 1]
    if model is None or model.n_states == 1:
        posteriors = map(RatePosterior, [design, *map(design.subset, sessions)])
        return [one.intervals(one.optimum().flat) for one in posteriors]
    ChoiceGLMHMM.require_fitted(model, "The model")
    cohort = RateProfile(design.as_made_by(model.recipe_ or design.recipe), model).climb()
    subjects = map(cohort.at(cohort.logits).subset, sessions)
    each = (RateProfile(one, model, cohort.parameters).climb() for one in subjects)
    return [one.intervals() for one in (cohort, *each)]
