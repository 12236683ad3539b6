import numpy as np
import pytest
from numba import njit
from numpy.testing import assert_allclose

from statewise.hmm.simd.lanes import exp, load, log, store
from statewise.hmm.simd.spaces import DOUBLE, SINGLE


@njit
def exp_and_back(x, exps, logs):
    for row in range(len(x)):
        store(exps, row, exp(load(x, row)))
        store(logs, row, log(load(exps, row)))


@pytest.mark.parametrize(("space", "limit"), [(DOUBLE, 700), (SINGLE, 85)])
def test_exp_and_log_are_good_to_rounding(space, limit):
    x = np.linspace(-limit, limit, 500 * space.width, dtype=space.dtype).reshape(500, -1)
    x[0, :4] = -np.inf, -1e30, 1e30, np.nan
    exps, logs, eps = np.empty_like(x), np.empty_like(x), np.finfo(space.dtype).eps
    exp_and_back(x, exps, logs)
    assert_allclose(exps[0, :4], [0, 0, np.inf, np.nan])
    assert_allclose(exps[1:], np.exp(x[1:].astype(float)), rtol=4 * eps)
    assert_allclose(logs[1:], np.log(exps[1:].astype(float)), rtol=4 * eps, atol=eps)
