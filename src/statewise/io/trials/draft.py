"""A first study file for a trial table. Columns are guessed by name; signs and codes never are."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from statewise.drafts import DECIDE
from statewise.io.cells import as_labels, fold
from statewise.io.files import IBL_NAMES, find_tables
from statewise.io.tables import read_table
from statewise.io.trials.roles import value_key
from statewise.io.trials.rows import stack

# What labs call each column, likeliest first, in lower case and without punctuation.
_USUAL_NAMES = {
    "subject": "(sub|subj|subject|participant|animal|mouse|rat|monkey|observer)(idx?|name|nr|no)?",
    "session": "(session|sess|ses)(id|idx|num|number|nr|no|date)? date day run",
    "trial": "trials?(id|idx|index|num|number|nr|no|n)?",
    "choice": "choice response resp (choice|response|chosen)side decision action key(press)?",
    "answer": "(correct|reward(ed)?|target|stim(ulus)?)(side|choice|response|answer) answer side",
    "outcome": "(is)?correct rewarded outcome feedback(type)? reward accuracy hit success",
    "response_time": "(rt|reactiontime|responsetime|latency)(s|sec|ms)?",
    "group": "group genotype",
    "stimulus": r"signed\w+ stim(ulus)? evidence contrast coh(erence)? stim\w+ freq(uency)? cue",
}


def draft_choice_study(sources: Sequence[str], sheet: str | None = None) -> tuple[str, list[str]]:
    """The YAML of the `trials` and `choice` keys for these tables, and what it assumes."""
    files = find_tables(sources, ibl=True)
    frames = [read_table(file, sheet=sheet) for file in files]
    draft = _Draft(stack(frames, [str(file) for file in files]).table)
    draft.add(0, "trials", sources[0] if len(sources) == 1 else list(sources))
    draft.lines += ["", "choice:", "  table:"]
    if sheet:
        draft.add(2, "sheet", sheet)
    ibl_columns = {"contrastLeft", "contrastRight", "feedbackType", "probabilityLeft", "choice"}
    if files[0].name.startswith(IBL_NAMES) or ibl_columns <= set(draft.table.columns):
        draft.ibl()
    else:
        draft.keys(files, np.repeat(np.arange(len(files)), [len(frame) for frame in frames]))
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

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        self.lines: list[str] = []
        self.assumptions: list[str] = []
        self.found: dict[str, str] = {}
        plain = {name: re.sub(r"[\W_]", "", fold(name)) for name in table.columns}
        for role, patterns in _USUAL_NAMES.items():
            free = [name for name in plain if name not in self.found.values()]
            matches = (n for p in patterns.split() for n in free if re.fullmatch(p, plain[n]))
            if name := next(matches, None):
                self.found[role] = name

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

    def keys(self, files: list[Path], file_of_row: Any) -> None:
        missing = [role for role in ("subject", "session") if role not in self.found]
        if missing and len(files) > 1:
            pattern = "_".join(f"<{role}>" for role in missing)
            example = Path(*files[0].parts[-2:])
            self.add(
                2, "file_names", DECIDE, f"the parts of a name like {example}, such as {pattern}"
            )
        for role in ("subject", "session"):
            if column := self.found.get(role):
                self.add(2, role, column, assumes=f"{column!r} names the {role}.")
            elif len(files) == 1:
                self.add(
                    2, role, DECIDE, f"the column that names the {role}; null if there is one only"
                )
        keys = [
            self.table[self.found[role]] for role in ("subject", "session") if role in self.found
        ]
        self.order(self.table.groupby([*keys, file_of_row] if missing else keys, dropna=False))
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
        signed = stimulus and self.is_numeric(stimulus) and self.table[stimulus].min() < 0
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
        elif signed and not outcome and len(values) == 2:
            self.comment(f"The name of the choice that is correct when {stimulus} is above 0:", 2)
            self.add(2, "answer", {"column": stimulus, "positive": DECIDE})
            answer = stimulus
        if outcome and set(map(value_key, self.values(outcome))) in ({"0", "1"}, {"-1", "1"}):
            self.add(2, "outcome", outcome, assumes=f"{outcome!r} is 1 or true on rewarded trials.")
        elif outcome:
            value = {"column": outcome, "rewarded": DECIDE, "unrewarded": DECIDE}
            self.add(2, "outcome", value, f"two lists; {self.holds(outcome)}")
        self.response_time()
        self.model(*self.stimulus(bool(signed)), has_outcome=bool(answer or outcome))

    def choices(self, choice: str | None, side: str | None) -> list[Any]:
        if choice:
            self.add(2, "choice", choice, assumes=f"{choice!r} is the choice.")
        elif side:
            self.add(
                2, "choice", None, assumes=f"The choice follows from {side!r} and the outcome."
            )
        else:
            self.add(2, "choice", DECIDE, f"one of: {', '.join(self.table.columns[:30])}")
        column = choice or side
        values = self.values(column) if column else []
        if [fold(value) for value in values] in (["left", "right"], ["l", "r"]):
            assumes = f"A positive weight favours {values[1]!r}."
            self.add(2, "choices", values, "a positive weight favours the second", assumes)
        else:
            self.comment("A name and a value for each choice, in the form {left: L, right: R}.", 2)
            self.comment("The first is the reference: a positive weight favours the other.", 2)
            self.add(2, "choices", DECIDE, self.holds(column) if column else "")
        if len(values) != 2:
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

    def stimulus(self, signed: bool) -> tuple[dict[str, Any], str]:
        column = self.found.get("stimulus")
        if column is None:
            return {"column": DECIDE, "scale": "sd"}, "the column that the choice should follow"
        if not self.is_numeric(column):
            self.assumptions.append(f"{column!r} is the stimulus, as categories.")
            return {"column": column, "categorical": True}, self.holds(column)
        empty = {"missing": DECIDE} if self.table[column].hasnans else {}
        remark = "`missing` is the number that an empty cell counts as." if empty else ""
        if signed:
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
