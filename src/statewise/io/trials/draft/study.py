"""The whole draft, for `statewise init`, with its covariates and its model."""

import re
from collections.abc import Sequence
from typing import Any

from statewise.data.cells import fold
from statewise.io.files import IBL_NAMES, search_tables
from statewise.io.trials.draft.bandit import lacks_stimulus
from statewise.io.trials.draft.builder import Draft
from statewise.io.trials.draft.condition import add_condition
from statewise.io.trials.draft.detection import add_detection, detection_stimulus, find_detection
from statewise.io.trials.draft.roles import add_roles
from statewise.io.trials.draft.rows import drop_other_rows
from statewise.io.trials.draft.sessions import add_sessions
from statewise.io.trials.draft.signals import add_signals
from statewise.io.trials.guesses import is_trial_header
from statewise.io.trials.rows import read_parts
from statewise.io.undecided import DECIDE

_HISTORY_SPAN = 10  # trials
_FEW_CHOICES = 8  # each covariate of past choices takes about this number squared of weights


def draft_choice_study(
    sources: Sequence[str], sheets: Sequence[str] = (), *, no_stimulus: bool = False
) -> tuple[str, list[str]]:
    """The YAML of the `trials` and `choice` keys for these tables, and what it assumes."""
    parts, skipped = read_parts(search_tables(sources, ibl=True), sheets, (), is_trial_header)
    draft = Draft(parts)
    draft.assumptions += [f"{sentence}." for sentence in skipped]
    draft.add("trials", sources[0] if len(sources) == 1 else list(sources), depth=0)
    draft.lines += ["", "choice:", "  table:"]
    if sheets:
        draft.add("sheet", sheets[0] if len(sheets) == 1 else list(sheets))
    ibl_columns = {"contrastLeft", "contrastRight", "feedbackType", "probabilityLeft", "choice"}
    if parts[0].file.name.startswith(IBL_NAMES) or ibl_columns <= set(draft.table.columns):
        _add_ibl(draft)
    else:
        draft.guess()
        detection = None if no_stimulus else find_detection(draft)
        if no_stimulus or (not detection and lacks_stimulus(draft)):
            draft.has_stimulus = False
            draft.found.pop("stimulus", None)
            draft.assume("The task has no stimulus, so choices rest on earlier trials alone.")
        drop_other_rows(draft)
        add_sessions(draft)
        has_outcome = add_detection(draft, detection) if detection else add_roles(draft)
        add_condition(draft)
        stimulus, remark = None, ""
        if draft.has_stimulus:
            stimulus, remark = (
                detection_stimulus(draft, detection) if detection else _stimulus(draft)
            )
        _add_model(draft, stimulus, remark, has_outcome)
        add_signals(draft)
    return "\n".join(draft.lines) + "\n", draft.assumptions


def _add_ibl(draft: Draft) -> None:
    draft.add("format", "ibl", assumes="The IBL's codes: choice +1 is left, 0 is no response.")
    draft.add(
        "required_blocks",
        [0.2, 0.5, 0.8],
        "[] keeps training sessions too",
        "Only sessions with all three blocks and under 50 missed trials count.",
    )
    stimulus = {"difference": ["contrastRight", "contrastLeft"], "missing": 0, "scale": "sd"}
    _add_model(draft, stimulus, "", has_outcome=True)


def _stimulus(draft: Draft) -> tuple[dict[str, Any], str]:
    column, levels = draft.found.get("stimulus"), draft.stimulus_levels()
    if column is None:
        rivals = ", ".join(draft.rivals["stimulus"][:10])
        draft.comment("If the task has no stimulus, draft again with `init --no-stimulus`.", 1)
        remark = "the column that the choice should follow"
        return {"column": DECIDE, "scale": "sd"}, f"{remark}: {rivals}?" if rivals else remark
    if levels is None:
        draft.assume(f"{column!r} is the stimulus, as categories.")
        return {"column": column, "categorical": True}, draft.holds(column)
    empty = {"missing": DECIDE} if draft.table[column].hasnans else {}
    remark = "`missing`: an empty cell's number. Rows that are not trials need `drop` instead."
    remark = remark if empty else ""
    if draft.table[column].head(100).astype("str").str.endswith("%").any():
        draft.assume(f"{column!r} holds percentages: 25% is 0.25.")
    if levels.min() < 0:
        draft.assume(f"{column!r} is the stimulus.")
        return {"column": column, "scale": "sd", **empty}, remark
    draft.comment(f"{column} is never negative. If its low and high values call for different", 1)
    draft.comment(f"choices, the stimulus's column is {column}. If it is only a strength, use", 1)
    draft.comment(f"`product: [{column}, side]`, and declare `side: {{role: answer}}`.", 1)
    return {"column": DECIDE, "scale": "standard", **empty}, remark


def _add_model(
    draft: Draft, stimulus: dict[str, Any] | None, remark: str, has_outcome: bool
) -> None:
    draft.lines += ["", "  covariates:"]
    inputs, drivers = [], []
    if stimulus is not None:
        inputs = _add_stimulus(draft, stimulus, remark)
    elif has_outcome:
        rates = {"learning_rate": "fit", "forgetting_rate": "fit"}
        draft.add("value", {"q_learning": rates}, "what each choice has earned lately")
        inputs = ["value"]
    inputs += [*_add_history(draft, has_outcome), "bias"]
    if has_outcome:
        draft.add("recent_reward", {"role": "outcome", "lag": 1, "filter": "tau"})
        drivers = ["recent_reward"]
    draft.add("choice_inputs", inputs, depth=1)
    draft.add("transition_inputs", drivers, "what drives changes of state; [] for nothing", depth=1)
    draft.add("state_counts", [1, 2, 3, 4], "cross-validation picks among these", depth=1)
    ready_made = [name for name in draft.table.columns if re.match("prev|last|lag", fold(name))]
    if ready_made:
        unused = ", ".join(ready_made)
        draft.assume(f"History is computed from the rows. Not used: {unused}.")


def _add_stimulus(draft: Draft, stimulus: dict[str, Any], remark: str) -> list[str]:
    draft.add("stimulus", stimulus, remark)
    levels = draft.stimulus_levels()
    if stimulus.keys() & {"categorical", "role"} or (levels is not None and levels.nunique() <= 2):
        return ["stimulus"]
    saturation = {"of": "stimulus", "transform": "saturation"}
    draft.add("saturation", saturation, "lets the effect of strong stimuli level off")
    return ["stimulus", "saturation"]


def _add_history(draft: Draft, has_outcome: bool) -> list[str]:
    """Declare the habits that would otherwise pass for states, and return the choice inputs."""
    draft.add("previous_choice", {"role": "choice", "lag": 1})
    inputs, averages = ["previous_choice"], {"recent_choices": "previous_choice"}
    if has_outcome:
        draft.add("previous_reward", {"role": "outcome", "lag": 1})
        product = {"product": ["previous_choice", "previous_reward"]}
        draft.add("win_stay", product, "repeat a rewarded choice, and leave an unrewarded one")
        # Of several choices the first has no covariate, so the reward alone stands for its wins.
        inputs += ["previous_reward", "win_stay"] if draft.n_choices > 2 else ["win_stay"]
        averages["recent_wins"] = "win_stay"
    if draft.n_choices > _FEW_CHOICES:
        return inputs
    if not draft.has_stimulus:  # the values stand for the recent wins
        trace = {"of": "previous_choice", "filter": "fit"}
        draft.add("recent_choices", trace, "its average, over a span that is fitted")
        return [*inputs, "recent_choices"]
    for name, source in averages.items():
        remark = f"its average over about {_HISTORY_SPAN} trials"
        draft.add(name, {"of": source, "filter": _HISTORY_SPAN}, remark)
    return [*inputs, *averages]
