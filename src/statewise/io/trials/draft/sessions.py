"""The draft's subjects, sessions, groups and order of trials."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from statewise.data.cells import fold
from statewise.io.files import BIDS_NAME
from statewise.io.trials.copies import refuse_copies
from statewise.io.trials.draft.builder import Draft, as_yaml
from statewise.io.trials.guesses import explains_restarts, splits_sessions, splits_subjects
from statewise.io.undecided import DECIDE


def add_sessions(draft: Draft) -> None:
    roles = [role for role in ("subject", "session") if role in draft.found]
    keys = [draft.table[draft.found[role]] for role in roles]
    if _name_by_bids(draft) or not _name_by_columns(draft):
        keys.append(pd.Series(draft.rows.files(), draft.table.index))
    sessions = draft.table.groupby(keys, dropna=False, sort=False)
    if len(roles) == 2 or len(draft.parts) > 1:
        session = np.asarray(sessions.ngroup(), np.int64)
        order = np.argsort(session, kind="stable")
        refuse_copies(draft.rows.take(order), session[order], draft.found.get("response_time"))
    _add_order(draft, sessions)
    group, subject = draft.found.get("group"), draft.found.get("subject")
    if group and subject and draft.table.groupby(subject)[group].nunique().eq(1).all():
        draft.add("group", group, assumes=f"{group!r} names each subject's group.")


def _name_by_bids(draft: Draft) -> bool:
    """Take subjects and sessions from the files' names, if those are in the form of BIDS."""
    names = [part.file.name for part in draft.parts]
    forms = {re.sub(r"([a-z]+)-[^_]+", r"\1-<\1>", name) for name in names}
    if len(forms) > 1 or not BIDS_NAME.fullmatch(names[0]):
        return False
    entities = re.findall(r"<(\w+)>", pattern := forms.pop().removesuffix(".tsv"))
    if {*entities} & {*map(fold, draft.table.columns)}:
        return False
    draft.add("file_names", pattern, assumes="BIDS file names give subjects and sessions.")
    draft.add("subject", "sub")
    draft.add("session", [name for name in entities if name not in ("sub", "task")] or None)
    if len(tasks := {task for name in names for task in re.findall("_task-([^_]+)", name)}) > 1:
        draft.add("keep", {"task": DECIDE}, f"one of: {', '.join(sorted(tasks))}")
    return True


def _name_by_columns(draft: Draft) -> bool:
    """Name the columns of subjects and sessions. Returns whether both are clear."""
    roles = ("subject", "session")
    missing = [role for role in roles if role not in draft.found | draft.rivals]
    n_files = len({part.file for part in draft.parts})
    if missing and n_files > 1:
        pattern = "_".join(f"<{role}>" for role in missing)
        example = Path(*draft.parts[0].file.parts[-2:])
        remark = f"the parts of a name like {example}, such as {pattern}"
        draft.add("file_names", DECIDE, remark)
    keys = [draft.found[role] for role in roles if role in draft.found]
    finer = splits_sessions(draft.table, keys) if len(keys) == 2 else None
    cohort = splits_subjects(draft.table, keys[0]) if "subject" in draft.found else None
    for role in roles:
        draft.leave_open(role)
        if role == "session" and finer:
            both = as_yaml([keys[1], finer])
            draft.add(role, DECIDE, f"{finer} changes within a {keys[1]}: {both}, or either")
        elif role == "subject" and cohort:
            both = as_yaml([cohort, keys[0]])
            draft.add(role, DECIDE, f"{both} if each {cohort} reuses names, else {keys[0]}")
        elif column := draft.found.get(role):
            draft.add(role, column, assumes=f"{column!r} names the {role}.")
        elif role in missing and n_files == 1:
            remark = f"the column that names the {role}; null if there is one only"
            draft.add(role, DECIDE, remark)
    return len(keys) == 2


def _add_order(draft: Draft, sessions: Any) -> None:
    trial = draft.found.get("trial")
    if trial is None or not draft.is_numeric(trial):
        draft.assume("The rows are in the order in which the trials were run.")
        return
    steps = sessions[trial].diff().dropna()
    if (steps > 0).all():
        draft.assume(f"The rows are in trial order, as {trial!r} confirms.")
    elif (sessions[trial].nunique() == sessions.size()).all():
        draft.add("order", trial, assumes=f"{trial!r} orders the trials; the rows do not.")
    elif column := explains_restarts(draft.table, sessions.ngroup(), trial):
        remark = (
            f"{trial} recurs for each {column}. If that tells animals or sessions apart, add "
            f"it to `subject` or `session`, and put {trial}; otherwise null for the rows' order"
        )
        draft.add("order", DECIDE, remark)
    elif (steps <= 0).mean() < 0.1:
        draft.comment(f"No `order`: {trial} restarts within a session, so the rows' order counts.")
        draft.assume(f"The rows are in trial order; {trial!r} restarts, and is not used.")
    else:
        remark = f"{trial} repeats in a session: [block, {trial}], say, or null for the rows' order"
        draft.add("order", DECIDE, remark)
    if (steps > 0).mean() > 0.9 and (gaps := int((steps > 1).sum())):
        draft.assume(f"History carries across gaps in {trial!r} ({gaps:,} found).")
