"""The log-likelihood with its gradient and curvature, and each choice's share of it."""

from typing import Any, NamedTuple

import numpy as np

from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.emissions import ChoiceEmissions
from statewise.choice.inference.parameters import Parameters
from statewise.hmm.inference import Inference
from statewise.hmm.scores import add_gradient
from statewise.hmm.simd.layout import blocks
from statewise.hmm.simd.spaces import EXACT, SINGLE
from statewise.hmm.simd.workspace import Workspace
from statewise.hmm.sweep import run_forward
from statewise.support.arrays import Array, Floats
from statewise.support.jit import kernel

_STRETCHES_A_PARAMETER = 10  # enough samples of the score for a well-conditioned covariance


class Evaluation(NamedTuple):
    value: float
    gradient: Floats
    information: Floats | None = None  # approximates minus the Hessian, and is never indefinite


@kernel
def _centre(products: Floats, sums: Floats, n_samples: int) -> None:
    """Turn sums of products into n times the covariance."""
    for p in range(len(sums)):
        for q in range(len(sums)):
            products[p, q] -= sums[p] * sums[q] * (1 / (n_samples + 1))


class ScoreSums:
    """Adds up blocks' scores into a gradient and, if asked, their covariance.

    With a sparse (free, parameter) `projection`, both are for the free parameters.
    """

    def __init__(
        self, n_parameters: int, n_trials: int, information: bool, projection: Any = None
    ) -> None:
        self.gradient, self.projection = np.zeros(n_parameters), projection
        size = n_parameters if projection is None else projection.shape[0]
        self.products = np.zeros((size, size)) if information else None
        self.n_samples = 0
        self.stretch = 256
        if information:
            self.stretch = min(max(n_trials // (_STRETCHES_A_PARAMETER * n_parameters), 4), 256)

    def add(self, scores: Array) -> None:
        add_gradient(scores, self.gradient)
        if self.products is not None:
            samples = scores.transpose(1, 0, 2).astype(np.float64, order="C")
            samples = self._projected(samples.reshape(len(self.gradient), -1))
            self.products += samples @ samples.T
            self.n_samples += samples.shape[1]

    def _projected(self, values: Floats) -> Floats:
        return values if self.projection is None else np.asarray(self.projection @ values)

    def result(self, value: float) -> Evaluation:
        gradient = self._projected(self.gradient)
        if self.products is not None:
            _centre(self.products, gradient, self.n_samples)
        return Evaluation(value, gradient, self.products)


class Likelihood:
    """Data laid out once for many passes. Threads may share it."""

    def __init__(self, data: ChoiceData) -> None:
        self.n_trials = len(data.y)
        self.blocks = list(blocks(data.lengths, data.columns()))

    def __call__(
        self,
        parameters: Parameters,
        *,
        rough: bool = False,
        information: bool = False,
        projection: Any = None,
    ) -> Evaluation:
        """`rough` allows single precision. `projection` is as for `ScoreSums`."""
        chain, emissions = parameters.chain(), ChoiceEmissions(parameters, for_gradient=True)
        size, spaces = parameters.size, (SINGLE, *EXACT) if rough else EXACT
        value, sums = 0.0, ScoreSums(size, self.n_trials, information, projection)
        with Workspace.borrow() as workspace:
            for block in self.blocks:
                sweep = run_forward(chain, emissions, block, workspace, spaces)
                value += sweep.log_likelihood()
                scores = sweep.scores(size, sums.stretch)
                emissions.add_scores(sweep, sums.stretch, scores)
                sums.add(scores)
        return sums.result(value)


def inference(parameters: Parameters, data: ChoiceData) -> Inference:
    emissions = ChoiceEmissions(parameters, for_gradient=False)
    return Inference(parameters.chain(), emissions, data.lengths, data.columns())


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
