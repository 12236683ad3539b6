"""Phy's and the IBL's folders, laid out as their makers' code writes them."""

import numpy as np
import pytest

from statewise import bin_recording, read_recording
from statewise.errors import InputError
from statewise.io.recordings.draft import is_recording
from tests.io.recordings.files import TRIALS, alf_sorting, alf_trials, phy
from tests.io.recordings.test_tidy_tables import drafted, rates


def labelled(field, labels, mark="\t"):
    rows = [("cluster_id", field), *((i, x) for i, x in enumerate(labels.split()) if x != "-")]
    return "".join(f"{cluster}{mark}{label}\n" for cluster, label in rows)


HALF = "good good good noise noise noise"
KILOSORT = {"cluster_KSLabel.tsv": labelled("KSLabel", "good good good good mua mua")}
PARTLY = KILOSORT | {"cluster_group.tsv": labelled("group", "good - - - - noise")}
EXPORT = {"cluster_info.tsv": labelled("group", HALF)}


@pytest.mark.parametrize(
    ("texts", "labels", "kept"),
    [
        ({"cluster_groups.csv": labelled("group", HALF)}, None, "012"),
        ({"cluster_groups.csv": labelled("group", HALF, ",")}, None, "012"),
        ({"curation.tsv": labelled("group", HALF)}, None, "012"),
        ({"cluster_groups.csv": labelled("group", HALF, ";")}, None, "012"),
        (
            {
                "cluster_group.tsv": labelled("group", HALF)
                .replace("e\n", "e\t\n")
                .replace("d\n", "d\t\n")
            },
            None,
            "012",
        ),
        (EXPORT | KILOSORT, None, "012"),
        (EXPORT | {"cluster_group.tsv": "cluster_id\tgroup\n"}, None, "012"),
        (EXPORT | PARTLY, None, "01234"),
        (PARTLY | {"cluster_groups.csv": labelled("group", HALF)}, None, "01234"),
        (KILOSORT | {"cluster_group.tsv": "cluster_id\tgroup\n"}, ["good"], "0123"),
        ({"cluster_group.tsv": KILOSORT["cluster_KSLabel.tsv"]}, ["good"], "0123"),
        (PARTLY, ["good", "unsorted"], "01234"),
        (PARTLY, ["Good", "mua"], "0"),
    ],
)
def test_phys_labels(tmp_path, texts, labels, kept):
    assert read_recording(phy(tmp_path, texts), {"labels": labels}).names == tuple(kept)


def test_any_of_phys_fields_chooses_units(tmp_path):
    phy(tmp_path, PARTLY | {"cluster_area.tsv": labelled("area", "V1 V1 CA1 CA1 CA1 CA1")})
    assert read_recording(tmp_path, {"units": {"area": "CA1"}}).names == tuple("234")
    assert read_recording(tmp_path, {"units": {"KSLabel": "mua"}}).names == ("4",)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"labels": ["good", "unsortd"]}, "Did you mean 'unsorted'"),
        ({"spike_clock": 1000}, "sample_rate of 30000"),
        ({"unit_column": "cluster"}, "no effect"),
        ({"time_column": "t"}, "no effect"),
    ],
)
def test_wrong_settings_for_phy(tmp_path, source, message):
    with pytest.raises(InputError, match=message):
        read_recording(phy(tmp_path, PARTLY), source)


def test_a_broken_label_file_is_not_skipped(tmp_path):
    with pytest.raises(InputError, match=r"cluster_group\.tsv is not a table of clusters"):
        read_recording(phy(tmp_path, {"cluster_group.tsv": "0\tgood\n1\tnoise\n"}))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252"])
def test_label_files_as_spreadsheets_save_them(tmp_path, encoding):
    (phy(tmp_path) / "cluster_group.tsv").write_text(labelled("group", HALF), encoding)
    (tmp_path / "cluster_notes.tsv").write_text(labelled("note", "50µV"), encoding)
    (tmp_path / "log.csv").write_text("when,what\n1,50 µV, or so\n2,fine\n", encoding)
    (tmp_path / "waveforms.csv").write_text("0," * 3000)
    assert read_recording(tmp_path).names == tuple("012")
    assert read_recording(tmp_path, {"units": {"note": "50µV"}}).names == ("0",)


def test_a_draft_without_a_clock_or_trials(tmp_path):
    (phy(tmp_path) / "params.py").unlink()
    assert drafted(tmp_path)[1] == {"source.spike_clock", "source.task_clock"}
    (tmp_path / "trials.csv").unlink()
    assert drafted(tmp_path)[1] == {"source.spike_clock"}


@pytest.mark.parametrize("names", ["day1/ks day2/ks", "day1/probe0 day2/probe1", "a_imec0 b_imec1"])
def test_folders_are_probes_only_if_named_or_declared_so(tmp_path, names):
    folders = [tmp_path / name for name in names.split()]
    for folder in folders:
        folder.mkdir(parents=True)
        phy(folder)
    with pytest.raises(InputError, match="do not show them to be probes"):
        read_recording(folders)
    assert len(read_recording(folders, {"simultaneous": True}).names) == 12


def test_a_list_of_phy_folders(tmp_path):
    folders = [phy(tmp_path / "imec0", PARTLY), phy(tmp_path / "imec1")]
    recording = read_recording(folders)
    assert (recording.names[4:6], rates(recording)) == (("imec0/4", "imec1/0"), [5] * 11)
    assert drafted(*folders)[1] == {"recording"}
    with pytest.raises(InputError, match="twice"):
        read_recording([folders[0], folders[0]])
    (TRIALS + 1).to_csv(folders[1] / "trials.csv", index=False)
    with pytest.raises(InputError, match="list sessions as `recordings`"):
        read_recording(folders)


@pytest.mark.parametrize("with_originals", [True, False])
@pytest.mark.parametrize("named", ["", "alf", "alf/probe00", "alf/probe00/pykilosort"])
def test_the_latest_revisions_are_read(tmp_path, named, with_originals):
    sorter = tmp_path / "alf/probe00/pykilosort"
    alf_sorting(sorter / "#2024-05-06#", 5, [1, 1, 2 / 3, 0, 0])
    alf_sorting(sorter / "#2023-12-01#", 4)
    alf_trials(tmp_path / "alf/#2025-03-03#", 0.6)
    if with_originals:
        alf_sorting(sorter, 3, [1, 0, 0])
        alf_trials(tmp_path / "alf")
    recording = read_recording(tmp_path / named)
    assert (rates(recording), recording.trials["stimOn_times"].iloc[0]) == ([5] * 5, 2.6)
    assert read_recording(tmp_path / named, {"labels": ["good"]}).names == ("0", "1")
    assert len(read_recording(sorter / "#2023-12-01#").names) == 4
    assert drafted(tmp_path / named)[1] == set()


def test_an_earlier_sortings_metrics_are_not_applied(tmp_path):
    alf_sorting(alf_sorting(tmp_path, 3, [1, 0, 0]) / "#2024-05-06#", 3)
    alf_trials(tmp_path)
    with pytest.raises(InputError, match="has no labels"):
        read_recording(tmp_path, {"labels": ["good"]})


def test_probes_make_one_recording_with_one_sorting_of_each(tmp_path):
    labels = [1, 1, 1, 1 / 3, 0, 0]
    probes = [alf_sorting(tmp_path / f"alf/probe0{i}/pykilosort", 6, labels) for i in range(2)]
    alf_sorting(tmp_path / "alf/probe00", 2)
    alf_trials(tmp_path / "alf")
    for named in (tmp_path, probes):
        recording = read_recording(named)
        assert (recording.names[5:7], rates(recording)) == (("probe00/5", "probe01/0"), [5] * 12)
        assert len(read_recording(named, {"labels": ["good"]}).names) == 6
    assert len(read_recording(tmp_path, {"units": {"probe": "probe01"}}).names) == 6
    assert drafted(*probes)[0]["recording"] == list(map(str, probes))


def test_a_probe_that_stopped_early_is_not_silent(tmp_path):
    alf_sorting(tmp_path / "probe00")
    alf_sorting(tmp_path / "probe01", stop=81.5)
    alf_trials(tmp_path)
    recording = read_recording(tmp_path)
    assert (rates(recording), len(bin_recording(recording).lengths)) == ([5] * 12, 16)


def test_two_sessions_or_sortings_are_not_probes(tmp_path):
    probes = [alf_sorting(tmp_path / f"2024-05-06/00{i}/alf/probe0{i}") for i in range(2)]
    with pytest.raises(InputError, match="two sessions"):
        read_recording(probes)
    assert not is_recording([tmp_path])  # a subject's folder is for a study of choices
    sortings = [alf_sorting(probes[0] / name) for name in ("ks2", "yass")]
    with pytest.raises(InputError, match="several sortings"):
        read_recording(probes[0])
    with pytest.raises(InputError, match="probe00 twice"):
        read_recording(sortings)


def test_trials_in_a_file_for_each_attribute_or_in_two_tasks(tmp_path):
    alf_sorting(tmp_path / "alf/probe00")
    for task in ("task_00", "task_01"):
        alf_trials(tmp_path / "alf" / task)
    with pytest.raises(InputError, match=r"task_00.*task_01"):
        read_recording(tmp_path)
    assert drafted(tmp_path)[1] == {"source.trials"}
    folder = alf_sorting(tmp_path / "old")
    np.save(folder / "_ibl_trials.intervals.npy", TRIALS.to_numpy())
    np.save(folder / "_ibl_trials.intervals_bpod.npy", TRIALS.to_numpy() + 50)
    np.save(folder / "_ibl_trials.goCue_times.npy", TRIALS[["start"]].to_numpy() + 1)
    trials = read_recording(folder).trials
    assert trials.loc[1, ["start", "stop", "goCue_times"]].tolist() == [2, 6, 3]


def test_the_trials_table_comes_before_an_attributes_file_which_is_named(tmp_path):
    alf_trials(alf_sorting(tmp_path))
    onsets = read_recording(tmp_path).trials["stimOn_times"]
    (tmp_path / "#2025-03-03#").mkdir()
    np.save(tmp_path / "#2025-03-03#/_ibl_trials.stimOn_times.npy", onsets + 0.1)
    recording = read_recording(tmp_path)
    assert recording.trials["stimOn_times"].equals(onsets)
    assert "_ibl_trials.stimOn_times.npy" in " ".join(recording.notes)


def test_kilosorts_labels_come_before_phys_export_which_is_named(tmp_path):
    texts = EXPORT | {"cluster_group.tsv": KILOSORT["cluster_KSLabel.tsv"]}
    recording = read_recording([phy(tmp_path / "imec0"), phy(tmp_path / "imec1", texts)])
    assert len(recording.names) == 12
    assert "imec1/cluster_info.tsv" in " ".join(recording.notes)
