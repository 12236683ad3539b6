"""A family of paired tests, in the form that a summary carries."""

from collections.abc import Mapping

import numpy as np

from statewise.support.arrays import Floats
from statewise.support.parallel import seeded
from statewise.validation.findings import SignificanceTest
from statewise.validation.significance import paired_differences


def paired_tests(family: str, changes: Mapping[str, Floats]) -> list[SignificanceTest]:
    """One for each named (sample,) change, corrected together. One with no test has a p of NaN."""
    if not changes:
        return []
    found = paired_differences(np.column_stack([*changes.values()]), seeded(0, family))
    columns = (
        found[name].values.tolist()
        for name in ("difference", "difference_margin", "p", "p_corrected")
    )
    return [
        SignificanceTest(family, name, mean, p, corrected, mean - margin, mean + margin)
        for name, mean, margin, p, corrected in zip(changes, *columns, strict=True)
    ]
