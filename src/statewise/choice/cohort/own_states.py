"""Are a subject's states the cohort's? Judged on what its own data say.

A fit whose prior is centred on the cohort looks like the cohort whatever the subject does. So the
subject is also fitted under the zero-centred prior: from the cohort's fit, and from fresh starts.
Its states are not the cohort's if either holds:

- its best fit has other states, and beats every fit with the cohort's states by more than chance;
- it hardly visits a state in which the typical subject spends time.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.special import chdtri

from statewise.choice.covariates.design import Design
from statewise.choice.inference.parameters import Parameters
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.states.matching import GOOD_RESEMBLANCE, resemblance
from statewise.choice.storage import parameter_variables, parameters_from
from statewise.support.arrays import Floats
from statewise.support.parallel import thread_map
from statewise.support.shares import WHOLE, Share
from statewise.validation.folds import ALL

_FRESH_STARTS = 10
_RARE = 0.1  # of the median subject's share of trials in a state


class OwnStates(NamedTuple):
    """What one subject's data say, with no pull towards the cohort.

    Attributes:
        nearby: The optimum that the cohort's fit leads to, with its states in the cohort's order.
        occupancy: (state,) under `nearby`.
        resemblance: (state,) of its best fit's states to the cohort's, from −1 to 1.
        gain: Of its best fit over the best that has the cohort's states, in nats.
    """

    nearby: Parameters
    occupancy: Floats
    resemblance: Floats
    gain: float


def nearby_fit(pooled: ChoiceGLMHMM, fitted: ChoiceGLMHMM, design: Design) -> ChoiceGLMHMM:
    """The optimum that `fitted` leads to under the zero-centred prior, with the cohort's states.

    `fitted` is the study's fit to the one subject of `design`, partially pooled or not.
    """
    unfitted = fitted.unfitted_copy(n_starts=1, n_jobs=1)
    return unfitted.fit_quietly(design, around=fitted.parameters_).align(pooled, design.data.X)


def own_states(pooled: ChoiceGLMHMM, fitted: ChoiceGLMHMM, design: Design) -> OwnStates:
    """With the arguments of `nearby_fit`."""
    X, keys = design.data.X, (design.subjects[0], "own")
    nearby = nearby_fit(pooled, fitted, design)
    fresh = fitted.unfitted_copy(n_starts=min(fitted.n_starts, _FRESH_STARTS), n_jobs=1)
    fits = [pooled, fitted, nearby]
    if pooled.n_states > 1:
        fits.append(fresh.fit_quietly(design, keys=keys).align(pooled, X))
    values = np.array([fit.log_likelihood(design) for fit in fits])
    likeness = np.array(
        [resemblance(fit.parameters_.weights, pooled.parameters_.weights, X) for fit in fits]
    )
    alike = likeness.min(axis=1) >= GOOD_RESEMBLANCE
    alike[0] = True
    gain = values.max() - values[alike].max()
    return OwnStates(nearby.parameters_, nearby.occupancy_, likeness[values.argmax()], gain)


def _stacked(subjects: Sequence[OwnStates]) -> xr.Dataset:
    likeness, occupancy, gain = (
        np.array([getattr(one, name) for one in subjects])
        for name in ("resemblance", "occupancy", "gain")
    )
    dims = ("subject", "state")
    own = [parameter_variables(one.nearby, "own_") for one in subjects]
    variables = {
        name: (("subject", *own_dims), np.array([one[name][1] for one in own]))
        for name, (own_dims, _) in own[0].items()
    }
    return xr.Dataset(variables).assign(
        resemblance=(dims, likeness),
        own_occupancy=(dims, occupancy),
        own_gain=("subject", gain, {"units": "nats"}),
    )


def _well_matched(own: xr.Dataset) -> xr.DataArray:
    # What freeing every parameter gains by chance, once in twenty times.
    by_chance = chdtri(parameters_from(own.isel(subject=0), "own_").size, 0.05) / 2
    differs = (own["resemblance"] < GOOD_RESEMBLANCE) & (own["own_gain"] > by_chance)
    unused = own["own_occupancy"] < _RARE * own["own_occupancy"].median("subject")
    matched: xr.DataArray = ~differs & ~unused
    return matched.drop_attrs()


def judge_states(subjects: Sequence[OwnStates]) -> xr.DataArray:
    """(subject, state): whether it is well matched to the cohort's."""
    return _well_matched(_stacked(subjects))


def find_own_states(
    subject_fits: xr.Dataset,
    pooled_fits: xr.Dataset,
    design: Design,
    n_jobs: int = 1,
    share: Share = WHOLE,
) -> xr.Dataset:
    """`OwnStates` along `subject`, for a `share` of those that have a fit to all their sessions."""
    whole = subject_fits["stop"].reindex(fold=[ALL], fill_value="").squeeze("fold")
    if not (names := share.of(whole["subject"].values[whole.values != ""].tolist())):
        return xr.Dataset()
    pooled = ChoiceGLMHMM.from_dataset(pooled_fits)
    design = design.as_made_by(pooled.recipe_ or design.recipe)
    fitted = {name: ChoiceGLMHMM.from_dataset(subject_fits, subject=name) for name in names}

    def find_one(name: str) -> OwnStates:
        return own_states(pooled, fitted[name], design.subset(design.sessions_of(name)))

    return _stacked(thread_map(find_one, names, n_jobs)).assign_coords(subject=names)


def with_judgement(subject_fits: xr.Dataset, own: Sequence[xr.Dataset]) -> xr.Dataset:
    """Add `well_matched` (subject, state), and every share's result of `find_own_states`."""
    found = xr.concat([one for one in own if one], "subject").drop_attrs(deep=False)
    found = found.sel(subject=subject_fits["subject"])
    return subject_fits.assign(found.data_vars).assign(well_matched=_well_matched(found))
