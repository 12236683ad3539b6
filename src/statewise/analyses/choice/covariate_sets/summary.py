"""Do other sets of inputs predict held-out choices better or worse than the study's own?"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from statewise.analyses.choice.covariate_sets.fits import fit_covariate_set, one_state_scores
from statewise.analyses.choice.paired_tests import paired_tests
from statewise.analyses.choice.stored_fits import pooled_model
from statewise.analyses.parts import as_summary
from statewise.choice.covariates.build import build_design
from statewise.choice.covariates.design import Design
from statewise.choice.covariates.sets import CovariateSet, inputs_of_sets
from statewise.choice.covariates.settings import Inputs
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.storage import fit_warnings
from statewise.data.trials import Trials
from statewise.errors import InputError
from statewise.plots.section import with_interval
from statewise.validation.convergence import Stage, with_stages
from statewise.validation.findings import Answer, Finding
from statewise.validation.intervals import ESTIMATES, Samples, ratio
from statewise.validation.significance import LEVEL

_NOTE = (
    "Every set is fitted to the cohort, and scored on the same held-out trials as the study's own "
    "model. A covariate matters if the model that has it predicts better. One that does not may "
    "still act on the choices, if other inputs or the states can stand in for it. A useless one "
    "costs a little, since its weights fit noise."
)


def compare_covariate_sets(
    trials: Trials,
    inputs: Inputs | Mapping[str, Any],
    sets: Mapping[str, CovariateSet | Mapping[str, Any]],
    fits: xr.Dataset,
    *,
    n_jobs: int = 1,
) -> xr.Dataset:
    """Fit other sets of inputs, and compare each with `fits` on the same held-out trials.

    Args:
        trials: The trials that were fitted.
        inputs: What `build_design` was given, with the declarations that the sets need too.
        sets: By name, each one's changes, such as `{"no history": {"without": "last"}}`.
        fits: `fit_pooled`'s result for `inputs`. Its folds, states and settings are reused.
        n_jobs: The number of threads.

    Returns:
        Each set's `gain` (estimate, set, n_states) in bits a trial, for one state and for those of
        `fits`: the mean of `sample_gain` over subjects, with a 95% interval and `p_corrected`.

    Example:
        >>> import statewise as sw
        >>> from statewise.choice.example_mice import CohortSettings, simulate_cohort
        >>> trials = simulate_cohort(CohortSettings(subjects=3, sessions=2, trials=200))
        >>> last = {"role": "choice", "lag": 1}
        >>> inputs = {"covariates": {"last": last}, "choice_inputs": ["last", "bias"]}
        >>> design = sw.build_design(trials, inputs)
        >>> fits = sw.fit_pooled(sw.ChoiceGLMHMM(1), design, sw.Folds(design, 2))
        >>> sets = {"no history": {"without": "last"}}
        >>> sw.compare_covariate_sets(trials, inputs, sets, fits)["gain"].dims
        ('estimate', 'set', 'n_states')
    """
    if not sets:
        raise InputError("Name at least one covariate set.")
    own, recipe = Inputs.parse(inputs, "the covariates"), ChoiceGLMHMM.from_dataset(fits).recipe_
    declared = own.only_inputs(transitions=bool(fits.sizes["input"]))
    design = build_design(trials, declared, tau=recipe.tau if recipe else None)
    others = inputs_of_sets(own, sets).values()
    fitted = [fit_covariate_set(trials, other, fits, n_jobs=n_jobs) for other in others]
    return summarise(design, fits, fitted, list(sets))


def summarise(
    design: Design, pooled: xr.Dataset, set_fits: Sequence[xr.Dataset], names: Sequence[str]
) -> xr.Dataset:
    model, design, folds = pooled_model(pooled, design)
    own = {model.n_states: pooled["heldout"]}
    if model.n_states > 1:
        own = {1: one_state_scores(model, design, folds)} | own
    samples = Samples.from_subjects(pooled["session_subject"])
    size = samples.sums(pooled["n_responses"]) * math.log(2)
    gains = {}
    for name, fits in zip(names, set_fits, strict=True):
        for K, scores in own.items():
            gain = samples.sums(fits["one_state_heldout" if K == 1 else "heldout"] - scores)
            is_same = K == 1 and {*fits["covariate"].values} == {*pooled["covariate"].values}
            gains[f"{name}, with {in_words(K)}"] = ratio(gain, size * (not is_same))
    tests, shape = paired_tests("Covariate sets", gains), (len(names), len(own))
    estimates = np.transpose([(test.estimate, test.low, test.high) for test in tests])
    dims, bits = ("set", "n_states"), {"units": "bits a trial"}
    summary = xr.Dataset(
        {
            "gain": (("estimate", *dims), estimates.reshape(3, *shape), bits),
            "sample_gain": ((*dims, "sample"), np.reshape([*gains.values()], (*shape, -1)), bits),
            "p_corrected": (dims, np.reshape([test.corrected_p_value for test in tests], shape)),
            "change": ("set", [_change(pooled, fits) for fits in set_fits]),
        },
        {"estimate": ESTIMATES, "set": list(names), "n_states": list(own)},
        {
            "samples": samples.description,
            "sample": "subject" if samples.are_subjects else "session",
        },
    )
    if samples.are_subjects:
        summary = summary.assign_coords(sample=np.unique(pooled["session_subject"]))
    findings = [
        Finding(
            f"set_gain_{name}_K{K}",
            f"The held-out gain of the covariate set “{name}” over the study's own, with "
            f"{in_words(K)}, in bits a trial, with a 95% interval {samples.description}",
            *summary["gain"].sel(set=name, n_states=K).values.tolist(),
        )
        for name in names
        for K in own
        if summary["gain"].sel(set=name, n_states=K)[0].notnull()
    ]
    labelled = {f"Covariate set “{n}”": fits for n, fits in zip(names, set_fits, strict=True)}
    notes = [_NOTE]
    if summary["gain"][0].isnull().any():
        notes.append("One state has no transitions, so a set that changes only those has no score.")
    return as_summary(
        with_stages(summary, [Stage.of(label, fits) for label, fits in labelled.items()]),
        design.simulated,
        findings,
        notes + [f"{label}: {w}" for label, fits in labelled.items() for w in fit_warnings(fits)],
        answers=[Answer("Which covariates matter?", _answer(summary))],
        tests=[test for test in tests if np.isfinite(test.p_value)],
    )


def in_words(n_states: int) -> str:
    return "one state" if n_states == 1 else f"{n_states} states"


def _change(own: xr.Dataset, other: xr.Dataset) -> str:
    """The regressors by which the `other` fits differ, in words."""
    clauses = []
    for dim, part in (("covariate", "choices"), ("input", "transitions")):
        before, after = own[dim].values.tolist(), other[dim].values.tolist()
        for verb, these, those in (("gain", after, before), ("lose", before, after)):
            if changed := [name for name in these if name not in those]:
                clauses.append(f"{part} {verb} {', '.join(changed)}")
    if clauses or own.sizes["state"] > 1:
        return " and ".join(clauses) or "the same regressors"
    return "the same regressors, since one state has no transitions"


def _answer(summary: xr.Dataset) -> str:
    """The reported model's result, and then where one state's differs."""
    gain, p = summary["gain"].values, summary["p_corrected"].values
    kinds = np.select(
        [np.isnan(p), p >= LEVEL, gain[0] > 0],
        ["could not be tested", "makes no clear difference", "predicts better"],
        "predicts worse",
    )
    names, K = summary["set"].values, summary["n_states"].values[-1]
    clauses = [
        f"“{name}” ({summary['change'].values[n]}) {kinds[n, -1]}"
        + (f", with a gain of {with_interval(*gain[:, n, -1])}" if p[n, -1] < LEVEL else "")
        for n, name in enumerate(names)
    ]
    text = f"Against the study's own inputs, with {in_words(K)}: {'; '.join(clauses)}."
    if (p[:, -1] < LEVEL).any():
        text += (
            f" Gains are in bits a held-out trial, with 95% intervals {summary.attrs['samples']}."
        )
    differs = (kinds[:, 0] != kinds[:, -1]) & ~np.isnan(p[:, 0])
    if others := [f"“{names[n]}” {kinds[n, 0]}" for n in np.flatnonzero(differs)]:
        text += f" With one state, {'; '.join(others)}."
    return text
