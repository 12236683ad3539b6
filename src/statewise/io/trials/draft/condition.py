"""The draft's `condition`: a column named like a treatment, which changes within a subject."""

import re

from statewise.data.cells import fold, letters_of
from statewise.io.trials.condition import found_levels
from statewise.io.trials.draft.builder import Draft

_TREATMENTS = (  # likeliest first
    "drug|treatment|injection|infusion|cno|muscimol",
    "laser|opto|optogenetics?|photostim|inactivation|stimulation",
    "dose|dosage",
    "manipulation|condition|cond",
)
_ENDINGS = "(on|name|type|trial|status|condition|dose|mgkg|power|mw)?"
_MOST_LEVELS = 6


def add_condition(draft: Draft) -> None:
    """Name the likeliest such column, and mention the others."""
    taken = {*draft.found.values(), *(name for names in draft.rivals.values() for name in names)}
    named = (
        name
        for words in _TREATMENTS
        for name in draft.table.columns
        if name not in taken and re.fullmatch(f"(is)?({words}){_ENDINGS}", letters_of(name))
    )
    chosen = None
    for name in dict.fromkeys(named):
        levels = found_levels(draft.table[name])
        if chosen is None and 1 < len(levels) <= _MOST_LEVELS and _is_within_subjects(draft, name):
            chosen, others = name, ", ".join(levels[1:])
            assumes = f"{name!r} is a condition to test, with {levels[0]} as the control."
            draft.add("condition", name, f"compares {others} with {levels[0]}", assumes)
        elif len(levels) + draft.table[name].hasnans > 1:
            draft.comment(
                f"To test {name}, name it as `condition` if it changes within a subject, or else "
                "as `group`."
            )


def _is_within_subjects(draft: Draft, name: str) -> bool:
    """As far as is known: with no column of subjects, it must change within a file."""
    if any(fold(name) not in map(fold, part.frame) for part in draft.parts):
        return False
    subject = draft.found.get("subject")
    keys = draft.table[subject] if subject else draft.rows.files()
    return bool(draft.table[name].groupby(keys).nunique().max() > 1)
