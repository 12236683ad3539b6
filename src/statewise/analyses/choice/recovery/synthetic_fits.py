"""Simulate each subject from its fit, and fit the result as the study fitted the real data."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import xarray as xr

from statewise.analyses.choice.stored_fits import folds_of, pooled_model, replay_note
from statewise.analyses.parts import as_summary
from statewise.choice.cohort.pooled_fits import fit_pooled
from statewise.choice.cohort.scores import score_grid
from statewise.choice.cohort.subject_fits import cross_validate_subjects
from statewise.choice.covariates.design import Design
from statewise.choice.fitting.starts import blank, extended
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.likelihood import inference
from statewise.choice.inference.parameters import Parameters
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.simulation import simulate
from statewise.choice.states.matching import match_by_choices
from statewise.choice.storage import fit_warnings
from statewise.support.arrays import Floats, Ints
from statewise.support.parallel import seeded
from statewise.validation.convergence import Stage, with_stages

TRUTHS = {"driven": "input-driven", "fixed": "fixed"}


def simulate_subjects(
    truths: Mapping[str, Parameters], design: Design, seed: int
) -> tuple[Design, Ints]:
    """Each subject's sessions in closed loop under its own parameters, and their states."""
    data = design.data
    X, y, U, outcome = (np.empty_like(a) for a in (data.X, data.y, data.U, design.outcome))
    states = np.empty(len(y), np.int64)
    for subject, truth in truths.items():
        sessions = design.sessions_of(subject)
        layout = blank(data, truth.n_states, len(design.recipe.choices))
        rng = seeded(seed, "recovery", subject, truth.transition_weights.size)
        run = simulate(extended(truth, layout), design.subset(sessions), rng)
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

    The pooled fits start afresh and each subject's start around them; the truth is
    used only to label their states afterwards. Fixed transitions are fitted, and input-driven
    ones too if `design` has inputs, whichever of the two made the data.

    Args:
        design: The design that was fitted. The simulation replays its task.
        pooled_fits: `fit_pooled`'s result.
        subject_fits: `cross_validate_subjects`'s result, which is taken as the truth.
        n_starts: Starts for each fit to one simulated subject.
        n_jobs: The number of threads.

    Returns:
        `heldout` (level, model, session) in nats. For the model that made the data: `weights` and
        `transition_weights` (source, subject, state, …), true and fitted, the same for the
        `pooled_` fit, and `confusion` (source, true_state, state) in trials.

    Example:
        >>> import statewise as sw
        >>> from statewise.choice.example_mice import example_design
        >>> design = example_design()
        >>> model, folds = sw.ChoiceGLMHMM(1), sw.Folds(design, 2)
        >>> pooled = sw.fit_pooled(model, design, folds)
        >>> own = sw.cross_validate_subjects(model, design, folds, pooled, partial_pooling=False)
        >>> sw.fit_synthetic(design, pooled, own)["weights"].dims
        ('source', 'subject', 'state', 'choice', 'covariate')
    """
    folds, real = folds_of(subject_fits, design), pooled_model(pooled_fits, design)[0]
    truths = {s: _truth(subject_fits, subject=s) for s in design.subjects}
    kind = "driven" if real.n_states > 1 and real.inputs_ else "fixed"
    task = design if real.n_states > 1 else design.without_inputs()
    synthetic, states = simulate_subjects(truths, task, real.seed)
    designs = {"fixed": synthetic.without_inputs()}
    if synthetic.data.U.size:
        designs["driven"] = synthetic

    fits: dict[tuple[str, str], xr.Dataset] = {}
    model, partial = real.unfitted_copy(n_jobs=n_jobs), subject_fits.attrs["pooling"] == "partial"
    for name, given in designs.items():
        fits["pooled", name] = fit_pooled(model, given, folds, fits.get(("pooled", "fixed")))
        fits["subject", name] = cross_validate_subjects(
            model.unfitted_copy(n_starts=n_starts),
            given,
            folds,
            fits["pooled", name],
            partial_pooling=partial,
            judge=False,
        )
    scores = score_grid(fits, {"level": ["pooled", "subject"], "model": list(designs)})
    found = {
        s: ChoiceGLMHMM.from_dataset(fits["subject", kind], subject=s).parameters_ for s in truths
    }
    pooled = _truth(pooled_fits), ChoiceGLMHMM.from_dataset(fits["pooled", kind]).parameters_
    comparison = _compare(truths, found, pooled, designs[kind], states)
    stages = (
        Stage.of(f"Recovery: {TRUTHS[name]}, on the {TRUTHS[kind]} set", one)
        for (_, name), one in fits.items()
    )
    comparison = comparison.assign_coords(state=real.state_names_, true_state=real.state_names_)
    notes = [replay_note(synthetic)]
    notes += [f"On synthetic data: {text}" for one in fits.values() for text in fit_warnings(one)]
    refitted = with_stages(scores.drop_vars("log_likelihood"), stages).merge(comparison)
    return as_summary(refitted, simulated=True, notes=notes).assign_attrs(truth=kind)


def _truth(fits: xr.Dataset, **labels: str) -> Parameters:
    """One state has no transitions, so it has no use for inputs even if its design has some."""
    fitted = ChoiceGLMHMM.from_dataset(fits, **labels).parameters_
    if fitted.n_states > 1:
        return fitted
    return fitted._replace(transition_weights=fitted.transition_weights[..., :0])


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
