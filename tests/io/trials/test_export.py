"""Per-trial results, beside the user's rows."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from statewise import read_trials
from statewise.data.trials import Trials
from statewise.errors import InputError
from statewise.io.trials.export import results_table, write_csv, write_parquet
from statewise.io.trials.rows import read_rows
from statewise.io.trials.settings import TableSettings

TEXT = """\
subject,session,choice,x,@note
zoë,1,L,-0.125,-1
=1+1,1,R,0.25,-a
=1+1,1,L,9,
007,1,R,0.75,"a,""b""
c"
"""
SETTINGS = TableSettings.parse({"choices": {"-left": "L", "right": "R"}, "drop": {"x": 9}})


def states_of(trials):
    """States that can be told from a row's `x`, wherever the row ends up."""
    p = trials.table["x"].abs().to_numpy()
    both = np.stack([1 - p, p], axis=1)
    return xr.Dataset(
        {
            "posterior": (("trial", "state"), both),
            "viterbi": ("trial", (p < 0.2).astype(int)),
            "choice_probability": (("trial", "choice"), both[:, ::-1]),
        },
        {"state": ["Engaged", "Biased"], "choice": list(trials.choices)},
    )


def export(tmp_path, text):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    trials = read_trials(tmp_path / "t.csv", SETTINGS)
    return results_table(trials, states_of(trials), read_rows(tmp_path / "t.csv", SETTINGS).table)


def test_rows_keep_their_order_and_filtered_ones_stay(tmp_path):
    write_parquet(export(tmp_path, TEXT), tmp_path / "out.parquet")
    out = pd.read_parquet(tmp_path / "out.parquet")
    assert out["subject"].tolist() == ["zoë", "=1+1", "=1+1", "007"]
    np.testing.assert_equal(out["p_state_Biased"].to_numpy(), [0.125, 0.25, np.nan, 0.75])
    np.testing.assert_equal(out["p_choice_right"].to_numpy(), [0.875, 0.75, np.nan, 0.25])
    assert out["most_likely_state"].fillna("").tolist() == ["Engaged", "Engaged", "", "Biased"]
    assert out["viterbi_state"].fillna("").tolist() == ["Biased", "Engaged", "", "Engaged"]
    assert out["predicted_choice"].fillna("").tolist() == ["right", "right", "", "-left"]


def test_a_spreadsheet_runs_none_of_the_users_text(tmp_path):
    write_csv(export(tmp_path, TEXT), tmp_path / "out.csv")
    out = pd.read_csv(tmp_path / "out.csv", dtype=str, keep_default_na=False)
    assert out["subject"].tolist() == ["zoë", "'=1+1", "'=1+1", "007"]
    assert out["'@note"].tolist() == ["-1", "'-a", "", 'a,"b"\nc']
    assert out["x"].tolist() == ["-0.125", "0.25", "9", "0.75"]
    assert out["predicted_choice"].iloc[-1] == "'-left"


def test_results_never_take_a_users_column_name(tmp_path):
    names = export(tmp_path, TEXT.replace("@note", "Predicted_Choice")).column_names
    assert names[4:6] == ["Predicted_Choice", "statewise_p_state_Engaged"]
    assert names[-1] == "statewise_predicted_choice"


def test_simulated_trials_say_so():
    sessions = pd.DataFrame({"subject": ["a"], "session": ["1"], "group": "", "n_trials": 2})
    table = pd.DataFrame({"x": [0.1, 0.9]})
    trials = Trials(table, sessions, ("l", "r"), np.array([1, np.nan]), simulated=True)
    out = results_table(trials, states_of(trials)).to_pydict()
    assert (out["subject"], out["choice"], out["simulated"]) == (["a"] * 2, ["r", None], [True] * 2)
    with pytest.raises(InputError, match="not from the same data"):
        results_table(trials, states_of(trials).isel(trial=[0]))
