"""Numbers and lists as the report prints them."""

import math
from collections.abc import Iterable

from statewise.plots.section import short_of_one


def readable(value: float) -> str:
    """Three significant digits, but every digit of a count, and more where it would round to 1."""
    if math.isnan(value):
        return "–"
    if abs(value) < 1e15 and (abs(value) >= 99.95 or value == round(value, 0)):
        return format(value, "z,.0f").replace("-", "−")
    spec = "#.3g"
    if 1e-6 <= abs(value) < 1e-4:  # where that would turn to an exponent
        spec = f".{2 - math.floor(math.log10(abs(value)))}f"
    return short_of_one(value, spec).replace("-", "−")


def signed(value: float) -> str:
    return "+" * bool(value > 0) + readable(value)


def listed(items: Iterable[object]) -> str:
    """Such as "a, b and c"."""
    *others, last = [str(item) for item in items] or ["nothing"]
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'s' * bool(round(count) != 1)}"
