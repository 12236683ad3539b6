"""The fitting method with one part changed at a time, to see what each part does."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.fitting.em import TRACES, run_em
from statewise.spikes.fitting.ridge import constant_rates, fit_glm
from statewise.spikes.fitting.settings import Fitting
from statewise.spikes.fitting.starts import perturbed_start, staged_start
from statewise.spikes.model import SpikeGLMHMM
from statewise.support.parallel import seeded


def run_ablations(
    design: SpikeDesign,
    glm: SpikeGLMHMM,
    variants: Sequence[str],
    n_states: int,
    fitting: Fitting,
    seed: int = 0,
) -> xr.Dataset:
    """Each variant's final weights and trace. `glm` is the one-state fit to `design`.

    All use EM without momentum, and the same random draws. "reference" has the paper's start
    with our noise. "newton_large_noise" is one change away from both "newton" and "large_noise".
    """
    population, results = glm.training_population(design, glm), []
    plain = fitting.model_copy(update={"accelerate": False})
    unpenalised = np.zeros_like(glm.penalty_)
    own = slice(1, len(design.regressors))  # neither the intercept nor the drift
    for variant in variants:
        centre = glm.parameters_.weights
        if variant == "unpenalised_start":
            centre = fit_glm(population, unpenalised)
        # The authors give every weight the SD that we spread over all of them.
        factor = np.sqrt(len(design.regressors)) if variant.endswith("large_noise") else 1
        rng = seeded(seed, "ablation")
        given = centre, n_states, factor * fitting.start_noise, rng
        if variant == "staged_start":
            start = staged_start(population, *given)
        else:
            start = perturbed_start(population, *given)
        if variant == "random_start":
            weights = constant_rates(population, n_states)
            weights[..., own] = rng.normal(0, 0.01, weights[..., own].shape)
            start = start._replace(weights=weights)
        penalty, settings = glm.penalty_, plain
        if variant == "no_penalty":
            penalty, settings = unpenalised, plain.model_copy(update={"state_penalty": None})
        run = run_em(population, start, penalty, settings, newton=variant.startswith("newton"))
        # A constant regressor's weight is whatever the start left there, and has no effect.
        varies = np.broadcast_to(glm.sd_[:, None, 1:] > 0, run.parameters.weights[..., own].shape)
        result = {
            "weights": ("weight", run.parameters.weights[..., own][varies]),
            "trace": (("iteration", "quantity"), run.trace),
            "stop_reason": run.stop_reason,
        }
        coords = {"iteration": np.arange(len(run.trace)), "quantity": list(TRACES)}
        results.append(xr.Dataset(result, coords).expand_dims(variant=[variant]))
    return xr.concat(results, "variant", join="outer")
