"""What the draft says of a task with no stimulus, such as a bandit or foraging."""

import re
from typing import Any

from statewise.data.cells import letters_of
from statewise.io.trials.draft.builder import Draft
from statewise.io.trials.guesses import numbers_and_words
from statewise.io.trials.roles import value_key
from statewise.io.undecided import DECIDE

# In lower case and without punctuation, as in guesses.py.
_CHANCE = "(?:p|pr|prob|probability|(?:rew|reward)(?:p|prob|probability)|(?:p|prob)(?:rew|reward))"
_BEST = "(better|best|rich|richer|high|optimal)(side|arm|option|port|choice)"
_BOOKKEEPING = "(block|trial)(id|idx|index|n|no|nr|num|number)?|date|timestamp|(prev|unnamed).*"


def lacks_stimulus(draft: Draft) -> bool:
    """Whether the table clearly has none: a reward schedule, or no column that could be one."""
    known = draft.found | draft.rivals
    if "stimulus" in draft.found or draft.rivals["stimulus"]:
        return False
    if "answer" in known or "outcome" not in known:
        return False
    has_roles = {
        *draft.found.values(),
        *(name for names in draft.rivals.values() for name in names),
    }
    others = [
        name
        for name in draft.table.columns
        if name not in has_roles and not re.fullmatch(_BOOKKEEPING, letters_of(name))
    ]
    unexplained = [name for name in others if draft.table[name].nunique() > 1]
    return len(_chance_columns(draft)) > 1 or bool(_best_column(draft)) or not unexplained


def add_schedule(draft: Draft, sides: list[Any] | None, has_answer: bool) -> None:
    """Name the columns that say which choice pays. `sides` are the choices, if left and right."""
    columns, best = _chance_columns(draft), _best_column(draft)
    words = zip(sides, ("left", "right"), strict=True) if sides else ()
    named = {side: columns.get(word, columns.get(word[0])) for side, word in words}
    if named and None not in named.values():
        listed = " and ".join(map(repr, named.values()))
        assumes = f"{listed} are the probabilities of reward."
        draft.add("reward_probabilities", named, "simulated choices are rewarded by these", assumes)
    elif len(columns) > 1:
        remark = f"a column for each name in `choices`, or {{}}: {', '.join(columns.values())}"
        draft.add("reward_probabilities", DECIDE, remark)
    elif best and sides and {*map(value_key, draft.values(best))} <= {*map(value_key, sides)}:
        draft.add("block", best, assumes=f"{best!r} is the choice that pays more often.")
        if not has_answer:
            draft.add("answer", best)
    else:
        draft.comment("If columns give the chances of reward, add `reward_probabilities`.")


def _chance_columns(draft: Draft) -> dict[str, str]:
    """Columns such as `p_left` or `rightRewardProb`, by the option that they name."""
    option = r"(left|right|[a-z]|\d+)"
    found = {}
    for name in draft.table.columns:
        match = re.fullmatch(f"{_CHANCE}{option}|{option}{_CHANCE}", letters_of(name))
        # A bad cell among the numbers is left for the reader, which names its row.
        if match and numbers_and_words(draft.table[name])[0] is not None:
            found[match[1] or match[2]] = name
    return found


def _best_column(draft: Draft) -> str | None:
    return next((n for n in draft.table.columns if re.fullmatch(_BEST, letters_of(n))), None)
