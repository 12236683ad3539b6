"""A first study file for a trial table. Columns are guessed by name; signs and codes never are."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from statewise.data.cells import MISSING, as_labels, fold
from statewise.io.files import BIDS_NAME, IBL_NAMES, search_tables
from statewise.io.trials.copies import refuse_copies
from statewise.io.trials.guesses import (
    explains_restarts,
    guess_roles,
    guess_stimulus,
    is_trial_header,
    numbers_and_words,
    splits_sessions,
    splits_subjects,
)
from statewise.io.trials.roles import value_key
from statewise.io.trials.rows import Part, read_parts, stack
from statewise.io.undecided import DECIDE


def draft_choice_study(sources: Sequence[str], sheets: Sequence[str] = ()) -> tuple[str, list[str]]:
    """The YAML of the `trials` and `choice` keys for these tables, and what it assumes."""
    parts, skipped = read_parts(search_tables(sources, ibl=True), sheets, (), is_trial_header)
    draft = _Draft(parts)
    draft.assumptions += [f"{sentence}." for sentence in skipped]
    draft.add(0, "trials", sources[0] if len(sources) == 1 else list(sources))
    draft.lines += ["", "choice:", "  table:"]
    if sheets:
        draft.add(2, "sheet", sheets[0] if len(sheets) == 1 else list(sheets))
    ibl_columns = {"contrastLeft", "contrastRight", "feedbackType", "probabilityLeft", "choice"}
    if parts[0].file.name.startswith(IBL_NAMES) or ibl_columns <= set(draft.table.columns):
        draft.ibl()
    else:
        draft.guess()
        draft.drop_other_rows()
        draft.keys()
        draft.roles()
    return "\n".join(draft.lines) + "\n", draft.assumptions


def _flow(value: Any) -> str:
    """`value` as one line of YAML."""
    options: dict[str, Any] = {"allow_unicode": True, "sort_keys": False, "width": sys.maxsize}
    text = str(yaml.safe_dump([value], default_flow_style=True, **options)).strip()
    if "\n" in text:
        text = yaml.safe_dump(
            [value], default_flow_style=True, default_style='"', **options
        ).strip()
    return text[1:-1]


class _Draft:
    """The lines of a study file, and the guesses behind them."""

    def __init__(self, parts: list[Part]) -> None:
        self.parts, self.rows = parts, stack(parts)
        self.lines: list[str] = []
        self.assumptions: list[str] = []
        self.found: dict[str, str] = {}  # each role's column, where that is clear
        self.rivals: dict[str, list[str]] = {}  # and otherwise the columns that could have it

    @property
    def table(self) -> pd.DataFrame:
        return self.rows.table

    def guess(self) -> None:
        for role, names in guess_roles(self.table).items():
            if len(names) == 1:
                self.found[role] = names[0]
            else:
                self.rivals[role] = names
        stimulus, self.rivals["stimulus"] = guess_stimulus(self.table, list(self.found.values()))
        for name in [*self.found.values(), *([stimulus] if stimulus else self.rivals["stimulus"])]:
            if lacking := [p.where for p in self.parts if fold(name) not in map(fold, p.frame)]:
                self.assumptions.append(f"To mend first: {lacking[0]} has no column {name!r}.")
                stimulus = None if name == stimulus else stimulus
        if stimulus:
            self.found["stimulus"] = stimulus

    def leave_open(self, role: str) -> None:
        """Ask for the role's column, if several could be it."""
        if role in self.rivals:
            self.add(2, role, DECIDE, f"one of: {', '.join(self.rivals[role])}")

    def comment(self, text: str, depth: int = 0) -> None:
        self.lines.append(f"{'  ' * depth}# {' '.join(text.split())}")

    def add(self, depth: int, key: str, value: Any, remark: str = "", assumes: str = "") -> None:
        remark = f"  # {' '.join(remark.split())}" if remark else ""
        self.lines.append(f"{'  ' * depth}{key}: {_flow(value)}{remark}")
        if assumes:
            self.assumptions.append(assumes)

    def values(self, column: str) -> list[Any]:
        """The column's distinct values, commonest spelling of each, as YAML would have them."""
        codes, names = as_labels(self.table[column])
        distinct = {value_key(names[code]): names[code] for code in np.argsort(np.bincount(codes))}
        distinct.pop("", None)
        return [
            int(v) if re.fullmatch(r"0|-?[1-9]\d*", v) else v for v in sorted(distinct.values())
        ]

    def holds(self, column: str) -> str:
        values = self.values(column)
        return f"{column} holds {_flow(values[:8])[1:-1]}{', ...' if len(values) > 8 else ''}"

    def is_numeric(self, column: str) -> bool:
        return pd.api.types.is_numeric_dtype(self.table[column])

    def has_words_among(self, column: str, values: list[Any]) -> bool:
        """Words mean the same in two columns; the same numbers may have opposite signs."""
        among = set(map(value_key, self.values(column))) <= set(map(value_key, values))
        return among and not self.is_numeric(column)

    def ibl(self) -> None:
        self.add(
            2, "format", "ibl", assumes="The IBL's codes: choice +1 is left, 0 is no response."
        )
        self.add(
            2,
            "required_blocks",
            [0.2, 0.5, 0.8],
            "[] keeps training sessions too",
            "Only sessions with all three blocks and under 50 missed trials count.",
        )
        stimulus = {"difference": ["contrastRight", "contrastLeft"], "missing": 0, "scale": "sd"}
        self.model(stimulus, "", has_outcome=True)

    def drop_other_rows(self) -> None:
        """Leave out rows that are clearly not trials, and ask about a word among the stimuli."""
        drop: dict[str, Any] = {}
        remark = ""
        if marker := self.marks_trials():
            empty = self.table[marker].isna().to_numpy()
            if empty.any():
                drop[marker] = None
                self.assumptions.append(
                    f"The {empty.sum():,} rows with an empty {marker!r} are not trials."
                )
                self.rows = self.rows.take(np.flatnonzero(~empty))
        elif self.is_jspsych() or any(name.endswith(".thisN") for name in self.table.columns):
            self.add(
                2, "keep", DECIDE, "the rows that are trials, as in {task: [test]}; {} for all"
            )
        stimulus = self.found.get("stimulus")
        if stimulus and (words := numbers_and_words(self.table[stimulus])[1]):
            row = self.rows.locate(int(self.table[stimulus].isin(words).argmax()))
            fault = f"{row}: {stimulus!r} holds {words[0][:60]!r} among its numbers"
            self.assumptions.append(f"To mend first: {fault}.")
            always = [None] if stimulus in drop else []
            drop[stimulus] = DECIDE
            remark = (
                f"{fault}. Correct it and put {_flow(always)}, or, if they are not trials, "
                + _flow([*always, *words[:8]])
            )
        if drop:
            self.add(2, "drop", drop, remark)

    def is_jspsych(self) -> bool:
        return {"trial_type", "trial_index"} <= set(self.table.columns)

    def marks_trials(self) -> str | None:
        """A column that is empty on just the rows that are not trials, if that is clear."""
        choice, stimulus, trial = map(self.found.get, ("choice", "stimulus", "trial"))
        if choice is None:
            return None
        responses = self.table[choice].mask(self.table[choice].isin(["null", "None", "n/a"]))
        # PsychoPy counts each loop's rows. The trials' loop is the innermost with all responses.
        loops = self.table[[name for name in self.table.columns if name.endswith(".thisN")]]
        if len(loops.columns):
            whole = loops.loc[:, loops[responses.notna()].notna().all()]
            return str(whole.count().idxmin()) if len(whole.columns) else None
        if stimulus is None:
            return None
        empty = self.table[stimulus].isna()
        if self.is_jspsych():  # every screen is a row, and an instruction takes a key too
            return None if responses[empty].dropna().isin(responses[~empty]).any() else stimulus
        counted = trial is not None and self.table[trial][empty].isna().all()
        return stimulus if counted and responses[empty].isna().all() else None

    def name_by_bids(self) -> bool:
        """Take subjects and sessions from the files' names, if those are in the form of BIDS."""
        names = [part.file.name for part in self.parts]
        forms = {re.sub(r"([a-z]+)-[^_]+", r"\1-<\1>", name) for name in names}
        if len(forms) > 1 or not BIDS_NAME.fullmatch(names[0]):
            return False
        entities = re.findall(r"<(\w+)>", pattern := forms.pop().removesuffix(".tsv"))
        if {*entities} & {*map(fold, self.table.columns)}:
            return False
        self.add(2, "file_names", pattern, assumes="BIDS file names give subjects and sessions.")
        self.add(2, "subject", "sub")
        self.add(2, "session", [name for name in entities if name not in ("sub", "task")] or None)
        if len(tasks := {task for name in names for task in re.findall("_task-([^_]+)", name)}) > 1:
            self.add(2, "keep", {"task": DECIDE}, f"one of: {', '.join(sorted(tasks))}")
        return True

    def name_by_columns(self) -> bool:
        """Name the columns of subjects and sessions. Returns whether both are clear."""
        roles = ("subject", "session")
        missing = [role for role in roles if role not in self.found | self.rivals]
        n_files = len({part.file for part in self.parts})
        if missing and n_files > 1:
            pattern = "_".join(f"<{role}>" for role in missing)
            example = Path(*self.parts[0].file.parts[-2:])
            remark = f"the parts of a name like {example}, such as {pattern}"
            self.add(2, "file_names", DECIDE, remark)
        keys = [self.found[role] for role in roles if role in self.found]
        finer = splits_sessions(self.table, keys) if len(keys) == 2 else None
        cohort = splits_subjects(self.table, keys[0]) if "subject" in self.found else None
        for role in roles:
            self.leave_open(role)
            if role == "session" and finer:
                both = _flow([keys[1], finer])
                self.add(2, role, DECIDE, f"{finer} changes within a {keys[1]}: {both}, or either")
            elif role == "subject" and cohort:
                both = _flow([cohort, keys[0]])
                self.add(2, role, DECIDE, f"{both} if each {cohort} reuses names, else {keys[0]}")
            elif column := self.found.get(role):
                self.add(2, role, column, assumes=f"{column!r} names the {role}.")
            elif role in missing and n_files == 1:
                remark = f"the column that names the {role}; null if there is one only"
                self.add(2, role, DECIDE, remark)
        return len(keys) == 2

    def keys(self) -> None:
        roles = [role for role in ("subject", "session") if role in self.found]
        keys = [self.table[self.found[role]] for role in roles]
        if self.name_by_bids() or not self.name_by_columns():
            keys.append(pd.Series(self.rows.files(), self.table.index))
        sessions = self.table.groupby(keys, dropna=False, sort=False)
        if len(roles) == 2 or len(self.parts) > 1:
            session = np.asarray(sessions.ngroup(), np.int64)
            order = np.argsort(session, kind="stable")
            refuse_copies(self.rows.take(order), session[order], self.found.get("response_time"))
        self.order(sessions)
        group, subject = self.found.get("group"), self.found.get("subject")
        if group and subject and self.table.groupby(subject)[group].nunique().eq(1).all():
            self.add(2, "group", group, assumes=f"{group!r} names each subject's group.")

    def order(self, sessions: Any) -> None:
        trial = self.found.get("trial")
        if trial is None or not self.is_numeric(trial):
            self.assumptions.append("The rows are in the order in which the trials were run.")
            return
        steps = sessions[trial].diff().dropna()
        if (steps > 0).all():
            self.assumptions.append(f"The rows are in trial order, as {trial!r} confirms.")
        elif (sessions[trial].nunique() == sessions.size()).all():
            self.add(2, "order", trial, assumes=f"{trial!r} orders the trials; the rows do not.")
        elif column := explains_restarts(self.table, sessions.ngroup(), trial):
            remark = (
                f"{trial} recurs for each {column}. If that tells animals or sessions apart, add "
                f"it to `subject` or `session`, and put {trial}; otherwise null for the rows' order"
            )
            self.add(2, "order", DECIDE, remark)
        elif (steps <= 0).mean() < 0.1:
            self.comment(
                f"No `order`: {trial} restarts within a session, so the rows' order counts.", 2
            )
            self.assumptions.append(
                f"The rows are in trial order; {trial!r} restarts, and is not used."
            )
        else:
            remark = (
                f"{trial} repeats in a session: [block, {trial}], say, or null for the rows' order"
            )
            self.add(2, "order", DECIDE, remark)
        if (steps > 0).mean() > 0.9 and (gaps := int((steps > 1).sum())):
            self.assumptions.append(f"History carries across gaps in {trial!r} ({gaps:,} found).")

    def roles(self) -> None:
        choice, answer, outcome, stimulus = map(
            self.found.get, ("choice", "answer", "outcome", "stimulus")
        )
        values = self.choices(choice, answer if outcome else None)
        levels = numbers_and_words(self.table[stimulus])[0] if stimulus else None
        signed = levels is not None and levels.min() < 0
        if (
            choice
            and outcome
            and len(values) == 2
            and not (answer and self.has_words_among(answer, values))
        ):
            answer = None  # it can follow from those two, with no sign to guess
            self.comment(
                "If exactly one choice is rewarded on each trial, add `one_correct: true`.", 2
            )
        if answer and self.has_words_among(answer, values):
            self.add(2, "answer", answer, assumes=f"{answer!r} is the rewarded choice.")
        elif answer:
            remark = f"each choice's value, in the form of `choices`; {self.holds(answer)}"
            self.add(2, "answer", {"column": answer, "values": DECIDE}, remark)
        elif "answer" in self.rivals:
            self.leave_open("answer")
        elif signed and not outcome and "outcome" not in self.rivals and len(values) == 2:
            self.comment(f"The name of the choice that is correct when {stimulus} is above 0:", 2)
            self.add(2, "answer", {"column": stimulus, "positive": DECIDE})
            answer = stimulus
        if outcome and set(map(value_key, self.values(outcome))) in ({"0", "1"}, {"-1", "1"}):
            self.add(2, "outcome", outcome, assumes=f"{outcome!r} is 1 or true on rewarded trials.")
        elif outcome:
            value = {"column": outcome, "rewarded": DECIDE, "unrewarded": DECIDE}
            self.add(2, "outcome", value, f"two lists; {self.holds(outcome)}")
        self.leave_open("outcome")
        self.leave_open("response_time")
        self.response_time()
        self.model(*self.stimulus(levels), has_outcome=bool(answer or outcome))

    def choices(self, choice: str | None, side: str | None) -> list[Any]:
        if choice:
            self.add(2, "choice", choice, assumes=f"{choice!r} is the choice.")
        elif "choice" in self.rivals:
            side = None
            self.leave_open("choice")
        elif side:
            self.add(
                2, "choice", None, assumes=f"The choice follows from {side!r} and the outcome."
            )
        else:
            self.add(2, "choice", DECIDE, f"one of: {', '.join(self.table.columns[:30])}")
        column = choice or side
        values = self.values(column) if column else []
        # What BIDS, PsychoPy and jsPsych write for no response, beside two choices.
        silent = [value for value in values if fold(value) in MISSING] if choice else []
        silent = silent if len(values) - len(silent) == 2 else []
        values = [value for value in values if value not in silent]
        if [fold(value) for value in values] in (["left", "right"], ["l", "r"]):
            assumes = f"A positive weight favours {values[1]!r}."
            self.add(2, "choices", values, "a positive weight favours the second", assumes)
        else:
            self.comment("A name and a value for each choice, in the form {left: L, right: R}.", 2)
            self.comment("The first is the reference: a positive weight favours the other.", 2)
            self.add(2, "choices", DECIDE, self.holds(column) if column else "")
        if silent:
            self.add(2, "no_response", silent, assumes=f"{silent[0]!r} means no response.")
        elif len(values) != 2:
            self.add(2, "no_response", DECIDE, "a list of the values that mean no response, or []")
        if choice and (empty := int(self.table[choice].isna().sum())):
            self.assumptions.append(
                f"The {empty:,} trials with an empty {choice!r} had no response."
            )
        return values

    def response_time(self) -> None:
        column = self.found.get("response_time")
        if column is None or not self.is_numeric(column):
            return
        times = self.table[column].dropna()
        if times.empty or (times.diff() > 0).mean() > 0.9:  # a clock, not a duration
            return
        unit = "ms" if times.median() > 30 else "s"
        assumes = f"{column!r} is the response time, in {unit}."
        self.add(2, "response_time", {"column": column, "unit": unit}, assumes=assumes)

    def stimulus(self, levels: pd.Series | None) -> tuple[dict[str, Any], str]:
        column = self.found.get("stimulus")
        if column is None:
            rivals = ", ".join(self.rivals["stimulus"][:10])
            remark = "the column that the choice should follow"
            return {"column": DECIDE, "scale": "sd"}, f"{remark}: {rivals}?" if rivals else remark
        if levels is None:
            self.assumptions.append(f"{column!r} is the stimulus, as categories.")
            return {"column": column, "categorical": True}, self.holds(column)
        empty = {"missing": DECIDE} if self.table[column].hasnans else {}
        remark = "`missing`: an empty cell's number. Rows that are not trials need `drop` instead."
        remark = remark if empty else ""
        if self.table[column].head(100).astype("str").str.endswith("%").any():
            self.assumptions.append(f"{column!r} holds percentages: 25% is 0.25.")
        if levels.min() < 0:
            self.assumptions.append(f"{column!r} is the stimulus.")
            return {"column": column, "scale": "sd", **empty}, remark
        self.comment(
            f"{column} is never negative. If its low and high values call for different", 1
        )
        self.comment(
            f"choices, the stimulus's column is {column}. If it is only a strength, use", 1
        )
        self.comment(f"`product: [{column}, side]`, and declare `side: {{role: answer}}`.", 1)
        return {"column": DECIDE, "scale": "standard", **empty}, remark

    def model(self, stimulus: dict[str, Any], remark: str, has_outcome: bool) -> None:
        self.lines += ["", "  covariates:"]
        self.add(2, "stimulus", stimulus, remark)
        self.add(2, "previous_choice", {"role": "choice", "lag": 1})
        inputs, drivers = ["stimulus", "previous_choice", "bias"], []
        if has_outcome:
            self.add(2, "recent_reward", {"role": "outcome", "lag": 1, "filter": "tau"})
            drivers = ["recent_reward"]
        self.add(1, "choice_inputs", inputs)
        self.add(1, "transition_inputs", drivers, "what drives changes of state; [] for nothing")
        self.add(1, "state_counts", [1, 2, 3, 4], "cross-validation picks among these")
        ready_made = [name for name in self.table.columns if re.match("prev|last|lag", fold(name))]
        if ready_made:
            unused = ", ".join(ready_made)
            self.assumptions.append(f"History is computed from the rows. Not used: {unused}.")
