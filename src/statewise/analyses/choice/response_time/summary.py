"""Do earlier response times say anything about the state that the choices do not?"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from statewise.analyses.choice.stored_fits import folds_of, subject_gains
from statewise.analyses.parts import as_summary
from statewise.choice.cohort.pooled_fits import fit_pooled
from statewise.choice.cohort.scores import gain_finding, gain_test
from statewise.choice.covariates.build import build_design
from statewise.choice.covariates.settings import Inputs
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.likelihood import inference
from statewise.choice.inference.parameters import MIN_SPREAD, Parameters
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.storage import fit_warnings, parameter_variables
from statewise.data.trials import Trials
from statewise.validation.convergence import Stage, with_stages

_N_BINS = 60


def summarise(
    trials: Trials, pooled: xr.Dataset, inputs: Mapping[str, Any], n_jobs: int
) -> xr.Dataset:
    return compare_response_time(trials, inputs, pooled, n_jobs=n_jobs)


def compare_response_time(
    trials: Trials, inputs: Inputs | Mapping[str, Any], fits: xr.Dataset, *, n_jobs: int = 1
) -> xr.Dataset:
    """Add a log-normal response time to each state, and compare on the held-out choices alone.

    A choice is predicted from earlier trials, with their times, and never from its own time.

    Args:
        trials: The trials that were fitted, with their `response_time`.
        inputs: The declared covariates, with any `response_time_inputs`.
        fits: `fit_pooled`'s result for the model of choices alone.
        n_jobs: The number of threads.

    Returns:
        `subject_gain` in bits a trial; the fit to all sessions; and each state's
        `observed_density` and `model_density` of log₁₀ seconds, as shares of all timed trials.

    Example:
        >>> import statewise as sw
        >>> from statewise.choice.example_mice import simulate_cohort
        >>> from statewise.choice.example_settings import CohortSettings
        >>> trials = simulate_cohort(CohortSettings(subjects=2, sessions=3, trials=200))
        >>> stimulus = {"difference": ["contrastRight", "contrastLeft"], "missing": 0}
        >>> inputs = {"covariates": {"stimulus": stimulus}, "choice_inputs": ["stimulus", "bias"]}
        >>> design = sw.build_design(trials, inputs)
        >>> fits = sw.fit_pooled(sw.ChoiceGLMHMM(2, n_starts=2), design, sw.Folds(design, 2))
        >>> sw.compare_response_time(trials, inputs, fits)["subject_gain"].shape
        (2,)
    """
    plain = ChoiceGLMHMM.from_dataset(fits)
    if trials.response_time is None or not (trials.response_time[trials.choice >= 0] > 0).any():
        note = "The data have no positive response times: see `choice.table.response_time`."
        return as_summary(xr.Dataset(), trials.simulated, notes=[note])
    declared = Inputs.parse(inputs, "the covariates").only_inputs(transitions=bool(plain.inputs_))
    tau = plain.recipe_.tau if plain.recipe_ else None
    design = build_design(trials, declared, tau=tau, response_time=True)
    timed = fit_pooled(plain.unfitted_copy(n_jobs=n_jobs), design, folds_of(fits, design), fits)
    model, data = ChoiceGLMHMM.from_dataset(timed), design.data
    gain = timed["heldout"] - fits["heldout"]

    summary = xr.Dataset(
        parameter_variables(model.parameters_),
        {dim: timed[dim] for dim in ("choice", "covariate", "input", "time_covariate")},
    ).assign_coords(state=model.state_names_)
    summary = summary.merge(_densities(model.parameters_, data)).assign(
        heldout=timed["heldout"],
        subject_gain=subject_gains(gain, fits),
        occupancy=("state", model.occupancy_),
        response_time_spread=("state", model.response_time_spread_),
    )
    meaning = "The held-out gain on choices from modelling the response times of earlier trials"
    found, notes = gain_finding("response_time_gain", meaning, gain, fits), []
    if n_untimed := int((data.responded & ~data.timed).sum()):
        notes.append(
            f"{n_untimed:,} of {data.responded.sum():,} responses have a missing or non-positive "
            "time. Their choices still count."
        )
    if model.n_states == 1:
        notes.append("With one state, earlier times cannot change the prediction of a choice.")
    return as_summary(
        with_stages(summary, [Stage.of("With response times", timed)]),
        trials.simulated,
        [found],
        notes,
        [f"With response times: {warning}" for warning in fit_warnings(timed)],
        tests=[gain_test("With response times against without", found, fits)],
    )


def _densities(parameters: Parameters, data: ChoiceData) -> xr.Dataset:
    """The times weighted by each state's posterior, and what its regression makes of them."""
    assert data.response_time is not None
    logs, Z = np.log10(data.response_time[data.timed]), data.Z[data.timed]
    posterior = inference(parameters, data).states("smoothed")[data.timed] / len(logs)
    edges = np.histogram_bin_edges(logs, _N_BINS, tuple(np.quantile(logs, [0.001, 0.999])))
    centres, every = (edges[1:] + edges[:-1]) / 2, max(1, len(logs) // 5_000)
    observed, predicted = [], []
    for weights, timing in zip(posterior.T, parameters.timing[:, 0], strict=True):
        observed.append(np.histogram(logs, edges, weights=weights)[0] / np.diff(edges))
        spread = (MIN_SPREAD + np.exp(timing[-1])) / np.log(10)
        z = (centres[:, None] - Z[::every] @ timing[:-1] / np.log(10)) / spread
        sample = weights[::every] * weights.sum() / max(weights[::every].sum(), 1e-300)
        predicted.append(np.exp(-(z**2) / 2) @ sample / (spread * np.sqrt(2 * np.pi)))
    dims = ("state", "seconds")
    return xr.Dataset(
        {"observed_density": (dims, observed), "model_density": (dims, predicted)},
        {"seconds": 10**centres},
    )
