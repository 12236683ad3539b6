"""Predicting each choice from the trials before it."""

import numpy as np

from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.emissions import ChoiceEmissions
from statewise.choice.inference.likelihood import inference
from statewise.choice.inference.parameters import Parameters
from statewise.support.arrays import Floats


def predict_choices(parameters: Parameters, data: ChoiceData) -> Floats:
    """(trial, choice): Σ_k p(state k | earlier trials) p(choice | state k)."""
    result = np.empty((len(data.y), parameters.weights.shape[1] + 1))
    emissions = ChoiceEmissions(parameters, for_gradient=False)
    for sweep in inference(parameters, data).sweeps():
        emissions.write_predictions(sweep, result[sweep.block.rows])
    return result


def choice_log_likelihoods(parameters: Parameters, data: ChoiceData) -> Floats:
    """(trial,): log p(choice | earlier trials), and 0 for no response.

    Earlier response times inform the state, but a trial's own time is not scored or used.
    """
    if not parameters.timing.size:
        return inference(parameters, data).log_evidence()
    made = np.nan_to_num(data.y).astype(int)[:, None]
    chance = np.take_along_axis(predict_choices(parameters, data), made, axis=1)[:, 0]
    return np.log(np.where(data.responded, chance, 1.0))
