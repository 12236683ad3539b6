"""Signal detection measures by state, with no trial's state inferred from its own choice.

The posterior puts a trial in the state that best explains its choice, so hits gather in one state
and misses in another, even where there are no states. Here a trial belongs to the state that was
likeliest before its choice, under a fit that never saw its session.
"""

import numpy as np
import xarray as xr
from scipy.special import ndtri

from statewise.choice.cohort.folds import Folds
from statewise.choice.covariates.design import Design
from statewise.choice.inference.likelihood import inference
from statewise.choice.model import ChoiceGLMHMM
from statewise.support.arrays import Floats, Ints
from statewise.support.tally import tally
from statewise.validation.intervals import ratio

MEASURES = {
    "hit_rate": "hit rate",
    "false_alarm_rate": "false-alarm rate",
    "d_prime": "d′",
    "criterion": "criterion",
}
FEWEST_TRIALS = 10  # with a signal, and as many without, for a sample to count in a state


def foretold_states(model: ChoiceGLMHMM, design: Design, folds: Folds, fits: xr.Dataset) -> Ints:
    """(trial,): the likeliest of `model`'s states given the earlier trials, by each fold's fit."""
    state, data = np.empty(len(design.data.y), np.int64), folds.cut(design).data
    for fold in folds.labels[1:]:
        held_out = folds.held_out(design, fold).data
        own = ChoiceGLMHMM.from_dataset(fits, fold=fold).align(model, held_out.X)
        predicted = inference(own.parameters_, held_out).states("predicted")
        state[data.rows_of(folds.test(fold))] = predicted.argmax(axis=1)
    return state


def count_responses(design: Design, sample: Ints, state: Ints, n_states: int) -> Floats:
    """(sample, state, signal, went): the free responses whose answer is known, by their labels."""
    go, y = design.recipe.choices.index(str(design.recipe.go)), design.data.y
    counted = (y < len(design.recipe.responses)) & ~np.isnan(design.answer)
    labels = tuple(label[counted] for label in (sample, state, design.answer == go, y == go))
    return tally(labels, (sample.max() + 1, n_states, 2, 2))


def detection_measures(counts: Floats) -> Floats:
    """(…, measure) from (…, signal, went) counts, or NaN where they are too few.

        d′ = z(H) − z(F), and the criterion is −(z(H) + z(F)) / 2

    For these two, one go and one no-go are added, to keep z finite. They are shared out between
    the trials with and without a signal by their numbers, so that never going gives d′ = 0.
    """
    trials, went = counts.sum(axis=-1), counts[..., 1]
    added = ratio(trials, trials.sum(axis=-1, keepdims=True))
    z, rates = ndtri(ratio(went + added, trials + 2 * added)), ratio(went, trials)
    measures = rates[..., 1], rates[..., 0], z[..., 1] - z[..., 0], -z.mean(axis=-1)
    enough = trials.min(axis=-1, keepdims=True) >= FEWEST_TRIALS
    return np.where(enough, np.stack(measures, axis=-1), np.nan)
