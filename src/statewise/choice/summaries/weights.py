"""The fitted weights, of the cohort and of each subject."""

import numpy as np
import xarray as xr

from statewise.arrays import Floats
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.summaries.decoded import Decoded
from statewise.choice.summaries.parts import Part, Unavailable
from statewise.findings import Finding

_LOGITS = {"units": "logits"}


def model_weights(model: ChoiceGLMHMM) -> xr.Dataset:
    """W, and V centred over the states (and averaged over origins, if each has its own).

    `is_bump` marks the inputs that are bumps over the trial number.
    """
    parameters = model.parameters_.centred()
    declared = model.recipe_.program.columns["U"] if model.recipe_ else []
    bumps = {name for name, covariate, _ in declared if covariate.bump}
    variables = {
        "weights": (("state", "against", "covariate"), parameters.weights, _LOGITS),
        "transition_weights": (("state", "input"), parameters.transition_weights.mean(0), _LOGITS),
        "is_bump": ("input", np.array([name in bumps for name in model.inputs_], bool)),
    }
    labels = {
        "state": model.state_names_,
        "choice": model.choices_,
        "against": model.choices_[1:],  # each choice but the first, against the first
        "covariate": model.covariates_,
        "input": np.array(model.inputs_, str),
    }
    return xr.Dataset(variables, labels)


def choice_weights(cohort: Decoded) -> Part:
    own = np.array([model.parameters_.weights for model in cohort.models])
    summary = model_weights(cohort.pooled).assign(
        subject_weights=(("subject", "state", "against", "covariate"), own, _LOGITS),
        engaged=("state", cohort.engaged),
    )
    return summary.assign_coords(subject=cohort.design.subjects), []


def _subject_transition_weights(cohort: Decoded) -> Floats:
    return np.array([m.parameters_.centred().transition_weights.mean(0) for m in cohort.models])


def transition_weights(cohort: Decoded) -> Part:
    cohort.need_inputs()
    own = ("subject", "state", "input"), _subject_transition_weights(cohort), _LOGITS
    return xr.Dataset({"subject_transition_weights": own}), []


def reward_gap(cohort: Decoded) -> Part:
    column, engaged = cohort.need_reward_input(), cohort.need_engagement()
    contrast = np.where(engaged, -1 / engaged.sum(), 1 / (~engaged).sum())
    pooled = model_weights(cohort.pooled)["transition_weights"].values[:, column] @ contrast
    gaps = _subject_transition_weights(cohort)[:, :, column] @ contrast
    name = cohort.pooled.inputs_[column]
    return xr.Dataset({"subject_reward_weight_gap": ("subject", gaps, _LOGITS)}), [
        Finding(
            "reward_weight_gap",
            f"The pooled transition weight of {name}: disengaged less engaged states",
            pooled,
        ),
        Finding(
            "share_subjects_reward_gap_positive",
            "The share of subjects in whose own model that gap is above 0",
            float(np.mean(gaps > 0)),
        ),
    ]


def warm_up(cohort: Decoded) -> Part:
    """What the bumps add to each state's transition logit, over a session's trials."""
    cohort.need_inputs()
    weights, data = model_weights(cohort.pooled), cohort.design.data
    if not len(columns := np.flatnonzero(weights["is_bump"])):
        raise Unavailable("no transition input is a bump over the trial number")
    rows = data.rows_of(data.lengths.argmax(axis=0, keepdims=True))
    bumps = np.column_stack([cohort.unscaled("U", n)[rows] for n in columns.tolist()])
    last = np.flatnonzero((np.abs(bumps) > 1e-9).any(axis=1)).max(initial=0)
    scales = np.array(cohort.design.recipe.scaling["U"])[columns, 1]
    effect = bumps[: last + 1] / scales @ weights["transition_weights"].values[:, columns].T
    return xr.Dataset({"warm_up_effect": (("early_trial", "state"), effect, _LOGITS)}), []
