"""The held-out scores of every model of the choices, for the cohort and for each subject."""

from collections.abc import Iterator
from math import nan
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from statewise.choice.cohort.scores import bits, bits_interval
from statewise.report.summaries import Summaries
from statewise.report.tables.tidy import tidy, with_ends
from statewise.validation.intervals import Samples, share_interval


class _Model(NamedTuple):
    model: str
    fitted_to: str | None = None
    n_states: int | None = None
    transitions: str | None = None
    tau: float = nan
    reported: bool = False


# With its (session,) held-out log-likelihoods, and counts of choices that it predicted.
_Scored = tuple[_Model, xr.DataArray, xr.DataArray]


def _models(summaries: Summaries) -> Iterator[_Scored]:
    grid, own = summaries["selection"], summaries["subject_scores"]
    chosen, has_inputs = grid.attrs, bool(grid.attrs["has_inputs"])

    def model(fitted_to: str, K: int, driven: bool, tau: float = nan) -> _Model:
        is_reported = chosen["n_states"] == K
        if K == 1:
            return _Model("GLM", fitted_to, 1, reported=is_reported)
        is_reported &= driven == has_inputs and (np.isnan(tau) or tau == chosen["tau"])
        transitions = "input-driven" if driven else "fixed"
        return _Model("GLM-HMM", fitted_to, K, transitions, tau, bool(is_reported))

    for K in grid["n_states"].values.tolist():
        one = grid.sel(n_states=K)
        yield model("cohort", K, False), one["heldout_fixed"], one["n_predicted_fixed"]
        for n, tau in enumerate(grid["tau"].values if has_inputs and K > 1 else []):
            yield model("cohort", K, True, tau), one["heldout"][n], one["n_predicted"][n]
    for K in own["n_states"].values.tolist():
        one = own.sel(n_states=K)
        yield model("subject", K, has_inputs, chosen["tau"]), one["heldout"], one["n_predicted"]
    if checks := summaries.get("checks"):
        lapse = checks["heldout"].sel(model="Lapse")
        yield _Model("Lapse model", "cohort"), lapse, checks["lapse_n_predicted"]
    if "verdict" in (verdict := summaries.get("verdict", xr.Dataset())):
        for side, name in {"states": "with states", "rival": "without states"}.items():
            heldout = verdict[f"heldout_{side}"]
            yield _Model(f"The verdict's best model {name}"), heldout, heldout * nan


def score_tables(summaries: Summaries) -> dict[str, pd.DataFrame]:
    grid = summaries["selection"]
    models, *scores = zip(*_models(summaries), strict=True)
    heldout, predicted = (xr.DataArray(np.array(one), dims=("row", "session")) for one in scores)
    gain, samples = heldout - grid["coin"], Samples.from_subjects(grid["session_subject"])
    sums = xr.Dataset(
        {
            "scored": heldout.notnull() * grid["n_responses"],
            "judged": predicted.notnull() * grid["n_responses"],
            "predicted": predicted.fillna(0),
        }
    )
    accuracy = share_interval(samples.sums(sums["predicted"].T), samples.sums(sums["judged"].T))
    cohort = tidy(
        ["row"],
        n_trials=sums["scored"].sum("session"),
        **with_ends("bits", bits_interval(gain, grid)),
        **with_ends("accuracy", xr.DataArray(accuracy, dims=("estimate", "row"))),
    )
    own = sums.groupby(grid["session_subject"]).sum("session")
    by_subject = tidy(
        ["session_subject", "row"],
        n_trials=own["scored"],
        bits=bits(gain, grid, "session_subject"),
        accuracy=own["predicted"] / own["judged"].where(own["judged"] > 0),
    ).rename(columns={"session_subject": "subject"})
    described = pd.DataFrame(models).astype({"n_states": "Int64"})

    def named(table: pd.DataFrame, first: list[str]) -> pd.DataFrame:
        about = described.take(table.pop("row").to_numpy()).reset_index(drop=True)
        return pd.concat([table[first], about, table.drop(columns=first)], axis=1)

    return {"scores": named(cohort, []), "scores_by_subject": named(by_subject, ["subject"])}
