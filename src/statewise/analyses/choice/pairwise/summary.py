"""Does an input's pull towards a state depend on the state that is being left?"""

import numpy as np
import xarray as xr

from statewise.analyses.choice.stored_fits import pooled_model, subject_gains
from statewise.analyses.parts import as_summary
from statewise.choice.cohort.pooled_fits import fit_pooled
from statewise.choice.cohort.scores import gain_finding, gain_test
from statewise.choice.covariates.design import Design
from statewise.choice.inference.parameters import Parameters
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.states.matching import GOOD_RESEMBLANCE, resemblance
from statewise.choice.storage import fit_warnings
from statewise.support.arrays import Floats
from statewise.validation.convergence import Stage, with_stages
from statewise.validation.intervals import critical_value


def summarise(design: Design, pooled: xr.Dataset, n_jobs: int) -> xr.Dataset:
    return compare_pairwise(design, pooled, n_jobs=n_jobs)


def compare_pairwise(design: Design, fits: xr.Dataset, *, n_jobs: int = 1) -> xr.Dataset:
    """Give each pair of states its own transition weights, and compare on held-out sessions.

    One origin's weights V[i, ·] are defined only up to a shift, so the data identify a move
    against staying, V[i, j] − V[i, i].

    Args:
        design: The design that was fitted.
        fits: `fit_pooled`'s result with shared weights; each fold starts from its own.
        n_jobs: The number of threads.

    Returns:
        `pairwise_weights` (origin, state, input), that contrast plus the shared model's V[i]: if
        only the destination matters, it equals `shared_weights` V[j] for every origin. `error` is
        the contrast's standard error, and `margin` is half of its 95% interval. `subject_gain`
        (subject,) is in bits a held-out trial.

    Example:
        >>> import statewise as sw
        >>> from statewise.choice.example_mice import example_design
        >>> design = example_design()
        >>> fits = sw.fit_pooled(sw.ChoiceGLMHMM(2, n_starts=2), design, sw.Folds(design, 2))
        >>> sw.compare_pairwise(design, fits)["pairwise_weights"].dims
        ('origin', 'state', 'input')
    """
    shared, design, folds = pooled_model(fits, design)
    if shared.n_states == 1 or not shared.inputs_:
        note = "The model has no input-driven transitions, so there are no pairs to compare."
        return as_summary(xr.Dataset(), design.simulated, notes=[note])
    freed = shared.unfitted_copy(pairwise=True, n_starts=1, n_jobs=n_jobs)
    paired = fit_pooled(freed, design, folds, fits)
    model = ChoiceGLMHMM.from_dataset(paired).align(shared, design.data.X)
    gain = paired["heldout"] - fits["heldout"]
    V = shared.parameters_.centred().transition_weights[0]
    uncertainty, moves = model.uncertainty(design), _against_staying(model.parameters_)
    errors = uncertainty.error(_against_staying)
    dims = ("origin", "state", "input")
    summary = xr.Dataset(
        {
            "shared_weights": (dims[1:], V),
            "pairwise_weights": (dims, moves + V[:, None]),
            "error": (dims, errors),
            "margin": (dims, errors * critical_value(uncertainty.n_samples)),
            "heldout": paired["heldout"],
            "subject_gain": subject_gains(gain, fits),
        },
        {"origin": shared.state_names_, "state": shared.state_names_, "input": shared.inputs_},
    )
    notes = []
    if np.isnan(errors).any():
        notes.append("The fit is not at a maximum, so it has no errors.")
    alike = resemblance(model.parameters_.weights, shared.parameters_.weights, design.data.X)
    if alike.min() < GOOD_RESEMBLANCE:
        notes.append("The pairwise fit found other states, so its weights are hard to compare.")
    meaning = "The held-out gain of transition weights for each pair of states over shared ones"
    found = gain_finding("pairwise_gain", meaning, gain, fits)
    return as_summary(
        with_stages(summary, [Stage.of("With pairwise transition weights", paired)]),
        design.simulated,
        [found],
        notes,
        [f"With pairwise weights: {warning}" for warning in fit_warnings(paired)],
        tests=[gain_test("Pairwise against shared transition weights", found, fits)],
    )


def _against_staying(parameters: Parameters) -> Floats:
    """Centring over destinations would spread a rare move's error over all from its origin."""
    V = parameters.transition_weights
    return np.asarray(V - np.einsum("iim->im", V)[:, None])
