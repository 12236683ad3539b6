"""The verdict on the states, and what explains the choices besides them."""

import numpy as np
import pandas as pd
import xarray as xr

from statewise.analyses.choice.verdict.wording import RIVAL, answers, limits, untested
from statewise.analyses.parts import as_summary
from statewise.choice.cohort.scores import bits, bits_interval, gain_finding, gain_test
from statewise.choice.contest.suspects import STUDY
from statewise.support.arrays import Array
from statewise.validation.findings import Finding, share_finding
from statewise.validation.verdict import Verdict

_MOST_POINTS = 3_000  # of a path that is drawn
_TESTED = {
    "gain_over_rival": "The contest: states against the best model without them",
    "gain_of_transition_inputs": "The contest: input-driven against fixed transitions",
}
_KEPT = [
    "verdict",
    "gain",
    "best_n_states",
    "subject_verdict",
    "subject_gain",
    "input_gain",
    "heldout_states",
    "heldout_rival",
    "transition_inputs_supported",
]


def _explained(contest: xr.Dataset) -> dict[str, xr.DataArray]:
    """What each addition, and the whole rival, gains over the study's GLM, also by subject."""
    glms = contest["heldout_glm"]
    models = [glms.drop_sel(added=STUDY), contest["heldout_rival"].expand_dims(added=[RIVAL])]
    gains = xr.concat(models, "added") - glms.sel(added=STUDY, drop=True)
    gains = gains.rename(added="source")
    own = bits(gains, contest, "session_subject").rename(session_subject="subject")
    own = own.sel(subject=contest["subject"]).transpose("subject", "source")
    return {"explained": bits_interval(gains, contest), "subject_explained": own}


def _by_count(contest: xr.Dataset) -> xr.DataArray:
    """(estimate, n_states): the gain over the rival of the best model with so many states."""
    models = contest["heldout_switching"].stack(model=["transitions", "fit"]).reset_index("model")
    best = models.isel(model=models.sum("session", skipna=False).argmax("model"))
    return bits_interval(best.reset_coords(drop=True) - contest["heldout_rival"], contest)


def _paths(contest: xr.Dataset) -> xr.Dataset:
    """Every subject's smoothed paths along `step`, as means over short runs of trials.

    All are kept, so that the figure can show any subject with no new summary.
    """
    lengths, names = contest["n_trials"].values, contest["session_name"].values
    subject = pd.factorize(contest["session_subject"].values)[0]  # in the order of `subject`
    day = np.cumsum(np.append(False, names[1:] != names[:-1]))  # blocks share their session's name
    trials = pd.DataFrame({"subject": subject.repeat(lengths), "day": day.repeat(lengths)})
    own = trials.groupby("subject")["day"]
    place, width = own.cumcount().to_numpy(), 1 + own.transform("size").to_numpy() // _MOST_POINTS
    starts = np.flatnonzero(place % width == 0)

    def means(values: Array) -> Array:
        sums = np.add.reduceat(values, starts, dtype=float)
        return np.asarray((sums.T / np.diff(starts, append=len(place))).T)

    paths = contest[["bias", "stimulus_gain"]].sel(path="smoothed", drop=True)
    return xr.Dataset(
        {name: (("step", "choice"), means(paths[name].values)) for name in paths}
        | {
            "step_subject": ("step", trials["subject"].to_numpy()[starts]),
            "day": ("step", (trials["day"] - own.transform("first")).to_numpy()[starts]),
        },
        {"step": means(place + 1), "choice": contest["choice"].values},
    )


def _findings(contest: xr.Dataset) -> list[Finding]:
    states, rival, best = (
        contest["heldout_states"],
        contest["heldout_rival"],
        contest["best_n_states"],
    )
    is_largest = bool(best == contest["n_states"].max())
    winner = states if states.sum() > rival.sum() else rival
    findings = [
        Finding(
            "states_supported",
            "1 if states predict held-out choices clearly better than the best model without them",
            int(contest["verdict"] == Verdict.SUPPORTED),
        ),
        gain_finding(
            "gain_over_rival",
            "The held-out gain of states over the best model without them",
            states - rival,
            contest,
        ),
        Finding(
            "best_n_states",
            "The contest's number of states, which is 1 unless states are supported"
            + ". It is the largest that was tried, so there may be more" * is_largest,
            int(best),
        ),
        Finding("best_n_states_is_largest", "1 if no more states were tried", int(is_largest)),
        share_finding(
            "share_subjects_with_states",
            "The share of subjects whose own sessions support states",
            contest["subject_verdict"].values == Verdict.SUPPORTED,
        ),
        gain_finding(
            "best_model_heldout_bits",
            "The held-out gain over a coin of the contest's better side, the one "
            + ("with states" if winner is states else "without states"),
            winner - contest["coin"],
            contest,
        ),
        Finding(
            "transition_inputs_supported",
            "1 if states are supported, and the transition inputs clearly improve on them",
            int(contest["transition_inputs_supported"]),
        ),
    ]
    if contest.attrs["has_inputs"]:
        meaning = "The contest's held-out gain of input-driven over fixed transitions"
        meaning += (
            f", in bits a trial, with a 95% interval {contest['input_gain'].attrs['samples']}"
        )
        findings.append(
            Finding("gain_of_transition_inputs", meaning, *contest["input_gain"].values)
        )
    return findings


def summarise(contest: xr.Dataset) -> xr.Dataset:
    """`contest` is what `run_contest` returned, or else says why it was not run."""
    if reason := contest.attrs.get("why_not_run"):
        simulated = contest.attrs["simulated"]
        return as_summary(xr.Dataset(), simulated, notes=[reason], answers=[untested(reason)])
    summary = contest[_KEPT].assign(_explained(contest)).assign(count_gain=_by_count(contest))
    summary = summary.assign(_paths(contest))
    summary.attrs = {name: contest.attrs[name] for name in ("has_inputs", "has_stimulus")}
    findings = _findings(contest)
    tests = [gain_test(_TESTED[one.name], one, contest) for one in findings if one.name in _TESTED]
    return as_summary(
        summary,
        contest.attrs["simulated"],
        findings,
        limits(contest),
        answers=answers(summary),
        tests=tests,
    )
