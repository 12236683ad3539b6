"""Finding a study's recordings, drafting the study, and recordings that lack something."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

from statewise import bin_recording, read_recording
from statewise.errors import InputError
from statewise.io.recordings.adapt import adapted_design
from statewise.io.recordings.discovery import list_recordings
from statewise.io.recordings.path_names import FOLDER_NAME, animal_and_session
from statewise.io.recordings.reading import check_readings
from statewise.pipeline.cli import main
from statewise.pipeline.study import Study
from tests.io.recordings import files

TRIALS = files.TRIALS.eval("cue = start + 1").assign(choice=["L", "R", "R", "L"] * 5)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def session(path, n_units=6, **tables):
    """A folder of tables, with spikes that no other session has."""
    folder = Path(path)
    phase = 1e-4 * len(list(Path().rglob("spikes.csv")))
    folder.mkdir(parents=True)
    spikes = files.regular(n_units, phase=phase).drop(12 + round(phase * 1e4) * 25)
    return files.folder_of(folder, **{"spikes": spikes, "trials": TRIALS} | tables)


def study_of(recordings, **spikes):
    return Study.parse({"name": "many", "recordings": recordings, "spikes": spikes})


def found(recordings, **spikes):
    study = study_of(recordings, **spikes)
    return list_recordings(study.recordings, study.spikes.source)[0]


def designs(recordings, **spikes):
    study = study_of(recordings, **spikes)
    settings = study.spikes.design, study.include_recordings, 0.2
    return [adapted_design(one, *settings) for one in found(recordings, **spikes).values()]


def test_a_recording_s_stored_settings_read_it_again_without_what_it_lacks():
    session(
        "data/a",
        trials=TRIALS.drop(columns="cue"),
        units=pd.DataFrame({"unit": range(6), "region": "CA1"}),
    )
    wanted = {
        "source": {"units": {"region": ["CA1", "V1"]}},
        "design": {"events": [{"name": "cue"}]},
    }
    ((design, reading),) = designs("data", **wanted)
    recording = read_recording("data/a", reading.settings["source"])
    assert bin_recording(recording, reading.settings["design"]).regressors == design.regressors
    assert len(reading.lacking) == 2


def test_tables_are_found_in_any_letter_case():
    folder = session("data/a")
    (folder / "spikes.csv").rename(folder / "SPIKES.CSV")
    (folder / "trials.csv").rename(folder / "trials.CSV")
    ((design, _),) = designs("data")
    assert design.trials["cue"].tolist() == TRIALS["cue"].tolist()


def test_a_folder_or_a_glob_gives_its_sessions_and_adding_one_renames_none():
    for name in ("A/day2", "A/day10", "B/day2"):
        session(f"data/{name}")
    TRIALS.to_csv("data/all_trials.csv")
    Path("data/B/day3").mkdir()
    before, notes = list_recordings("data", study_of("data").spikes.source)
    assert list(before) == ["A_day2", "A_day10", "B_day2"]
    assert [one.subject for one in before.values()] == ["A", "A", "B"]
    assert notes == ["No spikes were found in data/B/day3."]
    for pattern in ("data/*", "data/*/day*", "data/**", "data/*/*/spikes.csv"):
        assert found(pattern) == before, pattern
    session("data/C/day2")
    assert {name: one for name, one in found("data").items() if name != "C_day2"} == before


def test_probes_are_one_session():
    for n, name in enumerate(["day1/probe0", "day1/probe1", "day2/probe0", "day2/probe1"]):
        Path("data", name).parent.mkdir(parents=True, exist_ok=True)
        files.phy(Path("data", name), phase=0.001 * n)
    assert {name: len(one.paths) for name, one in found("data").items()} == {"day1": 2, "day2": 2}


@pytest.mark.parametrize(
    ("label", "names"),
    [
        ("sub-07/sub-07_ses-2_ecephys", ("07", "ses-2_ecephys")),
        ("T176_2018_05_03", ("T176", "2018_05_03")),
        ("KS023/2019-12-10/001", ("KS023", "2019-12-10/001")),
        ("2024-05-06/mouse12", ("mouse12", "2024-05-06/mouse12")),
        ("monday/kilosort4", ("", "monday/kilosort4")),
        ("rate1/sorted", ("", "rate1/sorted")),
        ("day1", ("", "day1")),
    ],
)
def test_the_path_names_an_animal_only_on_evidence(label, names):
    assert animal_and_session(Path("data", label), label) == names


def test_the_list_comes_before_the_table_and_that_before_the_path():
    for name in ("a", "b"):
        session(f"rat1/{name}", trials=TRIALS.assign(subject="Table"))
    session("rat1/c")
    entries = [{"path": "rat1/a", "subject": 7, "session": "first"}, "rat1/b", "rat1/c"]
    made = [design for design, _ in designs(entries)]
    assert [design.subject for design in made] == ["7", "Table", "rat1"]
    assert made[0].session == "first"


def test_any_name_gives_a_safe_folder_of_its_own():
    names = ["{day} 1", "day 1", "Day_1", "day_1", "$(x); <b>", "-", "é" * 100]
    for name in names:
        session(f"data/{name}")
    listed = found("data")
    assert {one.label for one in listed.values()} == set(names)
    assert len(set(map(str.casefold, listed))) == len(names)
    assert all(re.fullmatch(FOLDER_NAME, name) for name in listed)


def test_a_session_twice_is_refused():
    session("data/a"), session("data/b")
    shutil.copytree("data/a", "copy")
    Path("link").symlink_to("data/a")
    for again in ("data/a", "./data/a/", "copy", "link", "data/a/spikes.csv"):
        with pytest.raises(InputError, match="a session twice"):
            found(["data", again])
    pd.read_csv("copy/spikes.csv").to_parquet("copy/spikes.parquet")
    Path("copy/spikes.csv").unlink()
    with pytest.raises(InputError, match="data/a and copy have the same spikes"):
        check_readings([reading for _, reading in designs(["data", "copy"])])


def test_tables_are_named_from_each_folder_and_none_is_shared():
    for name in "ab":
        session(f"data/{name}", trials=None, task=TRIALS)
    assert found("data", source={"trials": "task.csv"})["b"].files[1] == "data/b/task.csv"
    with pytest.raises(InputError, match=r"would both read all of .*task\.csv"):
        found("data", source={"trials": "../a/task.csv"})


def test_recordings_that_lack_something_are_adapted_or_left_out():
    regions = pd.DataFrame({"unit": range(6), "region": ["CA1"] * 3 + ["CA3"] * 3})
    session("data/1", units=regions)
    session("data/2", units=regions.assign(region="CA1"), trials=files.TRIALS)
    session("data/3", units=regions.assign(region="V1"))
    session("data/4", units=regions, trials=TRIALS[:4])
    session("data/5", units=regions, trials=TRIALS[:0])
    session("data/6", units=regions, trials=None)
    session("data/7", 2, units=regions)
    source, design = {"units": {"region": ["CA1", "CA3"]}}, {"events": [{"name": "cue"}]}
    made, readings = zip(*designs("data", source=source, design=design), strict=True)
    assert [one and len(one.kernels) for one in made] == [1, 0, *[None] * 5]
    assert readings[1].lacking == ["units whose region is 'CA3'", "the event 'cue'"]
    reasons = ["no unit has", "4 of the 10 trials", "no rows", "no table of", "2 of the 3 units"]
    assert all(why in one.left_out for why, one in zip(reasons, readings[2:], strict=True))
    check_readings(readings)
    with pytest.raises(InputError, match="No recording can be fitted"):
        check_readings(readings[2:])
    with pytest.raises(InputError, match="the event 'cuee', which no recording has"):
        check_readings([one for _, one in designs("data", design={"events": [{"name": "cuee"}]})])


def test_a_bad_file_is_named(capsys):
    session("data/a"), session("data/b", trials=TRIALS.assign(stop=1.0))
    with pytest.raises(InputError, match=r"data/b/trials\.csv"):
        designs("data")
    Path("data/c.nwb").write_text("cut off")
    assert main(["init", "data"]) == 1
    assert "data/c.nwb is not a readable NWB file" in capsys.readouterr().err


def drafted(*words):
    Path("study.yaml").unlink(missing_ok=True)
    assert main(["init", *words]) == 0
    return yaml.safe_load(Path("study.yaml").read_text())


def test_init_drafts_from_the_fullest_session_or_from_the_table_of_all_trials():
    session("data/a", trials=files.TRIALS), session("data/b")
    TRIALS.assign(subject="R1", session=1).to_csv("data/all_trials.csv", index=False)
    for words, named in (
        (["data"], "data"),
        (["data/*"], "data/*"),
        (["data/a", "data/all_trials.csv", "data/b"], ["data/a", "data/b"]),
    ):
        study = Study.parse(drafted(*words, "--model", "spikes"))
        assert study.recordings == named
        assert [event.name for event in study.spikes.design.events] == ["cue"]
    assert drafted("data", "--model", "choice")["trials"] == "data/all_trials.csv"
    assert drafted("data/b")["recording"] == "data/b"
    shutil.rmtree("data/a")
    assert drafted("data")["recordings"] == "data"


def test_init_takes_nwb_files_for_sessions():
    files.nwb(Path("a.nwb")), files.nwb(Path("b.nwb"))
    assert list(found(drafted("a.nwb", "b.nwb")["recordings"])) == ["a", "b"]


@pytest.mark.parametrize(
    "more", [{"recording": "a"}, {"spikes": {"ablations": ["newton"]}}, {"spikes": None}]
)
def test_settings_that_cannot_go_with_many_recordings(more):
    with pytest.raises(InputError, match=r"`recordings`|needs a"):
        Study.parse({"name": "many", "recordings": "data", "spikes": {}} | more)
