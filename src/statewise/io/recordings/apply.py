"""A fitted spike model's states in another recording of the same neurons."""

import copy
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from statewise.data.cells import fold
from statewise.errors import InputError
from statewise.io.recordings.export import state_tables
from statewise.spikes.design.observed_bins import UNKNOWN_HISTORY
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.model import SpikeGLMHMM
from statewise.support.arrays import Floats
from statewise.support.parallel import seeded

log = logging.getLogger("statewise")

# The keys of `spikes.source` that are true of one session only.
OF_ONE_SESSION = ("trials", "events", "positions", "signals", "session_name")
_VOUCH = "If they are the same neurons, add --same-neurons (in Python, same_neurons=True)."
_SHUFFLES = 99  # so that unrelated neurons pass one time in 100
_FEW_SPIKES = 5  # added to both counts, so that a short recording's noise is no change of rate


def apply_to_spikes(
    model: SpikeGLMHMM,
    design: SpikeDesign,
    inherited: Sequence[str],
    same_neurons: bool,
    state_names: Mapping[str, str],
) -> tuple[Any, Any]:
    """The tables of `state_tables`. `inherited` keys of the source are the fitted session's."""
    _require_the_models_columns(model, design)
    counts = design.totals()[model.positions_in(design)]
    expected = model.mean_count_ * design.scored.sum()
    log.info("\n".join([repr(design).strip("<>"), *design.notes]))
    if np.allclose(counts, expected, rtol=1e-6, atol=0):  # the very spikes that were fitted
        return state_tables(design, model, state_names)
    if inherited:
        raise InputError(
            f"`spikes.source.{inherited[0]}` is that of the session that the model was fitted to, "
            f"and this is another. Give this one's, as in `--set {inherited[0]}=...`."
        )
    model = _without_drift(model)
    if not same_neurons:
        _refuse_other_neurons(model, design, counts, expected)
        log.warning(
            "Neurons are matched by name. The states hold only if each name is the same cell as "
            "in the fit, as when the sessions were sorted together."
        )
    return state_tables(design, model, state_names)


def _require_the_models_columns(model: SpikeGLMHMM, design: SpikeDesign) -> None:
    present = set(design.neurons)
    if lost := [name for name in model.neurons_ if name not in present]:
        raise InputError(
            f"The recording lacks {len(lost)} of the model's {len(model.neurons_)} neurons, such "
            f"as {lost[0]!r}. A spike model holds only for the neurons that it was fitted to."
        )
    if odd := sorted(set(design.regressors) ^ set(model.regressors_)):
        owner = "the model" if odd[0] in model.regressors_ else "this recording"
        if all(name.startswith(UNKNOWN_HISTORY) for name in odd):
            raise InputError(
                f"Only {owner} has no spikes between its trials, so that the history before each "
                "is unknown. To read the recording as the fitted one was read, add "
                f"`--set only_in_trials={str(odd[0] in model.regressors_).lower()}`."
            )
        raise InputError(
            f"Only {owner} has the regressor {odd[0]!r}. The recording needs the events, the "
            "values and the signals of the one that was fitted."
        )


def _refuse_other_neurons(
    model: SpikeGLMHMM, design: SpikeDesign, counts: Floats, expected: Floats
) -> None:
    """Sorters number the units of every session from 0, so that equal names prove little."""
    if model.subject_ and design.subject and fold(model.subject_) != fold(design.subject):
        raise InputError(
            f"The model's neurons are those of {model.subject_!r}, and the recording is of "
            f"{design.subject!r}. {_VOUCH}"
        )
    changed = np.abs(np.log2((counts + _FEW_SPIKES) / (expected + _FEW_SPIKES))) > 1
    if changed.mean() > 1 / 4:
        raise InputError(
            f"These seem to be other neurons under the same names: {changed.sum()} of "
            f"{len(changed)} fire at under half or over twice their rate in the fit. {_VOUCH}"
        )
    if not _names_matter(model, design):
        raise InputError(
            "These seem to be other neurons under the same names: the model predicts their spikes "
            f"no better than it does with the names shuffled. {_VOUCH}"
        )


def _names_matter(model: SpikeGLMHMM, design: SpikeDesign) -> bool:
    """A permutation test: whether the neurons fit their own weights better than one another's."""
    own, places = model.log_likelihood(design), model.positions_in(design)
    names, rng = np.array(design.neurons, object), seeded(0, "neurons' names")
    for _ in range(_SHUFFLES):
        names[places] = rng.permutation(model.neurons_).tolist()
        shuffled = replace(design, neurons=tuple(names))
        if shuffled.neurons != design.neurons and model.log_likelihood(shuffled) >= own:
            return False
    return True


def _without_drift(model: SpikeGLMHMM) -> SpikeGLMHMM:
    """With each neuron's drift held at its mean, since it followed the fitted session's clock."""
    if not len(knots := model.drift_knots_):
        return model
    still, mean = copy.copy(model), model.drift_at(np.linspace(knots[0], knots[-1], 200)).mean(0)
    still.drift_weights_ = np.tile(mean[:, None], model.drift_weights_.shape[1])  # they sum to 1
    return still
