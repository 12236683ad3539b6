"""The draft's `keep` and `drop`: which rows are trials."""

from typing import Any

import numpy as np

from statewise.io.trials.draft.builder import Draft, as_yaml
from statewise.io.trials.guesses import numbers_and_words
from statewise.io.undecided import DECIDE


def drop_other_rows(draft: Draft) -> None:
    """Leave out rows that are clearly not trials, and ask about a word among the stimuli."""
    drop: dict[str, Any] = {}
    remark = ""
    if marker := _marks_trials(draft):
        empty = draft.table[marker].isna().to_numpy()
        if empty.any():
            drop[marker] = None
            draft.assume(f"The {empty.sum():,} rows with an empty {marker!r} are not trials.")
            draft.rows = draft.rows.take(np.flatnonzero(~empty))
    elif _is_jspsych(draft) or any(name.endswith(".thisN") for name in draft.table.columns):
        draft.add("keep", DECIDE, "the rows that are trials, as in {task: [test]}; {} for all")
    stimulus = draft.found.get("stimulus")
    if stimulus and (words := numbers_and_words(draft.table[stimulus])[1]):
        row = draft.rows.locate(int(draft.table[stimulus].isin(words).argmax()))
        fault = f"{row}: {stimulus!r} holds {words[0][:60]!r} among its numbers"
        draft.assume(f"To mend first: {fault}.")
        always = [None] if stimulus in drop else []
        drop[stimulus] = DECIDE
        remark = (
            f"{fault}. Correct it and put {as_yaml(always)}, or, if they are not trials, "
            + as_yaml([*always, *words[:8]])
        )
    if drop:
        draft.add("drop", drop, remark)


def _is_jspsych(draft: Draft) -> bool:
    return {"trial_type", "trial_index"} <= set(draft.table.columns)


def _marks_trials(draft: Draft) -> str | None:
    """A column that is empty on just the rows that are not trials, if that is clear."""
    choice, stimulus, trial = map(draft.found.get, ("choice", "stimulus", "trial"))
    if choice is None:
        return None
    responses = draft.table[choice].mask(draft.table[choice].isin(["null", "None", "n/a"]))
    # PsychoPy counts each loop's rows. The trials' loop is the innermost with all responses.
    loops = draft.table[[name for name in draft.table.columns if name.endswith(".thisN")]]
    if len(loops.columns):
        whole = loops.loc[:, loops[responses.notna()].notna().all()]
        return str(whole.count().idxmin()) if len(whole.columns) else None
    if stimulus is None:
        return None
    empty = draft.table[stimulus].isna()
    if _is_jspsych(draft):  # every screen is a row, and an instruction takes a key too
        return None if responses[empty].dropna().isin(responses[~empty]).any() else stimulus
    counted = trial is not None and draft.table[trial][empty].isna().all()
    return stimulus if counted and responses[empty].isna().all() else None
