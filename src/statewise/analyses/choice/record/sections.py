"""The report's account of what a choice study excluded, and of how its fits went."""

import pandas as pd
import xarray as xr

from statewise.plots.section import Section, Table
from statewise.validation.convergence import COHORT, SUBJECTS


def _frame(summary: xr.Dataset, prefix: str) -> pd.DataFrame:
    names = (str(name) for name in summary.data_vars if str(name).startswith(f"{prefix}_"))
    return pd.DataFrame({name.removeprefix(f"{prefix}_"): summary[name].values for name in names})


def _tables(title: str, frame: pd.DataFrame, **columns: str) -> list[Table]:
    """A table, unless it is empty. Each of `columns` is "heading" or "heading:format"."""
    headings, formats = zip(*(text.partition(":")[::2] for text in columns.values()), strict=True)
    rows = [list(map(format, row, formats)) for row in frame[list(columns)].itertuples(False)]
    return [Table(title=title, columns=list(headings), rows=rows)] if rows else []


def exclusions(task: xr.Dataset) -> Section:
    dropped, kept = _frame(task, "excluded"), set(task["session_subject"].values.tolist())
    is_file = dropped["trials"] == 0  # a file or a sheet that was not read
    unread, dropped = dropped["reason"][is_file].tolist(), dropped[~is_file]
    reasons = dropped.groupby("reason", sort=False, as_index=False).agg(
        subjects=("subject", "nunique"), sessions=("sessions", "sum"), trials=("trials", "sum")
    )
    caption = (
        f"Kept: {task['n_trials'].sum().item():,} trials; {task.sizes['session']:,} sessions; "
        f"{len(kept):,} subjects. {task.attrs['n_no_response']:,} of those trials have no "
        "response: they keep their place in the sequence, and are neither fitted nor scored. "
    )
    if n_forced := task.attrs.get("n_forced"):
        caption += f"So it is with {n_forced:,} forced trials, which also count as history. "
    if dropped.empty:
        caption += "No trial was excluded." if unread else "Nothing was excluded."
    else:
        caption += f"Excluded: {dropped['trials'].sum():,} trials, each under its first reason."
    if gone := [name for name in dropped["subject"].unique() if name not in kept]:
        caption += f" Subjects with no trial left: {', '.join(gone)}."
    caption += "".join(f" {sentence}." for sentence in unread)
    counts = {"sessions": "Sessions affected:,", "trials": "Trials:,"}
    return Section(
        title="What was excluded",
        caption=caption,
        tables=_tables("By reason", reasons, reason="Reason", subjects="Subjects:,", **counts)
        + _tables("By subject", dropped, subject="Subject", reason="Reason", **counts),
        appendix=True,
    )


def _cautions(record: xr.Dataset) -> list[str]:
    """What the top of the report says: any unconverged fit, and doubts about the reported model."""
    stages, optima, warnings, poor = (
        _frame(record, name) for name in ("stage", "optimum", "warning", "mismatch")
    )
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
    if n := own["place"][(own["scope"] == SUBJECTS) & own["place"].str.endswith(" all")].nunique():
        cautions.append(f"Subjects whose own reported fit has a warning: {n}.")
    starts = optima["starts"][optima["model"] == model]
    if len(starts) > 1 and starts.iloc[0] == 1:
        cautions.append(
            f"Only 1 of {starts.sum()} starts reached the reported pooled optimum, so more starts "
            "may find a better one."
        )
    poor = poor.sort_values("gain", ascending=False)  # an odd subject can bend the cohort's states
    if names := list(poor["subject"][poor["model"] == model].unique()):
        listed = ", ".join(names[:8]) + f" and {len(names) - 8} more" * (len(names) > 8)
        cautions.append(
            f"Judged on their own data, these subjects' states are not the cohort's, so the "
            f"states' names may mislead for them (the furthest first): {listed}."
        )
    return cautions


def fits_record(record: xr.Dataset) -> Section:
    stages, optima, warnings, poor = (
        _frame(record, name) for name in ("stage", "optimum", "warning", "mismatch")
    )
    optima["behind"] = optima.groupby("model")["log_likelihood"].transform("first")
    optima["behind"] -= optima["log_likelihood"]
    model = record.attrs["reported"]
    reported = optima["model"] == model
    optimum = {
        "rank": "Optimum",
        "starts": "Starts",
        "log_likelihood": "Log-likelihood:,.1f",
        "behind": "Below the best:,.1f",
        "stop": "Ended",
    }
    return Section(
        title="Convergence and optima",
        caption=(
            f"{stages['fits'].sum() - stages['unconverged'].sum():,} of {stages['fits'].sum():,} "
            "cross-validated fits converged. Each keeps the start with the highest posterior on "
            "its training data. An optimum that was “outpaced” was given up once it could not "
            "catch the best, so its log-likelihood is short of its summit. "
            + "No subject's own data contradict the cohort's states."
            * poor.empty
        ),
        warnings=_cautions(record),
        tables=[
            *_tables(f"Optima of the pooled fit to all data: {model}", optima[reported], **optimum),
            *_tables(
                "Optima of the other pooled models", optima[~reported], model="Model", **optimum
            ),
            *_tables(
                "Convergence, over all folds",
                stages,
                scope="Fitted to",
                model="Model",
                fits="Fits:,",
                unconverged="Unconverged:,",
                gradient_norm="Largest gradient norm:.2g",
                starts="Starts",
                median_at_best="Median starts at the best:g",
                found_once="Fits whose best was found once:,",
            ),
            *_tables(
                "Fits with warnings",
                warnings,
                scope="Fitted to",
                model="Model",
                place="Fit",
                text="Warning",
            ),
            *_tables(
                "States that a subject's own data do not show",
                poor,
                model="Model",
                subject="Subject",
                state="State",
                resemblance="Resemblance of its own best state, from −1 to 1:.2f",
                gain="Nats gained with other states:.1f",
                occupancy="Share of its trials:.3f",
            ),
        ],
        appendix=True,
    )
