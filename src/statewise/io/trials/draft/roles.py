"""The draft's choices, answers, outcomes and response times."""

from typing import Any

from statewise.data.cells import MISSING, fold
from statewise.io.trials.draft.bandit import add_schedule
from statewise.io.trials.draft.builder import Draft
from statewise.io.trials.roles import value_key
from statewise.io.undecided import DECIDE


def add_roles(draft: Draft) -> bool:
    """Returns whether the trials have outcomes."""
    choice, answer, outcome, stimulus = map(
        draft.found.get, ("choice", "answer", "outcome", "stimulus")
    )
    values = _add_choices(draft, choice, answer if outcome else None)
    draft.n_choices, levels = len(values), draft.stimulus_levels()
    signed = levels is not None and levels.min() < 0
    answer_is_plain = answer is not None and _has_words_among(draft, answer, values)
    if choice and outcome and len(values) == 2 and not answer_is_plain and draft.has_stimulus:
        answer = None  # it can follow from those two, with no sign to guess
        draft.comment("If exactly one choice is rewarded on each trial, add `one_correct: true`.")
    if answer_is_plain:
        draft.add("answer", answer, assumes=f"{answer!r} is the rewarded choice.")
    elif answer:
        remark = f"each choice's value, in the form of `choices`; {draft.holds(answer)}"
        draft.add("answer", {"column": answer, "values": DECIDE}, remark)
    elif "answer" in draft.rivals:
        draft.leave_open("answer")
    elif signed and not outcome and "outcome" not in draft.rivals and len(values) == 2:
        draft.comment(f"The name of the choice that is correct when {stimulus} is above 0:")
        draft.add("answer", {"column": stimulus, "positive": DECIDE})
        answer = stimulus
    add_outcome(draft)
    if outcome and not draft.has_stimulus:
        add_schedule(draft, values if _are_sides(values) else None, has_answer=bool(answer))
    add_response_time(draft)
    return bool(answer or outcome)


def add_outcome(draft: Draft) -> None:
    outcome = draft.found.get("outcome")
    if outcome and set(map(value_key, draft.values(outcome))) in ({"0", "1"}, {"-1", "1"}):
        draft.add("outcome", outcome, assumes=f"{outcome!r} is 1 or true on rewarded trials.")
    elif outcome:
        value = {"column": outcome, "rewarded": DECIDE, "unrewarded": DECIDE}
        draft.add("outcome", value, f"two lists; {draft.holds(outcome)}")
    draft.leave_open("outcome")


def _add_choices(draft: Draft, choice: str | None, side: str | None) -> list[Any]:
    if choice:
        draft.add("choice", choice, assumes=f"{choice!r} is the choice.")
    elif "choice" in draft.rivals:
        side = None
        draft.leave_open("choice")
    elif side:
        draft.add("choice", None, assumes=f"The choice follows from {side!r} and the outcome.")
    else:
        draft.add("choice", DECIDE, f"one of: {', '.join(draft.table.columns[:30])}")
    column = choice or side
    values = draft.values(column) if column else []
    # What BIDS, PsychoPy and jsPsych write for no response, beside two choices.
    silent = [value for value in values if fold(value) in MISSING] if choice else []
    silent = silent if len(values) - len(silent) == 2 else []
    values = [value for value in values if value not in silent]
    if _are_sides(values):
        assumes = f"A positive weight favours {values[1]!r}."
        draft.add("choices", values, "a positive weight favours the second", assumes)
    else:
        draft.comment("A name and a value for each choice, in the form {left: L, right: R}.")
        draft.comment("The first is the reference: a positive weight favours the other.")
        draft.add("choices", DECIDE, draft.holds(column) if column else "")
    if silent:
        draft.add("no_response", silent, assumes=f"{silent[0]!r} means no response.")
    elif len(values) != 2:
        draft.add("no_response", DECIDE, "a list of the values that mean no response, or []")
    if choice and (empty := int(draft.table[choice].isna().sum())):
        draft.assume(f"The {empty:,} trials with an empty {choice!r} had no response.")
    if silent or len(values) > 2 or (choice and draft.table[choice].hasnans):
        draft.comment("To fit no response as a choice of its own, add `no_response_as: miss`.")
    return values


def _are_sides(values: list[Any]) -> bool:
    return [fold(value) for value in values] in (["left", "right"], ["l", "r"])


def add_response_time(draft: Draft) -> None:
    draft.leave_open("response_time")
    column = draft.found.get("response_time")
    if column is None or not draft.is_numeric(column):
        return
    times = draft.table[column].dropna()
    if times.empty or (times.diff() > 0).mean() > 0.9:  # a clock, not a duration
        return
    unit = "ms" if times.median() > 30 else "s"
    assumes = f"{column!r} is the response time, in {unit}."
    draft.add("response_time", {"column": column, "unit": unit}, assumes=assumes)


def _has_words_among(draft: Draft, column: str, values: list[Any]) -> bool:
    """Words mean the same in two columns; the same numbers may have opposite signs."""
    among = set(map(value_key, draft.values(column))) <= set(map(value_key, values))
    return among and not draft.is_numeric(column)
