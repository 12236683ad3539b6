"""The IBL's trial tables: a file a mouse, ONE's subject tables, or a session's ALF table."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from statewise.data.cells import as_labels
from statewise.data.columns import numbers
from statewise.errors import InputError
from statewise.support.arrays import Bools, Floats, Ints

# Columns that are not known until the mouse has chosen, beside those that the settings name.
LATE_COLUMNS = {
    "outcome": ["rewardVolume"],
    "response_time": [
        "reaction_time",
        "response_times",
        "firstMovement_times",
        "feedback_times",
        "intervals_1",
    ],
}
SESSION_PATH = re.compile(r"/([^/]+)/(\d{4}-\d\d-\d\d/\d{1,3})/")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def add_ibl_columns(frame: pd.DataFrame, file: Path | None, where: str) -> None:
    """Add `subject`, `session`, `rewarded_side` and, if it can be had, `reaction_time`."""
    left, right = (numbers(frame, f"contrast{side}", where) for side in ("Left", "Right"))
    # The empty side is NaN, even at zero contrast. Tables that have 0 there leave the feedback.
    side = np.isnan(left).astype(float) - np.isnan(right)
    side = np.where(side == 0, np.sign(right - left), side)
    told = -numbers(frame, "choice", where) * numbers(frame, "feedbackType", where)
    side = np.nan_to_num(np.where(np.abs(side) == 1, side, np.sign(told))).astype(np.int64)
    added: dict[str, Any] = _names_from_path(file) if file else {}
    added["rewarded_side"] = pd.array(["left", None, "right"], dtype="str").take(side + 1)
    if "response_times" in frame and "stimOn_times" in frame:
        end, onset = (numbers(frame, name, where) for name in ("response_times", "stimOn_times"))
        added["reaction_time"] = end - onset
    for name, values in added.items():
        if name not in frame:
            frame[name] = values


def _names_from_path(file: Path) -> dict[str, Any]:
    folders = [part for part in file.absolute().parent.parts if not re.fullmatch("#.*#", part)]
    if file.name.startswith("_ibl_trials."):
        found = SESSION_PATH.search(file.absolute().as_posix())
        folder = next(part for part in reversed(folders) if part != "alf")
        names = {"subject": found[1] if found else folder, "session": found[2] if found else folder}
        task = re.fullmatch(r"task_(\d+)", folders[-1])
        return {**names, "protocol_number": int(task[1])} if task and found else names
    if file.name.startswith("_ibl_subjectTrials.table"):
        extra = _UUID.sub("", file.stem.removeprefix("_ibl_subjectTrials.table")).strip("._- ")
        return {"subject": extra or folders[-1]}
    return {"subject": file.stem}


def check_one_table_a_mouse(frames: Sequence[pd.DataFrame], files: Sequence[Path]) -> None:
    """Two subject tables under one name are two revisions, or two mice in one folder."""
    seen: dict[str, Path] = {}
    for frame, file in zip(frames, files, strict=True):
        if file.name.startswith("_ibl_subjectTrials.") and "subject" in frame:
            mouse = frame["subject"].iloc[0]
            if seen.setdefault(mouse, file) != file:
                raise InputError(
                    f"{seen[mouse]} and {file} are both tables of mouse {mouse!r}. Keep one table "
                    "a mouse, in a folder with the mouse's name."
                )


def time_order(table: pd.DataFrame) -> Ints:
    """The rows by session start, protocol and trial start: some tables hold sessions in no order.

    Each protocol of a session has its own clock.
    """
    if "session_start_time" not in table:
        return np.arange(len(table))
    codes, starts = as_labels(table["session_start_time"])
    protocol = protocols(table)
    keys = [protocol, np.unique(starts, return_inverse=True)[1][codes]]
    if "intervals_0" in table:  # a trial with no time stays after the one before it
        runs = table.groupby(["subject", "session", protocol], sort=False, dropna=False)
        keys.insert(0, runs["intervals_0"].ffill().fillna(-np.inf).to_numpy())
    return np.lexsort(keys).astype(np.int64, copy=False)


def protocols(table: pd.DataFrame) -> Floats:
    """Each row's `protocol_number`; 0 where there is none."""
    if "protocol_number" not in table:
        return np.zeros(len(table))
    return np.nan_to_num(numbers(table, "protocol_number", "The IBL's table"))


def one_trial_blocks(probability_left: Floats) -> Bools:
    """The trials in a biased block whose neighbours are both in the opposite block.

    A real block lasts 20 trials or more. Other changes do not count, since training sessions
    move the probability from trial to trial to counter a bias.
    """
    side = (np.abs(probability_left - 0.8) < 1e-6).astype(np.int8)
    side -= np.abs(probability_left - 0.2) < 1e-6
    flips = side[1:] * side[:-1] < 0
    alone = np.zeros(len(side), dtype=bool)
    alone[1:-1] = flips[1:] & flips[:-1]
    return alone
