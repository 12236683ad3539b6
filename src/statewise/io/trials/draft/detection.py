"""What the draft says of a go/no-go task."""

import re
from typing import Any, NamedTuple

import numpy as np

from statewise.data.cells import letters_of
from statewise.io.trials.draft.builder import Draft
from statewise.io.trials.draft.roles import add_outcome, add_response_time
from statewise.io.trials.roles import value_key
from statewise.io.undecided import DECIDE

# In lower case and without punctuation, as in guesses.py.
_ACTION = "(did|is)?(lick(ed)?|press(ed)?|go)"
_GO, _NO_GO = "go|lick|press", "no(go|lick|press)|withh[oe]ld|wait"
_SIGNAL = "(is|has)?(signal|target|go)(present|trial)?"
_KIND = "(trial|stim|stimulus)(type|kind)?|type|condition|answer"
_PRESENT, _ABSENT = "go|signal|target|present", "nogo|noise|catch|nontarget|absent|blank"
_STRENGTH = "(signal|target|stim|stimulus)?(level|intensity|strength|amplitude|loudness|volume)"
_RESULTS = "hit", "miss", "fa|falsealarm", "cr|correctreject(ion)?"


class Split(NamedTuple):
    """A column's values on the go side, and on the other."""

    column: str
    go: list[Any]
    no_go: list[Any]


class Detection(NamedTuple):
    response: Split
    signal: Split | None
    results: Split | None  # hits, against misses, false alarms and correct rejections


def find_detection(draft: Draft) -> Detection | None:
    """The columns of a go/no-go task, if the table is clearly of one."""
    choice = draft.found.get("choice")
    actions = [name for name in draft.table.columns if re.fullmatch(_ACTION, letters_of(name))]
    response = signal = results = None
    if choice:
        response = _split(draft, choice, _GO, _NO_GO)
    elif len(actions) == 1 and "choice" not in draft.rivals:
        response = _split(draft, actions[0], f"1|yes|{_GO}", f"0|no|{_NO_GO}")
    if outcome := draft.found.get("outcome"):
        hit, miss, alarm, rejection = _RESULTS
        if signal := _split(draft, outcome, f"{hit}|{miss}", f"{alarm}|{rejection}"):
            results = _split(draft, outcome, hit, f"{miss}|{alarm}|{rejection}")
            response = response or _split(draft, outcome, f"{hit}|{alarm}", f"{miss}|{rejection}")
    if response is None:
        return None
    for name in draft.table.columns.drop(response.column):
        if re.fullmatch(_SIGNAL, letters_of(name)):
            signal = signal or _split(draft, name, f"1|yes|{_PRESENT}", f"0|no|{_ABSENT}")
        elif re.fullmatch(_KIND, letters_of(name)):
            signal = signal or _split(draft, name, _PRESENT, _ABSENT)
    return Detection(response, signal, results)


def _split(draft: Draft, column: str, go: str, no_go: str) -> Split | None:
    """If each of the column's values fits one of the two patterns, and both occur."""
    values = draft.values(column)
    words = [re.sub(r"(?<=\w)[-_ ]", "", value_key(value)) for value in values]
    first, second = (
        [value for value, word in zip(values, words, strict=True) if re.fullmatch(pattern, word)]
        for pattern in (go, no_go)
    )
    is_whole = first and second and len(first) + len(second) == len(values)
    return Split(column, first, second) if is_whole else None


def _by_choice(split: Split) -> dict[str, Any]:
    sides = {"nogo": split.no_go, "go": split.go}
    return {name: values[0] if len(values) == 1 else values for name, values in sides.items()}


def add_detection(draft: Draft, task: Detection) -> bool:
    """In place of `add_roles`. The trials always have outcomes, since they have answers."""
    response, signal, results = task
    assumes = f"The task is go/no-go, and {response.column!r} tells whether the subject went."
    draft.add("choice", response.column, assumes=assumes)
    draft.add("choices", _by_choice(response), "a positive weight favours the second")
    draft.add("go", "go", "the report gives hit rate, false alarms and d′ by state")
    if signal:
        assumes = f"{signal.column!r} tells which trials have a signal."
        draft.add("answer", {"column": signal.column, "values": _by_choice(signal)}, "", assumes)
    else:
        answer = {"column": DECIDE, "values": {"nogo": DECIDE, "go": DECIDE}}
        draft.add("answer", answer, "the column, and its values without a signal and with one")
    if results:
        outcome = {"column": results.column, "rewarded": results.go, "unrewarded": results.no_go}
        draft.add("outcome", outcome, assumes="Only hits are rewarded.")
    else:
        add_outcome(draft)
    add_response_time(draft)
    draft.found |= {"choice": response.column} | ({"answer": signal.column} if signal else {})
    return True


def detection_stimulus(draft: Draft, task: Detection) -> tuple[dict[str, Any], str]:
    """The signal's strength, if a column clearly has it, and otherwise its presence."""
    named = [name for name in draft.table.columns if re.fullmatch(_STRENGTH, letters_of(name))]
    columns = filter(draft.is_numeric, filter(None, [draft.found.pop("stimulus", None), *named]))
    for name in columns if task.signal else ():
        assert task.signal is not None
        keys = draft.table[task.signal.column].map(value_key)
        present = keys.isin([*map(value_key, task.signal.go)])
        on, off = draft.table[name][present], draft.table[name][~present]
        if on.hasnans or on.nunique() < 2 or (off >= on.min()).any():
            continue
        draft.found["stimulus"], stimulus = name, {"column": name, "scale": "sd"}
        draft.assume(f"{name!r} is the strength of the signal.")
        if not off.hasnans:
            return stimulus, ""
        levels = np.unique(on)
        absent = 0.0 if levels[0] > 0 else float(2 * levels[0] - levels[1])
        draft.assume(f"No signal counts as a {name!r} of {absent:g}, below the weakest one.")
        return {**stimulus, "missing": absent}, "`missing` stands for no signal"
    draft.assume("The stimulus is whether there is a signal.")
    return {"role": "answer"}, "+1 with a signal, and −1 without"
