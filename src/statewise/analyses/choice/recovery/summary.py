"""Synthetic recovery: would the study's procedure find its own fits, if they were the truth?"""

import json
import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import xarray as xr

from statewise.analyses.choice.answers import answer, folds_of, pooled_model, replay_note
from statewise.choice.cohort.pooled_fits import fit_pooled
from statewise.choice.cohort.scores import gain_finding, heldout_bits, score_grid
from statewise.choice.cohort.stored_warnings import fit_warnings
from statewise.choice.cohort.subject_fits import cross_validate_subjects
from statewise.choice.covariates.design import Design
from statewise.choice.fitting.starts import blank, extended
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.likelihood import inference
from statewise.choice.inference.parameters import Parameters
from statewise.choice.simulation import simulate
from statewise.choice.states.matching import match_by_choices
from statewise.choice.storage import model_from
from statewise.support.arrays import Floats, Ints
from statewise.support.parallel import seeded
from statewise.validation.convergence import Stage, stages_in, with_stages
from statewise.validation.findings import Finding

_TRUTHS = {"driven": "input-driven", "fixed": "fixed"}


def simulate_subjects(
    truths: Mapping[str, Parameters], design: Design, seed: int
) -> tuple[Design, Ints]:
    """Each subject's sessions in closed loop under its own parameters, and their states."""
    data = design.data
    X, y, U, outcome = (np.empty_like(a) for a in (data.X, data.y, data.U, design.outcome))
    states = np.empty(len(y), np.int64)
    for subject, truth in truths.items():
        sessions = design.sessions_of(subject)
        like = blank(data, truth.n_states, len(design.recipe.choices))
        rng = seeded(seed, "recovery", subject, truth.transition_weights.size)
        run = simulate(extended(truth, like), design.subset(sessions), rng)
        assert run.design is not None
        rows, made = data.rows_of(sessions), run.design.data
        X[rows], y[rows], U[rows] = made.X, made.y, made.U
        outcome[rows], states[rows] = run.design.outcome, run.states
    synthetic = ChoiceData(X, y, U, data.lengths, data.Z)
    return replace(design, data=synthetic, outcome=outcome, simulated=True), states


def fit_synthetic(
    design: Design,
    pooled_fits: xr.Dataset,
    subject_fits: xr.Dataset,
    *,
    n_starts: int = 5,
    n_jobs: int = 1,
) -> xr.Dataset:
    """Simulate each subject from its fit, and repeat the study's fits on the result.

    The pooled fits start afresh and each subject's start around them, with `n_starts`; the truth
    is used only to label their states afterwards. Fixed transitions are fitted, and input-driven
    ones too if `design` has inputs, whichever of the two made the data.

    Returns:
        `heldout` (level, model, session) in nats. For the model that made the data: `weights` and
        `transition_weights` (source, subject, state, …), true and fitted, the same for the
        `pooled_` fit, and `confusion` (source, true_state, state) in trials.
    """
    folds, (real, _, _) = folds_of(subject_fits, design), pooled_model(pooled_fits, design)
    truths = {s: model_from(subject_fits, subject=s).parameters_ for s in design.subjects}
    kind = "driven" if real.n_states > 1 and real.inputs_ else "fixed"
    task = design if real.n_states > 1 else design.without_inputs()
    synthetic, states = simulate_subjects(truths, task, real.seed)
    designs = {"fixed": synthetic.without_inputs()}
    if synthetic.data.U.size:
        designs["driven"] = synthetic

    fits: dict[tuple[str, str], xr.Dataset] = {}
    model, partial = real.unfitted(n_jobs=n_jobs), subject_fits.attrs["pooling"] == "partial"
    for name, given in designs.items():
        fits["pooled", name] = fit_pooled(model, given, folds, fits.get(("pooled", "fixed")))
        fits["subject", name] = cross_validate_subjects(
            model.unfitted(n_starts=n_starts),
            given,
            folds,
            fits["pooled", name],
            partial_pooling=partial,
            judge=False,
        )
    scores = score_grid(fits, {"level": ["pooled", "subject"], "model": list(designs)})
    found = {s: model_from(fits["subject", kind], subject=s).parameters_ for s in truths}
    pooled = real.parameters_, model_from(fits["pooled", kind]).parameters_
    comparison = _compare(truths, found, pooled, designs[kind], states)
    stages = (
        Stage.of(f"Recovery: {_TRUTHS[name]}, on the {_TRUTHS[kind]} set", one)
        for (_, name), one in fits.items()
    )
    return (
        with_stages(scores.drop_vars("log_likelihood"), stages)
        .merge(comparison.assign_coords(state=real.state_names_, true_state=real.state_names_))
        .assign_attrs(
            truth=kind,
            notes=json.dumps([replay_note(synthetic), *_warned(fits)]),
        )
    )


def _warned(fits: Mapping[tuple[str, str], xr.Dataset]) -> list[str]:
    return [f"On synthetic data: {w}" for one in fits.values() for w in fit_warnings(one)]


def _compare(
    truths: Mapping[str, Parameters],
    found: Mapping[str, Parameters],
    pooled: tuple[Parameters, Parameters],
    design: Design,
    states: Ints,
) -> xr.Dataset:
    def matched(true: Parameters, fitted: Parameters, X: Floats) -> list[Parameters]:
        order = match_by_choices(fitted.weights, true.weights, X)
        return [true.centred(), fitted.reordered(order).centred()]

    K, pairs = pooled[0].n_states, []
    confusion = np.zeros((2, K, K), np.int64)
    for subject, truth in truths.items():
        sessions = design.sessions_of(subject)
        data, true_states = design.data.subset(sessions), states[design.data.rows_of(sessions)]
        pairs.append(matched(truth, found[subject], data.X))
        for counts, parameters in zip(confusion, pairs[-1], strict=True):
            decoded = inference(parameters, data).states("smoothed").argmax(axis=1)
            counts += np.bincount(true_states * K + decoded, minlength=K * K).reshape(K, K)

    cohort = matched(*pooled, design.data.X)
    summary = xr.Dataset(
        {"confusion": (("source", "true_state", "state"), confusion)},
        {
            "source": ["true", "fitted"],
            "subject": list(truths),
            "choice": design.recipe.choices[1:],
            "covariate": design.recipe.names("X"),
            "input": np.array(design.recipe.names("U"), str),
        },
    )
    for name, dims, matrix in (
        ("weights", ("state", "choice", "covariate"), design.data.X),
        ("transition_weights", ("origin", "state", "input"), design.data.U),
    ):
        own = np.array([[getattr(one, name) for one in pair] for pair in pairs]).swapaxes(0, 1)
        summary[name] = ("source", "subject", *dims), own
        summary[f"pooled_{name}"] = ("source", *dims), [getattr(one, name) for one in cohort]
        varies = np.ptp(matrix, axis=0) > 0
        summary[f"{name}_scale"] = dims[-1], np.where(varies, matrix.std(axis=0), abs(matrix[0]))
    return summary.squeeze("origin")


def summarise_recovery(*synthetic_fits: xr.Dataset) -> xr.Dataset:
    """The findings of `fit_synthetic`'s results, for either kind of transitions or for both.

    Parameters and states are compared on the input-driven set, if there is one. The `deviation`
    of a subject's weights is from the pooled fit to the same data, times the covariate's spread:
    raw weights would correlate highly even if the subjects were never fitted.
    """
    sets = {one.attrs["truth"]: one for one in synthetic_fits}
    main = sets.get("driven", synthetic_fits[0])
    stages = (stage for one in sets.values() for stage in stages_in(one))
    summary = with_stages(main.drop_dims("session").drop_attrs(), stages)
    notes = list(dict.fromkeys(n for one in sets.values() for n in json.loads(one.attrs["notes"])))
    findings = []

    if "driven" in main["model"]:
        scores = xr.concat([one["heldout"] for one in sets.values()], "truth")
        scores = scores.assign_coords(truth=list(sets))
        gains = scores.sel(model="driven", drop=True) - scores.sel(model="fixed", drop=True)
        # Subjects differ, so a pooled model is wrong for both sets, and inputs can help it in
        # either. Only the subjects' own fits have nothing to gain from the fixed set.
        levels = {"subject": ("", "subjects' own fits"), "pooled": ("pooled_", "pooled fits")}
        findings += [
            gain_finding(
                f"synthetic_{prefix}gain_{truth}",
                f"On data simulated with {_TRUTHS[truth]} transitions, the held-out gain of "
                f"input-driven over fixed transitions in the {fits}",
                gains.sel(truth=truth, level=level),
                sets[truth],
            )
            for level, (prefix, fits) in levels.items()
            for truth in sets
        ]
        intervals = np.reshape([finding[2:] for finding in findings], (2, len(sets), 3))
        summary["gain"] = xr.DataArray(
            intervals, {"level": list(levels), "truth": list(sets), "end": ["value", "low", "high"]}
        )
        by_subject = [heldout_bits(one, "session_subject") for one in sets.values()]
        stacked = xr.concat(by_subject, "truth").assign_coords(truth=list(sets))
        summary["bits"] = stacked.rename(session_subject="subject")
    else:
        notes.append("The model has no input-driven transitions, so no gain is measured.")

    for part, name in (("choice", "weights"), ("transition", "transition_weights")):
        if main[name].size and main.sizes["subject"] > 1:
            deviation = (main[name] - main[f"pooled_{name}"]) * main[f"{name}_scale"]
            summary[f"{name}_deviation"] = deviation
            true, fitted = deviation.values.reshape(2, -1)
            varied = true.std() > 0 and fitted.std() > 0
            findings.append(
                Finding(
                    f"recovery_{part}_weights",
                    f"The correlation of true and recovered deviations of the subjects' {part} "
                    "weights from the pooled fit, each scaled by its covariate's spread",
                    float(np.corrcoef(true, fitted)[0, 1]) if varied else math.nan,
                )
            )
    if main.sizes["subject"] == 1:
        notes.append("One subject has no deviation from the pooled fit, so none is compared.")

    if main.sizes["state"] > 1:
        for source, suffix in (("fitted", ""), ("true", "_ceiling")):
            counts = main["confusion"].sel(source=source).values
            meaning = f"The share of simulated trials whose state the {source} parameters find"
            accuracy = float(np.trace(counts) / counts.sum())
            findings.append(Finding(f"recovery_state_accuracy{suffix}", meaning, accuracy))
    else:
        notes.append("The model has one state, so there are no states to recover.")
    return answer(summary, True, findings, notes).assign_attrs(synthetic=1)
