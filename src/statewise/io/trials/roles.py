"""From the values in a user's columns to choices, answers, outcomes, blocks and times."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from statewise.data.cells import as_labels, fold
from statewise.errors import InputError
from statewise.io.trials.rows import Rows
from statewise.io.trials.settings import SideColumn, TableSettings, Value
from statewise.support.arrays import Floats

# A group of values, the number that they stand for, and the setting that lists them.
Meaning = tuple[Sequence[Value], float, str]


def value_key(value: Any) -> str:
    """The same for 1, 1.0, "+1" and true, and for "Left" and "left "."""
    text = fold(value).replace("−", "-")
    if re.fullmatch(r"[-+]?(?=\.?\d)(0|[1-9]\d{0,14})?(\.\d+)?(e[-+]?\d+)?", text):
        number = float(text)  # seven digits, since 0.2 may have been stored in single precision
        return str(int(number)) if number.is_integer() else f"{number:.7g}"
    return {"true": "1", "false": "0", "nan": ""}.get(text, text)


def value_keys(values: Sequence[Value]) -> set[str]:
    keys = {value_key(value) for value in values}
    for value in values:
        if isinstance(value, bool):  # which is what YAML makes of a bare yes or no
            keys |= {"yes", "on"} if value else {"no", "off"}
    return keys


def read_choice(rows: Rows, settings: TableSettings) -> Floats:
    """Each row's position in `settings.choices`, or NaN for no response."""
    if settings.choice is None:
        assert settings.answer is not None
        outcome = _stated_outcome(rows, settings)
        answer = read_side(rows, settings.answer, settings, "answer")
        if (unknown := np.isnan(answer) & ~np.isnan(outcome)).any():
            raise InputError(
                f"{rows.locate(int(unknown.argmax()))}: the choice cannot be derived, since column "
                f"{settings.answer.column!r} points at neither side."
            )
        return np.where(outcome > 0, answer, np.where(outcome < 0, 1 - answer, np.nan))
    if not settings.choices:
        found = ", ".join(map(repr, sorted(filter(None, as_labels(rows[settings.choice])[1]))[:10]))
        raise InputError(
            f"Set `choices` to the values of column {settings.choice!r} that are choices, with "
            f"the reference first, and `no_response` to any others. It holds: {found}."
        )
    meanings = _by_choice(settings.choices, settings, "choices")
    meanings.append((settings.no_response, np.nan, "no_response"))
    return decode(rows, settings.choice, meanings)


def read_side(rows: Rows, side: SideColumn, settings: TableSettings, key: str) -> Floats:
    if side.positive is not None:
        above = list(settings.choices).index(side.positive)
        values = rows.numbers(side.column)
        sign = np.where(np.isclose(values, side.zero, 1e-7, 0), 0, values - side.zero)
        return np.where(sign > 0, above, np.where(sign < 0, 1 - above, np.nan))
    meanings = _by_choice(side.values or settings.choices, settings, f"{key}.values")
    return decode(rows, side.column, [*meanings, (side.neither, np.nan, f"{key}.neither")])


def read_feedback(
    rows: Rows, settings: TableSettings, choice: Floats
) -> tuple[Floats | None, Floats | None]:
    """The answer and the outcome, each derived from the other where the table lacks it."""
    answer = read_side(rows, settings.answer, settings, "answer") if settings.answer else None
    if settings.outcome is None:
        if answer is None:
            return None, None
        # With no correct choice, as at zero evidence, the table does not say what happened.
        unknown = np.isnan(answer) & ~np.isnan(choice)
        return answer, np.where(unknown, np.nan, np.where(choice == answer, 1.0, -1.0))
    outcome = _stated_outcome(rows, settings)
    if (unknown := np.isnan(outcome) & ~np.isnan(choice)).any():
        raise InputError(
            f"{rows.locate(int(unknown.argmax()))}: there is a choice, but column "
            f"{settings.outcome.column!r} gives no outcome. If such trials were not rewarded, "
            "add `null` to `outcome.unrewarded`."
        )
    if answer is None and settings.one_correct:
        answer = np.where(outcome > 0, choice, 1 - choice)
    return answer, np.nan_to_num(outcome, nan=-1.0)


def read_response_time(rows: Rows, settings: TableSettings) -> Floats | None:
    if (time := settings.response_time) is None:
        return None
    values = rows.numbers(time.column) - (rows.numbers(time.since) if time.since else 0)
    return np.where(np.isfinite(values), values / (1000 if time.unit == "ms" else 1), np.nan)


def _stated_outcome(rows: Rows, settings: TableSettings) -> Floats:
    outcome = settings.outcome
    assert outcome is not None
    if outcome.above is not None:
        amount = rows.numbers(outcome.column)
        signs = np.where(amount > outcome.above, 1.0, -1.0)
        unknown = np.isnan(amount) & (None not in outcome.unrewarded)
        if settings.choice is None:
            unknown |= np.isin(
                amount, [v for v in settings.no_response if isinstance(v, int | float)]
            )
        return np.where(unknown, np.nan, signs)
    silent = settings.no_response if settings.choice is None else []
    unrewarded = [
        value for value in outcome.unrewarded if value_key(value) not in value_keys(silent)
    ]
    meanings: list[Meaning] = [
        (outcome.rewarded, 1.0, "outcome.rewarded"),
        (unrewarded, -1.0, "outcome.unrewarded"),
    ]
    if settings.choice is None:
        meanings.append((silent, np.nan, "no_response"))
    return decode(rows, outcome.column, meanings)


def _by_choice(values: dict[str, list[Value]], settings: TableSettings, key: str) -> list[Meaning]:
    names = list(settings.choices)
    return [(listed, names.index(name), f"{key}.{name}") for name, listed in values.items()]


def decode(rows: Rows, column: str, meanings: Sequence[Meaning]) -> Floats:
    """The number that each row's value stands for. An empty cell is NaN unless it is listed."""
    known: dict[str, tuple[float, str]] = {}
    for values, number, setting in meanings:
        for key in value_keys(values):
            if known.setdefault(key, (number, setting))[1] != setting:
                raise InputError(f"{key!r} is listed in both `{known[key][1]}` and `{setting}`.")
    known.setdefault("", (np.nan, ""))
    codes, names = as_labels(rows[column])
    lookup = np.empty(len(names))
    for code, name in enumerate(names):
        if (key := value_key(name)) not in known:
            listed = "; ".join(f"{setting}: {list(values)}" for values, _, setting in meanings)
            raise InputError(
                f"{rows.locate(int(np.argmax(codes == code)))}: column {column!r} holds "
                f"{name[:60]!r}, which is not listed ({listed}). Correct it, or list it."
            )
        lookup[code] = known[key][0]
    return lookup[codes]
