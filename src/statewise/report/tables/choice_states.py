"""The tables of the reported choice model, from summaries/behaviour.nc."""

import pandas as pd
import xarray as xr

from statewise.report.tables.tidy import tidy, with_ends


def _weights(behaviour: xr.Dataset, by: list[str]) -> pd.DataFrame:
    """The choice weights, and below them the transition weights. `by` may name the subject."""
    prefix = "subject_" if by else ""
    choice = with_ends("weight", behaviour[f"{prefix}weights_interval"])
    rows = tidy([*by, "state", "against", "covariate"], **choice, unit=behaviour["covariate_unit"])
    parts = [rows.rename(columns={"against": "choice"}).assign(kind="choice")]
    if behaviour.sizes["state"] > 1 and behaviour.sizes["input"]:
        moves = with_ends("weight", behaviour[f"{prefix}transition_weights_interval"])
        rows = tidy([*by, "state", "input"], **moves, unit=behaviour["input_unit"])
        parts.append(rows.rename(columns={"input": "covariate"}).assign(kind="transition"))
    table = pd.concat(parts)
    return table[["kind", *table.columns.drop("kind")]]


def _measures(profile: xr.DataArray) -> dict[str, xr.DataArray]:
    return {name: profile.sel(measure=name) for name in profile["measure"].values.tolist()}


def _states(behaviour: xr.Dataset) -> dict[str, pd.DataFrame]:
    trials = behaviour["state_trials"]
    own = trials.groupby(behaviour["session_subject"].rename("subject")).sum()
    unknown = xr.full_like(behaviour["profile"].isel(measure=0, drop=True), float("nan"))
    estimates = _measures(behaviour["profile"]) | {"dwell": behaviour.get("dwell_median", unknown)}
    columns = {k: v for name, one in estimates.items() for k, v in with_ends(name, one).items()}
    by_subject = tidy(
        ["subject", "state"],
        n_trials=own.sel(subject=behaviour["subject"]),
        **_measures(behaviour["subject_profile"]),
        dwell=behaviour.get("dwell", unknown[0]),
    )
    by_session = tidy(
        ["session", "state"], n_trials=trials, **_measures(behaviour["session_profile"])
    )
    place = by_session.pop("session").to_numpy()
    for n, name in enumerate(("subject", "group", "name")):
        labels = behaviour[f"session_{name}"].values[place]
        by_session.insert(n, "session" if name == "name" else name, labels)
    groups = by_session.groupby("subject")["group"].first()
    by_subject.insert(1, "group", by_subject["subject"].map(groups))
    return {
        "states": tidy(["state"], n_trials=trials.sum("session"), **columns),
        "states_by_subject": by_subject,
        "states_by_session": by_session,
    }


def _transitions(behaviour: xr.Dataset) -> pd.DataFrame:
    if "transition_matrix" not in behaviour:  # one state, which always follows itself
        state = behaviour["state"].values
        logits = dict.fromkeys(("logit", "logit_low", "logit_high"), float("nan"))
        return pd.DataFrame({"from_state": state, "to_state": state, "probability": 1.0} | logits)
    table = tidy(
        ["origin", "state"],
        probability=behaviour["transition_matrix"],
        **with_ends("logit", behaviour["baseline_interval"]),
    )
    return table.rename(columns={"origin": "from_state", "state": "to_state"})


def state_tables(behaviour: xr.Dataset) -> dict[str, pd.DataFrame]:
    return {
        "weights": _weights(behaviour, []),
        "weights_by_subject": _weights(behaviour, ["subject"]),
        **_states(behaviour),
        "transitions": _transitions(behaviour),
    }
