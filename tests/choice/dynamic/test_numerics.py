"""The sweeps against dense algebra, and the likelihood against the static model's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from statewise.choice.dynamic.likelihood import Daily, Pass
from statewise.choice.dynamic.walk import Calendar, PathGaussian, Walk
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.likelihood import Likelihood
from statewise.choice.inference.parameters import from_arrays


def test_the_sweeps_equal_a_dense_inverse():
    rng, calendar = np.random.default_rng(0), Calendar.of(np.array(list("babcbba")))
    assert calendar.number.tolist() == [0, 0, 1, 0, 2, 3, 1]
    walk = Walk(calendar, np.array([0.3, 0.01]), np.array([1.0, 0.5]))
    roots, pull = rng.normal(size=(7, 2, 2)), rng.normal(size=(7, 2))
    curvature = roots @ roots.transpose(0, 2, 1)
    curvature[2] = 0  # a held-out session
    units = np.eye(14).reshape(14, 7, 2)
    precision = [np.einsum("spq,sq->sp", curvature, u) - walk.log_density(u)[1] for u in units]
    covariance = np.linalg.inv(np.reshape(precision, (14, 14)))
    steps = np.array([walk.steps_of(unit).ravel() for unit in units])

    gaussian = PathGaussian(walk, curvature)
    variance, settled = gaussian.variances()
    assert_allclose(gaussian.solve(pull).ravel(), covariance @ pull.ravel())
    assert_allclose(variance.ravel(), np.diag(covariance))
    of_steps = np.diag(steps.T @ covariance @ steps).reshape(-1, 2)
    assert_allclose(settled, 1 - of_steps / walk.step**2, atol=1e-8)


@pytest.mark.parametrize("origins", [(), (2,)], ids=["shared", "pairwise"])
def test_each_session_has_the_static_likelihood_at_its_own_values(origins):
    rng = np.random.default_rng(1)
    y = rng.choice([0, 1, 2, np.nan], 150)
    data = ChoiceData.checked(rng.normal(size=(150, 3)), y, rng.normal(size=(150, 2)), [90, 1, 59])
    at = from_arrays(np.zeros((2, 2, 3)), 2 * np.eye(2), rng.normal(size=(*origins, 2, 2)))
    daily = Daily(rng.normal(size=(3, 2, 2, 3)), rng.normal(size=(3, 2)))
    models = [at._replace(weights=W, baseline=at.baseline + a) for W, a in zip(*daily, strict=True)]
    each = [Likelihood(data.subset(np.array([n])))(own) for n, own in enumerate(models)]
    slopes = [at.unflatten(one.gradient) for one in each]

    found = Pass.over(data, at, daily)
    assert_allclose(found.chain.value, sum(one.value for one in each))
    assert_allclose(found.chain.gradient, sum(one.gradient for one in each)[: -at.weights.size])
    own = [np.append(slope.weights, slope.baseline.sum(axis=0)) for slope in slopes]
    assert_allclose(found.gradient(), own, atol=1e-9)
