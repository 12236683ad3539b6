"""Real animals and cohorts from seven data sets, each with a design that its lab might declare."""

from pathlib import Path

from benchmarks.mice import choice_settings
from statewise import build_design, read_trials
from statewise.choice.covariates.design import Design

_HISTORY = {
    "previous_choice": {"role": "choice", "lag": 1},
    "previous_reward": {"role": "outcome", "lag": 1},
    "win_stay": {"product": ["previous_choice", "previous_reward"]},
    "recent_choice": {"of": "previous_choice", "filter": 4},
    "recent_reward": {"of": "previous_reward", "filter": 4},
    "recent_wins": {"of": "win_stay", "filter": 4},
}
_SIDES = {"choices": ["left", "right"]}
_DRUG = {
    "session": "Session",
    "order": "Trial",
    "choice": "Choice",
    "outcome": "Hit",
    "choices": [0, 1],
}
_HUMAN = {"subject": "subj_idx", "session": ["session", "block"], "choice": "response"}

# The file, how to read it, and the first choice input.
_TASKS = {
    "drug": ("drug/mice.parquet", _DRUG, {"column": "ILD", "scale": "sd"}),
    "human": (
        "human/visual_motion_2afc_fd.csv",
        _HUMAN | {"choices": [0, 1], "answer": {"column": "stimulus", "positive": "1"}},
        {"column": "stimulus", "scale": "sd"},
    ),
    "bandit": (
        "bandit/mice.parquet",
        _SIDES | {"outcome": "reward"},
        {"of": "win_stay", "filter": 8},
    ),
    "learning mouse": (
        "learning/mouse.parquet",
        _SIDES | {"answer": "answer"},
        {"column": "contrast"},
    ),
    "learning rat": (
        "learning/rat.parquet",
        _SIDES | {"answer": "answer"},
        {"difference": ["tone_a", "tone_b"]},
    ),
    "pupil": (
        "pupil/mice.parquet",
        {"choices": ["nogo", "go"], "outcome": "correct"},
        {"column": "signal"},
    ),
    "clicks": (
        "clicks/all_trials.parquet",
        _SIDES | {"answer": {"column": "gamma", "positive": "right"}},
        {"column": "click_diff", "scale": "sd"},
    ),
}


def animal_design(data: Path, task: str, subjects: str = "", driven: bool = True) -> Design:
    """Of the `subjects` between spaces, or all of them; with transition inputs if `driven`."""
    chosen = {"subjects": subjects.split()}
    if task == "ibl":
        trials = read_trials(data / "ibl", {"format": "ibl", "min_sessions": 1} | chosen)
        design = build_design(trials, choice_settings("ibl"), tau=4)
    else:
        file, table, evidence = _TASKS[task]
        inputs = {
            "covariates": _HISTORY | {"evidence": evidence},
            "choice_inputs": ["evidence", "previous_choice", "win_stay", "bias"],
            "transition_inputs": ["recent_choice", "recent_wins", "recent_reward"],
        }
        design = build_design(read_trials(data / file, table | chosen), inputs)
    return design if driven else design.without_inputs()
