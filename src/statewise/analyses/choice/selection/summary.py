"""What cross-validation says about K and τ, for the cohort and for its subjects."""

import math
from collections.abc import Mapping, Sequence

import xarray as xr

from statewise.choice.cohort.folds import count_sessions
from statewise.choice.cohort.scores import (
    gain_finding,
    gain_test,
    heldout_bits,
    preferred_states,
    score_grid,
)
from statewise.validation.findings import Finding, share_finding, with_findings, with_tests

_TESTED = {
    "gain_over_glm": "The reported model against one state, which is no evidence for states",
    "gain_over_fixed": "The reported model against fixed transitions",
}


def select(
    fixed: Mapping[int, xr.Dataset],
    driven: Mapping[int, Sequence[xr.Dataset]],
    taus: Sequence[float],
    n_states: int | str,
    tau: float | str,
    contest_states: int = 1,
) -> xr.Dataset:
    """Compare the pooled fits, and settle "auto" for the reported `n_states` and `tau`.

    `driven` has a fit for each of `taus`, which is [NaN] if no covariate uses τ. With no transition
    inputs it repeats `fixed`. The automatic K is the contest's, `contest_states`, if that is above
    1. Otherwise it is the one that best describes the choices with the study's own covariates.

    The result has `heldout` (n_states, tau, session) and `heldout_fixed` (n_states, session) in
    nats, and `bits`, `fold_bits` and `log_likelihood` (of all the data) for each of the two.
    """
    counts = sorted(fixed)
    keyed = {(K, n): driven[K][n] for K in counts for n in range(len(taus))}
    scores = score_grid(keyed, {"n_states": counts, "tau": range(len(taus))})
    plain = score_grid({(K,): fixed[K] for K in counts}, {"n_states": counts})
    for grid in (scores, plain):
        grid["bits"] = heldout_bits(grid)
        grid["fold_bits"] = heldout_bits(grid, "session_fold").rename(session_fold="fold")
    for name in ("heldout", "n_predicted", "bits", "fold_bits", "log_likelihood"):
        scores[f"{name}_fixed"] = plain[name]

    best_taus = scores["bits"].argmax("tau")
    assert isinstance(best_taus, xr.DataArray)
    at_tau = best_taus if isinstance(tau, str) else list(taus).index(tau)
    preferred = preferred_states(scores["heldout"].isel(tau=at_tau), scores)
    automatic_states = contest_states if contest_states in counts[1:] else preferred
    K = automatic_states if isinstance(n_states, str) else n_states
    best_tau = int(best_taus.sel(n_states=K))
    chosen = best_tau if isinstance(at_tau, xr.DataArray) else at_tau
    reported = scores.sel(n_states=K, tau=chosen)

    def gain(name: str, meaning: str, over: xr.DataArray) -> Finding:
        return gain_finding(name, meaning, reported["heldout"] - over, scores)

    n_subjects = len(set(scores["session_subject"].values))
    findings = [
        Finding("n_subjects", "Subjects after inclusion", n_subjects),
        Finding("n_sessions", "Sessions after inclusion", count_sessions(scores)),
        Finding("n_trials", "Trials after inclusion", int(scores["n_trials"].sum())),
        Finding("n_states", "The number of states that is reported", K),
        Finding(
            "descriptive_n_states",
            "The fewest states that no other number clearly beats, with the study's covariates "
            "alone. It is no evidence for states",
            preferred,
        ),
        Finding(
            "pooled_log_likelihood",
            "The pooled model's log-likelihood of all the data, in nats",
            float(reported["log_likelihood"]),
        ),
        gain("heldout_bits", "The pooled model's held-out gain over a coin", scores["coin"]),
        gain("gain_over_glm", "Its gain over one state", plain["heldout"].sel(n_states=1)),
    ]
    has_inputs = any(fits.sizes["input"] for fits in keyed.values())
    if has_inputs:
        over = reported["heldout_fixed"]
        findings.append(gain("gain_over_fixed", "Its gain over fixed transitions", over))
    if K > 1 and not math.isnan(taus[0]):
        findings.append(Finding("best_tau", "The τ with the best held-out score", taus[best_tau]))
    automatic = n_states == "auto" or (tau == "auto" and len(taus) > 1)
    tests = [gain_test(_TESTED[one.name], one, scores) for one in findings if one.name in _TESTED]
    summary = with_findings(scores.assign_coords(tau=list(taus)), findings)
    summary = with_tests(summary, tests if K > 1 else [])
    summary.attrs |= {"n_states": K, "tau": taus[chosen], "has_inputs": int(has_inputs)}
    return summary.assign_attrs(chosen_automatically=int(automatic))


def score_subjects(fits: Mapping[int, xr.Dataset], n_states: int) -> xr.Dataset:
    """Each subject's held-out `bits` (n_states, subject) under its own fits."""
    scores = score_grid({(K,): fits[K] for K in fits}, {"n_states": sorted(fits)})
    by_subject = heldout_bits(scores, "session_subject").rename(session_subject="subject")
    gain = scores["heldout"].sel(n_states=n_states) - scores["coin"]
    meaning = "The subjects' own models' held-out gain over a coin"
    findings = [gain_finding("subject_heldout_bits", meaning, gain, scores)]
    if n_states > 1:
        ahead = (by_subject.sel(n_states=n_states) - by_subject.sel(n_states=1)).dropna("subject")
        meaning = "The share of subjects whose own model beats their own one-state model"
        findings.append(share_finding("share_subjects_beating_glm", meaning, ahead.values > 0))
        matched = fits[n_states]["well_matched"].all("state")
        meaning = "The share of subjects whose own data show the cohort's states, and no others"
        findings.append(share_finding("share_subjects_well_matched", meaning, matched.values))
    return with_findings(scores.drop_vars("log_likelihood").assign(bits=by_subject), findings)
