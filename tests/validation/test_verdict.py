from math import nan

import pytest

from statewise.validation.verdict import Verdict


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.01, 0.02, Verdict.SUPPORTED),
        (-0.02, -0.01, Verdict.RIVAL_WINS),
        (-0.01, 0.02, Verdict.CANNOT_TELL),
        (0.0, 0.0, Verdict.CANNOT_TELL),
        (nan, nan, Verdict.CANNOT_TELL),
    ],
)
def test_only_an_interval_clear_of_zero_decides(low, high, expected):
    assert Verdict.from_interval(low, high) is expected
