"""The tables of one recording's spike model."""

import pandas as pd
import xarray as xr

from statewise.report.summaries import Summaries
from statewise.report.tables.tidy import tidy, with_ends
from statewise.validation.findings import findings_in

_REPORTED = {
    "heldout_bits_per_s": "the reported model",
    "one_state_bits_per_s": "the one-state model",
    "shuffled_bits_per_s": "the reported model, fitted to shuffled bins",
}


def _scores(summaries: Summaries) -> pd.DataFrame:
    verdict = summaries["spike_verdict"]
    reported = pd.DataFrame(
        [
            (_REPORTED[name], *estimates)
            for name, _, *estimates in findings_in(summaries["spike_validation"])
            if name in _REPORTED
        ],
        columns=["model", "bits_per_s", "bits_per_s_low", "bits_per_s_high"],
    )
    shared = with_ends("cosmoothing", verdict["cosmoothing"])
    contenders = tidy(["contender"], bits_per_s=verdict["bits_per_s"], **shared)
    parts = {
        "reported model": reported,
        "verdict": contenders.rename(columns={"contender": "model"}),
    }
    if grid := summaries.get("spike_selection"):
        names = [f"{K} state{'s' * (K > 1)}" for K in grid["n_states"].values.tolist()]
        scores = grid["pooled_bits_per_s"].values
        parts["number of states"] = pd.DataFrame({"model": names, "bits_per_s": scores})
    return pd.concat(parts, names=["comparison"]).reset_index("comparison")


def spike_tables(summaries: Summaries) -> dict[str, pd.DataFrame]:
    states = summaries["spike_states"]
    width = xr.DataArray(states.attrs["bin_width"])
    moves = tidy(["origin", "destination"], probability=states["transitions"], bin_width_s=width)
    return {
        "spike_states": tidy(
            ["state"],
            occupancy=states["occupancy"],
            dwell_s=states["dwell"],
            outlasts_trials=states["outlasts_trials"],
            rate_hz=states["rate"],
            relative_rate=states["relative_rate"],
        ),
        "spike_transitions": moves.rename(
            columns={"origin": "from_state", "destination": "to_state"}
        ),
        "spike_rates": tidy(
            ["neuron", "state"],
            rate_hz=states["neuron_rate"],
            mean_rate_hz=states["neuron_mean_rate"],
        ),
        "spike_scores": _scores(summaries),
    }
