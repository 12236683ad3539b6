"""The report's account of what a choice study excluded, and of how its fits went."""

from collections.abc import Mapping

import pandas as pd
import xarray as xr

from statewise.plots.section import Column, Section, Table, table
from statewise.validation.convergence import COHORT, SUBJECTS

_MANY_MISSES = 0.05  # of the trials


def _frame(summary: xr.Dataset, prefix: str) -> pd.DataFrame:
    names = (str(name) for name in summary.data_vars if str(name).startswith(f"{prefix}_"))
    return pd.DataFrame({name.removeprefix(f"{prefix}_"): summary[name].values for name in names})


def _filled(*tables: Table) -> list[Table]:
    return [one for one in tables if one.rows]


def _many_misses(task: xr.Dataset) -> list[str]:
    share = task.attrs["n_no_response"] / task["n_trials"].sum().item()
    if share < _MANY_MISSES or task.attrs.get("miss"):
        return []
    return [
        f"{share:.0%} of the trials have no response, and the model leaves them out, so it cannot "
        "find a state in which a subject stops responding. To fit them as a choice of their own, "
        "add `no_response_as: miss` under `choice.table`."
    ]


def exclusions(task: xr.Dataset) -> Section:
    dropped, kept = _frame(task, "excluded"), set(task["session_subject"].values.tolist())
    is_file = dropped["trials"] == 0  # a file or a sheet that was not read
    unread, dropped = dropped["reason"][is_file].tolist(), dropped[~is_file]
    reasons = dropped.groupby("reason", sort=False, as_index=False).agg(
        subjects=("subject", "nunique"), sessions=("sessions", "sum"), trials=("trials", "sum")
    )
    caption = (
        f"Kept: {task['n_trials'].sum().item():,} trials; {task.sizes['session']:,} sessions; "
        f"{len(kept):,} subjects. "
    )
    if n_missed := task.attrs["n_no_response"]:
        fate = "keep their place in the sequence, and are neither fitted nor scored"
        if miss := task.attrs.get("miss"):
            fate = f"are fitted and scored as the choice “{miss}”"
        caption += f"{n_missed:,} of those trials have no response: they {fate}. "
    if n_forced := task.attrs.get("n_forced"):
        caption += (
            f"{n_forced:,} forced trials count as history, but are neither fitted nor scored. "
        )
    if dropped.empty:
        caption += "No trial was excluded." if unread else "Nothing was excluded."
    else:
        caption += f"Excluded: {dropped['trials'].sum():,} trials, each under its first reason."
    if gone := [name for name in dropped["subject"].unique() if name not in kept]:
        caption += f" Subjects with no trial left: {', '.join(gone)}."
    caption += "".join(f" {sentence}." for sentence in unread)
    by_reason = table(
        "By reason",
        ("Reason", reasons["reason"], ""),
        ("Subjects", reasons["subjects"], ","),
        ("Sessions affected", reasons["sessions"], ","),
        ("Trials", reasons["trials"], ","),
    )
    by_subject = table(
        "By subject",
        ("Subject", dropped["subject"], ""),
        ("Reason", dropped["reason"], ""),
        ("Sessions affected", dropped["sessions"], ","),
        ("Trials", dropped["trials"], ","),
    )
    tables = _filled(by_reason, by_subject)
    return Section(
        title="What was excluded",
        caption=caption,
        warnings=_many_misses(task),
        tables=tables,
        appendix=True,
    )


def _frames(record: xr.Dataset) -> list[pd.DataFrame]:
    return [_frame(record, name) for name in ("stage", "optimum", "warning", "mismatch")]


def _cautions(record: xr.Dataset) -> list[str]:
    """What the top of the report says: any unconverged fit, and doubts about the reported model."""
    stages, optima, warnings, poor = _frames(record)
    model, cautions = record.attrs["reported"], []
    if n_blocks := record.attrs.get("n_blocks"):
        cautions.append(
            f"There are fewer sessions than folds, so the folds are made of {n_blocks} contiguous "
            "blocks of trials. Held-out scores and their intervals count these blocks in place of "
            "sessions, and say nothing of other days."
        )
    if unconverged := stages["unconverged"].sum():
        cautions.append(f"{unconverged:,} of {stages['fits'].sum():,} fits did not converge.")
    own = warnings[warnings["model"] == model]
    pooled = own[(own["scope"] == COHORT) & (own["place"] == "fold all")]
    cautions += [f"The reported pooled model: {text}" for text in pooled["text"]]
    warned = own["place"][(own["scope"] == SUBJECTS) & own["place"].str.endswith(" all")]
    if len(warned):
        cautions.append(f"Subjects whose own reported fit has a warning: {warned.nunique()}.")
    starts = optima["starts"][optima["model"] == model]
    if len(starts) > 1 and starts.iloc[0] == 1:
        cautions.append(
            f"Only 1 of {starts.sum()} starts reached the reported pooled optimum, so more starts "
            "may find a better one."
        )
    poor = poor.sort_values("gain", ascending=False)  # an odd subject can bend the cohort's states
    if names := list(poor["subject"][poor["model"] == model].unique()):
        listed = ", ".join(names[:8])
        if len(names) > 8:
            listed += f" and {len(names) - 8} more"
        cautions.append(
            f"Judged on their own data, these subjects' states are not the cohort's, so the "
            f"states' names may mislead for them (the furthest first): {listed}."
        )
    return cautions


def _optimum_columns(optima: pd.DataFrame) -> list[Column]:
    best = optima.groupby("model")["log_likelihood"].transform("first")
    return [
        ("Optimum", optima["rank"], ""),
        ("Starts", optima["starts"], ""),
        ("Log-likelihood", optima["log_likelihood"], ",.1f"),
        ("Below the best", best - optima["log_likelihood"], ",.1f"),
        ("Ended", optima["stop"], ""),
    ]


def fits_record(record: xr.Dataset, state_names: Mapping[str, str] | None = None) -> Section:
    """`state_names` are the user's, for the reported model."""
    stages, optima, warnings, poor = _frames(record)
    model = record.attrs["reported"]
    reported, others = optima[optima["model"] == model], optima[optima["model"] != model]
    states = [
        (state_names or {}).get(state, state) if own == model else state
        for own, state in zip(poor["model"], poor["state"], strict=True)
    ]
    caption = (
        f"{stages['fits'].sum() - stages['unconverged'].sum():,} of {stages['fits'].sum():,} "
        "cross-validated fits converged. Each keeps the start with the highest posterior on "
        "its training data. A start that was “outpaced” was given up for climbing too slowly, so "
        "it is short of its summit, which may be one of the others. An optimum marked “joined” "
        "was first found by a retry."
    )
    if poor.empty:
        caption += " No subject's own data contradict the cohort's states."
    tables = _filled(
        table(f"Optima of the pooled fit to all data: {model}", *_optimum_columns(reported)),
        table(
            "Optima of the other pooled models",
            ("Model", others["model"], ""),
            *_optimum_columns(others),
        ),
        table(
            "Convergence, over all folds",
            ("Fitted to", stages["scope"], ""),
            ("Model", stages["model"], ""),
            ("Fits", stages["fits"], ","),
            ("Unconverged", stages["unconverged"], ","),
            ("Largest gradient norm", stages["gradient_norm"], ".2g"),
            ("Starts", stages["starts"], ""),
            ("Median starts at the best", stages["median_at_best"], "g"),
            ("Fits whose best was found once", stages["found_once"], ","),
        ),
        table(
            "Fits with warnings",
            ("Fitted to", warnings["scope"], ""),
            ("Model", warnings["model"], ""),
            ("Fit", warnings["place"], ""),
            ("Warning", warnings["text"], ""),
        ),
        table(
            "States that a subject's own data do not show",
            ("Model", poor["model"], ""),
            ("Subject", poor["subject"], ""),
            ("State", states, ""),
            ("Resemblance of its own best state, from −1 to 1", poor["resemblance"], ".2f"),
            ("Nats gained with other states", poor["gain"], ".1f"),
            ("Share of its trials", poor["occupancy"], ".3f"),
        ),
    )
    title, cautions = "Convergence and optima", _cautions(record)
    return Section(title=title, caption=caption, warnings=cautions, tables=tables, appendix=True)
