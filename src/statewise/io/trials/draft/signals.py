"""The draft's signals: what was measured beside the choices, and is compared with the states."""

from statewise.io.trials.draft.builder import Draft
from statewise.io.trials.guesses import guess_signals

_MOST_SIGNALS = 6  # each one costs the others some power


def add_signals(draft: Draft) -> None:
    names = [name for name in guess_signals(draft.table) if name not in draft.found.values()]
    names = names[:_MOST_SIGNALS]
    if any(line.strip().startswith("response_time: {") for line in draft.lines):
        names.append("response_time")
    if names:
        assumes = f"These are not fitted, but compared with the states: {', '.join(names)}."
        draft.add("signals", names, "compared with the states, and not fitted", assumes, depth=1)
