"""The contest's result in plain sentences."""

import numpy as np
import xarray as xr

from statewise.choice.contest.decision import SMALLEST_GAIN
from statewise.validation.findings import Answer
from statewise.validation.intervals import Samples
from statewise.validation.verdict import Verdict

RIVAL = "the best model without states"
_QUESTION = "Do the choices come from hidden states?"
INPUTS_QUESTION = "Do the transition inputs drive the switches?"
_MOST_NAMED = 3


def _amount(estimate: xr.DataArray, sign: int = 1) -> str:
    value, (low, high) = sign * estimate.values[0], np.sort(sign * estimate.values[1:])
    ends = f" (95% interval {low:z.4f} to {high:z.4f})" if np.isfinite(low) else ""
    return f"{value:z.4f} bits a trial{ends}".replace("-", "−")


def _cohort(summary: xr.Dataset) -> str:
    gain, verdict = summary["gain"], summary["verdict"].item()
    if verdict == Verdict.RIVAL_WINS:
        return (
            "No: a model without states does better. It predicts held-out choices better than "
            f"states do, by {_amount(gain, -1)}."
        )
    if verdict == Verdict.CANNOT_TELL:
        is_small = gain[1] > 0 or gain[2] < SMALLEST_GAIN
        small = f" A gain under {SMALLEST_GAIN} is too small to count." * bool(is_small)
        return (
            f"These data cannot tell, so states are not supported. Their gain over {RIVAL}, on "
            f"held-out choices, is {_amount(gain)}.{small}"
        )
    count = f"The best number of states is {summary['best_n_states'].item()}"
    if summary["best_n_states"] == summary["n_states"].max():
        count += ", which is the largest that was tried, so there may be more"
    return (
        f"Yes: states are supported. They predict held-out choices better than {RIVAL}, by "
        f"{_amount(gain)}. {count}."
    )


def _subjects(summary: xr.Dataset) -> str:
    verdicts = summary["subject_verdict"].values.tolist()
    if len(verdicts) == 1:
        return ""
    supported, beaten, unclear = (verdicts.count(one) for one in Verdict)
    return (
        f" Taken one at a time, states are supported in {supported} of the {len(verdicts)} "
        f"subjects, the model without them does better in {beaten}, and the data cannot tell in "
        f"{unclear}."
    )


def _explanation(summary: xr.Dataset) -> str:
    gains = summary["explained"].drop_sel(source=RIVAL)
    value, low, _ = gains.values
    clear = [n for n in np.argsort(-value) if low[n] > 0 and value[n] >= SMALLEST_GAIN]
    if not clear:
        return "Nothing that was tried clearly improves on a GLM with the study's own covariates."
    named = [f"{gains['source'].values[n]} ({value[n]:.3f})" for n in clear[:_MOST_NAMED]]
    return (
        "A GLM with the study's own covariates gains most, in bits a held-out trial, from: "
        f"{'; '.join(named)}. Such effects can stand in for each other, and states can stand in "
        "for any of them."
    )


def _inputs(summary: xr.Dataset) -> str:
    gain = _amount(summary["input_gain"])
    if summary["transition_inputs_supported"]:
        return f"Yes. Beyond their direct effects on the choice, they gain {gain}."
    if summary["verdict"] != Verdict.SUPPORTED:
        return "That is not supported, since the states themselves are not."
    return f"That is not supported. Beyond their direct effects on the choice, they gain {gain}."


def untested(reason: str) -> Answer:
    text = (
        f"This study did not test that. {reason} Beating a plain GLM is no evidence for states, so "
        "what follows about them is only a description."
    )
    return Answer(_QUESTION, text, is_verdict=True)


def answers(summary: xr.Dataset) -> list[Answer]:
    text = _cohort(summary) + _subjects(summary)
    found = [Answer(_QUESTION, text, is_verdict=True)]
    if summary["verdict"] != Verdict.SUPPORTED:
        found.append(Answer("What explains the choices, if not states?", _explanation(summary)))
    if summary.attrs["has_inputs"]:
        found.append(Answer(INPUTS_QUESTION, _inputs(summary)))
    return found


def limits(contest: xr.Dataset) -> list[str]:
    """What the study lacks, and what the contest did without it."""
    about, notes = contest.attrs, []
    if not about["has_stimulus"]:
        notes.append("The study has no stimulus, so the contest ran without its shape and gain.")
    if not about["has_outcome"]:
        notes.append(
            "The study has no outcomes, so neither side knows of rewards, and states could stand "
            "in for win-stay or for learning from rewards."
        )
    if (n_choices := contest.sizes["choice"] + 1) > 2:
        notes.append(f"There are {n_choices} choices, and each has its own history and drift.")
    if (most := contest["n_states"].max().item()) < about["most_states_asked"]:
        notes.append(f"The contest tried at most {most} states, since more have too many weights.")
    if about["in_blocks"]:
        notes.append(
            "There are fewer sessions than folds, so contiguous blocks of trials took the place "
            "of sessions, and the verdict says nothing of other days."
        )
    if not Samples.from_subjects(contest["session_subject"]).are_subjects:
        notes.append(
            "With fewer than three subjects, the interval is over sessions, and the verdict "
            "speaks for these subjects alone."
        )
    if about["has_inputs"] and np.isfinite(about["tau"]):
        notes.append(f"The contest filtered the transition inputs with τ = {about['tau']:g}.")
    return notes
