"""`statewise apply`, and the library function behind it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import statewise as sw
from statewise.io.trials.settings import TableSettings
from statewise.pipeline.cli import main
from statewise.pipeline.results_folder import ResultsFolder
from statewise.pipeline.study import Study
from statewise.spikes.example_recording import simulate_recording
from statewise.store import save_dataset
from tests.workflow.studies import TINY, simulated_table

pytestmark = pytest.mark.filterwarnings("ignore::statewise.errors.FitWarning")

TABLE = TINY["choice"]["table"] | {
    "group": "strain",
    "min_sessions": 2,
    "subjects": ["0", "1", "2", "3"],
    "keep": {"day": [0, 1]},
    "drop": {"note": "jam"},
    "forced": {"note": "forced"},
}
DESIGN = {"events": [{"name": "cue"}]}


def save(model, path, **blocks):
    save_dataset(model.to_dataset().assign_attrs(data_settings=json.dumps(blocks)), path)


def training_rows():
    rows = simulated_table().assign(note="ok")
    rows.loc[[5, 9], "note"] = ["jam", "forced"]
    return rows


@pytest.fixture(scope="module")
def choice_model():
    inputs = {k: TINY["choice"][k] for k in ("covariates", "choice_inputs", "transition_inputs")}
    design = sw.build_design(sw.read_trials(training_rows(), TABLE), inputs, tau=4)
    return sw.ChoiceGLMHMM(2, n_starts=2).fit(design)


@pytest.fixture(autouse=True)
def in_a_users_folder(tmp_path, monkeypatch, choice_model):
    monkeypatch.chdir(tmp_path)
    save(choice_model, "model.nc", table=TableSettings.parse(TABLE).plain())
    training_rows().to_csv("old.csv", index=False)


def test_on_the_training_file_it_gives_the_librarys_posterior(choice_model):
    assert main(["apply", "model.nc", "old.csv"]) == 0
    written, trials = pd.read_csv("old_states.csv"), sw.read_trials("old.csv", TABLE)
    pd.testing.assert_frame_equal(written.iloc[:, :7], pd.read_csv("old.csv"))
    assert written.iloc[5, 7:].isna().all()
    kept = written.drop(5)
    np.testing.assert_allclose(kept.filter(like="p_state"), choice_model.posterior(trials))
    np.testing.assert_allclose(kept.filter(like="p_choice"), choice_model.predict_proba(trials))


def test_the_states_have_the_names_of_the_studys_last_run(choice_model, capsys):
    first, second = choice_model.state_names_
    study = Study.parse(TINY | {"figures": {"state_names": {first: second, second: "On"}}})
    ResultsFolder(".", study, ["old.csv"], []).begin(["model.nc"], [], [], [])
    assert main(["apply", "model.nc", "old.csv"]) == 0
    assert "each subject's own fit" in capsys.readouterr().out
    written, plain = pd.read_csv("old_states.csv"), sw.apply_model("model.nc", "old.csv")["trials"]
    np.testing.assert_allclose(written[f"p_state_{second}"], plain[f"p_state_{first}"])
    assert set(written["most_likely_state"].dropna()) == {second, "On"}


def test_one_session_of_a_new_subject_is_kept_and_scaled_as_in_the_fit():
    whole = sw.apply_model("model.nc", "old.csv")["trials"].tail(160)
    new = training_rows().tail(160).assign(rat="new", day=7).drop(columns="strain")
    alone = sw.apply_model("model.nc", new)["trials"]
    np.testing.assert_allclose(alone.filter(like="p_"), whole.filter(like="p_"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.drop(columns="tone"), "no column 'tone'"),
        (lambda rows: rows.replace("left", "centre"), "'centre', which is not listed"),
    ],
)
def test_what_does_not_fit_is_refused(change, message, capsys):
    change(training_rows()).to_csv("new.csv", index=False)
    assert main(["apply", "model.nc", "new.csv"]) == 1
    assert message in capsys.readouterr().err
    assert not Path("new_states.csv").exists()


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_only_force_overwrites_and_never_the_data(output):
    command, before = ["apply", "model.nc", "old.csv", "-o"], Path("old.csv").read_bytes()
    assert [main([*command, output, *more]) for more in ([], [], ["--force"])] == [0, 1, 0]
    assert main([*command, "old.csv", "--force"]) == 1
    assert Path("old.csv").read_bytes() == before


def test_a_model_without_settings_takes_those_of_a_study(choice_model, capsys):
    choice_model.save("plain.nc")
    assert main(["apply", "plain.nc", "old.csv"]) == 1
    assert "--study" in capsys.readouterr().err
    Path("study.yaml").write_text(yaml.safe_dump(TINY))
    training_rows().rename(columns={"port": "side"}).to_csv("new.csv", index=False)
    words = ["plain.nc", "new.csv", "--study", "study.yaml", "--set", "choice=side"]
    assert main(["apply", *words]) == 0
    assert pd.read_csv("new_states.csv")["most_likely_state"].notna().all()


def test_a_spike_model_takes_only_its_own_neurons(capsys):
    recording, _ = simulate_recording({"neurons": 4, "trials": 12, "trial_duration": 10})
    spikes = pd.DataFrame({"unit": recording.units, "time": recording.times})
    variants = {
        "fitted": (spikes, recording.trials),
        "part": (spikes, recording.trials.tail(8)),
        "renamed": (spikes.assign(unit=spikes["unit"] + 2), recording.trials),
        "others": (spikes.iloc[::4], recording.trials),
        "swapped": (spikes.assign(unit=(spikes["unit"] + 1) % 4), recording.trials),
    }
    for name, (own, trials) in variants.items():
        Path(name).mkdir()
        own.to_csv(f"{name}/spikes.csv", index=False)
        trials.to_csv(f"{name}/trials.csv", index=False)
    design = sw.bin_recording(sw.read_recording("fitted"), DESIGN)
    model = sw.SpikeGLMHMM(2, penalty=10.0, n_starts=1, max_iterations=10).fit(design)
    save(model, "spikes.nc", source={}, design=DESIGN)

    assert main(["apply", "spikes.nc", "fitted"]) == 0
    bins = pd.read_csv("fitted_states_bins.csv").filter(like="p_state").to_numpy()
    np.testing.assert_allclose(bins[design.scored], model.posterior(design)[design.scored])
    part = sw.apply_model("spikes.nc", "part")["bins"]["p_state_1"]
    assert np.corrcoef(part, bins[-len(part) :, 0])[0, 1] > 0.9
    refusals = {"renamed": "lacks 2 of the model's 4", "others": "half", "swapped": "other neurons"}
    for name, message in refusals.items():
        assert main(["apply", "spikes.nc", name]) == 1
        assert message in capsys.readouterr().err
    assert main(["apply", "spikes.nc", "others", "--same-neurons"]) == 0

    save(model, "tied.nc", source={"trials": "part/trials.csv"}, design=DESIGN)
    with pytest.raises(sw.InputError, match="--set trials="):
        sw.apply_model("tied.nc", "fitted")
    assert len(sw.apply_model("tied.nc", "fitted", {"trials": None})["trials"]) == 12
