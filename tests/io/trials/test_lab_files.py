"""Files as labs and their tools write them: nothing is lost, doubled or mixed in silence."""

import gzip

import numpy as np
import pandas as pd
import pytest
import yaml
from numpy.testing import assert_array_equal

from statewise import read_trials
from statewise.choice.covariates.build import build_design
from statewise.data.columns import numbers
from statewise.errors import InputError
from statewise.io.files import search_tables
from statewise.io.tables.read import read_table
from statewise.io.trials.draft.study import draft_choice_study
from statewise.io.undecided import undecided
from statewise.pipeline.study import Study
from tests.io.alyx import subject_table

TABLE = {"choices": ["L", "R"]}
STIMULI = [1, -0.25, 0.5, -1, 0.25, -0.5]


def trials_of(subject="m1", **changes):
    columns = {"subject": subject, "session": 1, "trial": range(1, 7), "stimulus": STIMULI}
    return pd.DataFrame(columns | {"choice": list("RLRRLL"), "side": list("RLRLRL")} | changes)


def save(folder, name, frame, **options):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(folder / name, index=False, **options)
    return folder / name


def drafted(source, *sheets):
    text, assumptions = draft_choice_study([str(source)], sheets)
    return yaml.safe_load(text), " ".join(assumptions)


def run(config):
    """The trials of a study, and its stimulus as the model gets it."""
    config["choice"]["covariates"]["stimulus"]["scale"] = "none"
    study = Study.parse(config | {"name": "s"})
    trials = read_trials(study.trials, study.choice.table)
    return trials, build_design(trials, study.choice.only_inputs(), tau=4).data.X[:, 0].tolist()


def subjects(trials):
    return trials.sessions["subject"].tolist()


def test_each_table_of_a_folder_is_read_or_named(tmp_path, caplog):
    save(tmp_path, "m1.csv", trials_of("m1"))
    save(tmp_path, "m2.csv.gz", trials_of("m2"))
    save(tmp_path, "m3.txt", trials_of("m3"), sep="\t")
    trials_of("m4").to_excel(tmp_path / "m4.xlsx", index=False)
    save(tmp_path, "aborted.csv", trials_of().head(0))
    (tmp_path / "nothing.csv").touch()
    for name in ("m5.xls", "m6.mat"):
        (tmp_path / name).write_text("x")
    (tmp_path / "notes.txt").write_text("Each subject did one session.\nThen we, too, went home\n")
    config, assumptions = drafted(tmp_path)
    trials, stimulus = run(config)
    assert (subjects(trials), stimulus) == (["m1", "m2", "m3", "m4"], STIMULI * 4)
    for told in (assumptions, caplog.text, " ".join(trials.excluded["reason"])):
        for name in (
            "aborted.csv has no rows",
            "nothing.csv is empty",
            "m5.xls",
            "m6.mat",
            "notes",
        ):
            assert name in told


def test_a_damaged_table_is_not_taken_for_notes(tmp_path):
    save(tmp_path, "m1.csv", trials_of("m1"))
    (tmp_path / "m2.txt").write_text(trials_of("m2").to_csv(index=False) + "m2,1,7")
    with pytest.raises(InputError, match=r"m2\.txt, row 8 has 3 fields"):
        read_trials(tmp_path, TABLE)
    save(tmp_path, "m2.txt", trials_of("m2").drop(columns="choice"))
    with pytest.raises(InputError, match=r"m2\.txt has no column 'choice'"):
        read_trials([tmp_path / "m1.csv", tmp_path / "m2.txt"], TABLE)


@pytest.mark.parametrize("source", [".", "**/*.csv", "**", "*", "*/*/*.csv"])
@pytest.mark.parametrize("mark", ["trials.nc", "findings.csv", "logs/read_trials.log"])
def test_a_studys_results_are_never_trials(tmp_path, monkeypatch, source, mark):
    monkeypatch.chdir(tmp_path)
    for name in ("results/pilot/m1.csv", "results/s/trials.csv", "results/s/download/m.csv"):
        save(tmp_path, name, trials_of())
    save(tmp_path, f"results/s/{mark}", trials_of())
    assert [file.name for file in search_tables(source).files] == ["m1.csv"]
    assert [file.name for file in search_tables("results/s/download").files] == ["m.csv"]


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False)
    return path


def test_trials_in_two_sheets(tmp_path):
    weights = pd.DataFrame({"subject": ["m1"], "session": 1, "grams": 25})
    path = workbook(tmp_path / "t.xlsx", Trials=trials_of(), More=trials_of("m2"), Weights=weights)
    with pytest.raises(InputError, match=r"several sheets: Trials, More\. List all"):
        read_trials(path, TABLE)
    trials, stimulus = run(drafted(path, "Trials", "More")[0])
    assert (subjects(trials), stimulus) == (["m1", "m2"], STIMULI * 2)
    assert trials.locate(6).endswith("t.xlsx, sheet 'More', row 2")
    assert trials.excluded["reason"].item().endswith("not read: Weights")
    by_sheet = read_trials(path, TABLE | {"sheet": ["Trials", "More"], "subject": "sheet"})
    assert subjects(by_sheet) == ["More", "Trials"]
    workbook(path, Weights=weights, Trials=trials_of())
    assert read_trials(path, TABLE).excluded["reason"].item().endswith("not read: Weights")


def test_settings_without_effect_are_refused(tmp_path):
    for source in (save(tmp_path, "t.csv", trials_of()), trials_of()):
        with pytest.raises(InputError, match=r"`sheet` (is set, but .* no sheets|needs files)"):
            read_trials(source, TABLE | {"sheet": "Trials"})
    with pytest.raises(InputError, match="`table` has no effect on simulated trials"):
        choice = {"simulate": {}, "choice_inputs": ["bias"], "table": {"min_sessions": 2}}
        Study.parse({"name": "s", "choice": choice})


def uncounted(n=60):
    random = np.random.default_rng(0)
    columns = {"stimulus": random.choice([-1, 1], n), "choice": random.choice(["L", "R"], n)}
    return pd.DataFrame({"subject": "m1", "session": 1, **columns})


def timed(n=60, step=0.001):
    times = np.random.default_rng(0).lognormal(-1, 0.4, n)
    return uncounted(n).assign(rt=(times / step).round() * step)


@pytest.mark.parametrize(
    ("frame", "rows", "example"),
    [
        (trials_of(), [*range(6)] * 2, (2, 8)),
        (trials_of(), [*range(6)] * 3, (2, 8)),
        (trials_of(), np.repeat(range(6), 2), (2, 3)),
        (trials_of(), [0, 1, 2, 0, 1, 2, 3, 4, 5], (2, 5)),
        (trials_of(), [0, 1, 2, 3, 3, 4, 5], (5, 6)),
        (uncounted(), [*range(60)] * 2, (2, 62)),
        (uncounted(), np.repeat(range(60), 2), (2, 3)),
        (uncounted(), [*range(60)] * 3, (2, 62)),
        (uncounted(), [*range(60)] * 4, (2, 62)),
        (uncounted(), np.repeat(range(60), 3), (2, 3)),
        (timed(), [*range(60), *range(20, 28)], (22, 62)),
    ],
)
@pytest.mark.parametrize("row_numbers", [None, "", "X", "line"])
def test_rows_that_are_there_twice(tmp_path, frame, rows, example, row_numbers):
    frame = frame.iloc[rows].reset_index(drop=True)
    frame.to_csv(tmp_path / "t.csv", index=row_numbers is not None, index_label=row_numbers)
    message = "t.csv, row {} and .*t.csv, row {} are the same".format(*example)
    with pytest.raises(InputError, match=message):
        read_trials(tmp_path, TABLE)
    with pytest.raises(InputError, match=message):
        drafted(tmp_path)


@pytest.mark.parametrize(
    "frame",
    [
        uncounted(2000),
        timed(20_000, step=1 / 60),  # counted in a screen's frames
        uncounted(40).assign(trial=[*range(20)] * 2),  # the count restarts in the second block
        uncounted(40).assign(stimulus=1, choice="L"),
        uncounted(40).assign(stimulus=[-2, -1, 0, 1, 2] * 8, choice=list("LLRRR") * 8),
        trials_of(trial=[1, 2, 2, 2, 3, 4], stimulus=1, choice=list("RLLRRR"), side="R"),  # redone
    ],
)
def test_equal_rows_may_be_different_trials(frame):
    assert len(read_trials(frame, TABLE).choice) == len(frame)


def test_a_copied_file_is_not_a_new_session(tmp_path):
    frame, table = uncounted(2000).drop(columns="session"), TABLE | {"file_names": "<session>"}
    save(tmp_path, "s1.csv", frame)
    save(tmp_path, "s2.csv", frame.replace({"choice": {"L": "R", "R": "L"}}).tail(30))
    save(tmp_path, "s3.csv", frame.iloc[[*range(9, -1, -1), *range(10, 2000)]])
    assert read_trials(tmp_path, table).lengths.tolist() == [2000, 30, 2000]
    save(tmp_path, "s1 - Copy.csv", frame)
    with pytest.raises(InputError, match=r"s1 - Copy\.csv and .*s1\.csv have the same content"):
        read_trials(tmp_path, table)


@pytest.mark.parametrize(
    ("column", "sessions", "still_open"),
    [
        ("cohort", [1, 1], {"subject", "order"}),
        ("cohort", [1, 2], {"subject"}),
        ("room", [1, 1], {"order"}),
        ("block", [1, 1], set()),
    ],
)
def test_cohorts_that_reuse_names_are_not_merged(tmp_path, column, sessions, still_open):
    frame = timed().assign(trial=[*range(30)] * 2, session=np.repeat(sessions, 30))
    frame = frame.assign(side="L", **{column: np.repeat(["a", "b"], 30)})
    config, _ = drafted(save(tmp_path, "t.csv", frame))
    assert set(undecided(config["choice"]["table"])) == still_open


def test_a_cue_is_not_clearly_the_stimulus_beside_another_signed_column(tmp_path):
    frame = trials_of(cue=[1, -1] * 3).rename(columns={"stimulus": "orientation"})
    config, _ = drafted(save(tmp_path, "t.csv", frame))
    assert list(undecided(config)) == ["choice.covariates.stimulus.column"]
    config, _ = drafted(save(tmp_path, "t.csv", frame.drop(columns="orientation")))
    assert config["choice"]["covariates"]["stimulus"]["column"] == "cue"


def test_a_column_that_one_file_lacks_is_not_empty_cells(tmp_path):
    save(tmp_path, "a.csv", trials_of("m1"))
    save(tmp_path, "b.csv", trials_of("m2").rename(columns={"stimulus": "stim"}))
    config, assumptions = drafted(tmp_path)
    assert "b.csv has no column 'stimulus'" in assumptions
    assert list(undecided(config)) == ["choice.covariates.stimulus.column"]
    for stimulus in ({"column": "stimulus"}, {"column": "stimulus", "missing": 0}):
        config["choice"]["covariates"]["stimulus"] = stimulus
        with pytest.raises(
            InputError, match=r"b\.csv has no column 'stimulus'. Only it has 'stim'"
        ):
            run(config)
    save(tmp_path, "b.csv", trials_of("m2").drop(columns="stimulus"))  # as for a laser never used
    assert run(config)[1] == STIMULI + [0] * 6


PSYCHOPY = """\ufeff\
intro_key.keys,coherence,corrAns,blocks.thisN,trials.thisN,key_resp.keys,key_resp.corr,\
key_resp.rt,intro_key.rt,participant,session,date,
space,,,,,,,,2.5,p1,001,2031-01-01_10h15.00.000,
,0.1,right,0,0,right,1,0.5,,p1,001,2031-01-01_10h15.00.000,
,-0.4,left,0,1,None,0,,,p1,001,2031-01-01_10h15.00.000,
,,,0,,,,,,p1,001,2031-01-01_10h15.00.000,
,0.4,right,1,0,left,0,0.25,,p1,001,2031-01-01_10h15.00.000,
,-0.1,left,1,1,left,1,0.75,,p1,001,2031-01-01_10h15.00.000,
"""


def test_psychopy(tmp_path):
    (tmp_path / "p1.csv").write_text(PSYCHOPY, "utf-8")
    config, _ = drafted(tmp_path)
    trials, stimulus = run(config)
    assert stimulus == [0.1, -0.4, 0.4, -0.1]
    assert_array_equal(trials.choice, [1, np.nan, 0, 0])
    assert_array_equal(trials.answer, [1, 0, 1, 0])
    assert_array_equal(trials.outcome, [1, -1, -1, 1])
    assert_array_equal(trials.response_time, [0.5, np.nan, 0.25, 0.75])
    del config["choice"]["table"]["drop"]
    with pytest.raises(InputError, match=r"row 2: .* not trials.*`drop: \{coherence: null\}`"):
        run(config)


def jspsych():
    rows = [(900, '<p class="a">Welcome,\nplease begin</p>', " ", None)]
    for coherence, key in ((0.1, "j"), (-0.4, "f"), (0.4, "null")):
        rows += [("null", "+", "null", None), (400, "<canvas></canvas>", key, coherence)]
    frame = pd.DataFrame(rows, columns=["rt", "stimulus", "response", "coherence"])
    return frame.assign(trial_type="html-keyboard-response", trial_index=range(7), subject="p")


def test_jspsych(tmp_path):
    config, _ = drafted(save(tmp_path, "p.csv", jspsych().assign(session=1)))
    assert list(undecided(config["choice"])) == ["table.choices", "table.answer.positive"]
    config["choice"]["table"] |= {"choices": ["f", "j"], "answer": None}
    config["choice"] |= {"choice_inputs": ["stimulus", "bias"], "transition_inputs": []}
    trials, stimulus = run(config)
    assert stimulus == [0.1, -0.4, 0.4]
    assert_array_equal(trials.choice, [1, 0, np.nan])
    config, _ = drafted(save(tmp_path, "p.csv", jspsych().drop(columns="coherence")))
    assert {"table.keep", "covariates.stimulus.column"} <= set(undecided(config["choice"]))


@pytest.mark.parametrize(
    ("columns", "stimulus"),
    [
        ({"stimulus_modality": "auditory"}, "DECIDE"),
        ({"stimulus": 1}, "DECIDE"),
        ({"stimulus": ["a.png", "b.png"] * 3}, "DECIDE"),
        ({"stimulus": ["-10 dB", "10 dB", "20 dB"] * 2}, "DECIDE"),
        ({"stim_onset": STIMULI}, "DECIDE"),
        ({"signed_rt": STIMULI}, "DECIDE"),
        ({"contrast": STIMULI, "coherence": STIMULI[::-1]}, "DECIDE"),
        ({"signed_rt": STIMULI[::-1], "stimulus": STIMULI}, "stimulus"),
        ({"contrast": np.abs(STIMULI), "signed_contrast": STIMULI}, "signed_contrast"),
        ({"stimulus": "dots", "coherence": STIMULI}, "coherence"),
    ],
)
def test_the_stimulus_is_drafted_only_where_it_is_clear(tmp_path, columns, stimulus):
    save(tmp_path, "t.csv", trials_of().drop(columns="stimulus").assign(**columns))
    assert drafted(tmp_path)[0]["choice"]["covariates"]["stimulus"]["column"] == stimulus


@pytest.mark.parametrize(
    ("columns", "keys"),
    [
        ({"mouse": list("aaabbb")}, ["subject"]),
        ({"subject_id": 7}, []),
        ({"date": ["2024-01-01"] * 3 + ["2024-01-02"] * 3}, ["session"]),
        ({"rt": 0.5, "latency": 0.7}, ["response_time"]),
    ],
)
def test_rival_columns_are_left_to_the_user(tmp_path, columns, keys):
    config, _ = drafted(save(tmp_path, "t.csv", trials_of(**columns)))
    assert list(undecided(config["choice"]["table"])) == keys


def test_a_word_among_the_stimuli(tmp_path):
    path = save(tmp_path, "t.csv", trials_of(stimulus=[1, -1, 0.5, "catch", 0, -0.5]))
    config, assumptions = drafted(path)
    assert "t.csv, row 5: 'stimulus' holds 'catch'" in assumptions
    assert list(undecided(config)) == ["choice.table.drop.stimulus"]
    mostly_words = trials_of(stimulus=["(1)", "(0.5)", 1, "(1)", 0.5, "(1)"])
    assert "holds '(1)' among" in drafted(save(tmp_path, "other.csv", mostly_words))[1]
    config["choice"]["table"]["drop"]["stimulus"] = []
    with pytest.raises(InputError, match="row 5: column 'stimulus' holds 'catch'"):
        run(config)
    config["choice"]["table"]["drop"]["stimulus"] = ["catch"]
    assert run(config)[1] == [1, -1, 0.5, 0, -0.5]


@pytest.mark.parametrize("form", ["{:.0f}%", "{:.1f} %", "{:.0f},0\u00a0%"])
def test_percentages_are_numbers(tmp_path, form):
    cells = [form.format(100 * value) for value in STIMULI]
    assert run(drafted(save(tmp_path, "t.csv", trials_of(stimulus=cells)))[0])[1] == STIMULI
    with pytest.raises(InputError, match="all or none as percentages"):
        numbers(trials_of(stimulus=[*cells[:5], "50"]), "stimulus", "t.csv")


def test_bids(tmp_path):
    events = trials_of(choice=["right", "left", "n/a"] * 2, side=None)[["stimulus", "choice"]]
    save(tmp_path, "participants.tsv", pd.DataFrame({"participant_id": ["sub-01"], "age": 30}))
    for folder, subject, number in (
        ("", "01", 1),
        ("", "01", 2),
        ("", "02", 1),
        ("derivatives/", "02", 1),
    ):
        name = f"{folder}sub-{subject}/func/sub-{subject}_task-dots_run-{number}_events.tsv"
        save(tmp_path, name, events, sep="\t")
    config, assumptions = drafted(tmp_path)
    assert "participants.tsv" in assumptions
    assert list(undecided(config)) == ["choice.table.answer.positive"]
    config["choice"]["table"]["answer"]["positive"] = "right"
    trials, stimulus = run(config)
    keys = trials.sessions[["subject", "session"]].to_numpy().tolist()
    assert (keys, stimulus) == ([["01", "1"], ["01", "2"], ["02", "1"]], STIMULI * 3)
    assert_array_equal(trials.choice[:3], [1, 0, np.nan])
    save(tmp_path, "sub-01/func/sub-01_task-faces_run-1_events.tsv", events, sep="\t")
    assert "choice.table.keep.task" in undecided(drafted(tmp_path)[0])


ACCENTED = trials_of("Zoë B", **{"dose_µg": 1.5})
TEXT = ACCENTED.to_csv(index=False)
NAMED_ROWS = ACCENTED.set_axis(list("123456"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", TEXT.encode("cp1252")),
        ("t.txt", TEXT.replace(",", "\t").encode("utf-16")),
        ("t.csv.gz", gzip.compress(TEXT.encode())),
        ("t.TSV.GZ", gzip.compress(TEXT.replace(",", "\t").encode("cp1252"))),
        ("t.txt", ACCENTED.to_csv(index=False, sep=" ").encode()),
        ("t.txt", ACCENTED.to_csv(index=False, sep=" ").replace(" 1", "    1").encode()),
        ("t.txt", TEXT.replace(",", ", ").encode()),
        ("t.txt", NAMED_ROWS.to_csv(sep="\t", index_label=False).encode()),
        ("t.txt", NAMED_ROWS.to_csv(sep=" ", index_label=False, quoting=2).encode()),
        ("t.csv", NAMED_ROWS.to_csv(index_label=False, quoting=2).encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_ways_to_save_text(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    table = read_table(tmp_path / name).drop(columns="column 1", errors="ignore")
    pd.testing.assert_frame_equal(table, ACCENTED.set_axis(range(2, 8)))
    assert subjects(read_trials(tmp_path, TABLE | {"file_names": "<f>", "subject": "f"})) == ["t"]


def test_utf8_that_looks_odd_is_still_utf8(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n−0.25,Ã©\n", "utf-8")
    assert read_table(tmp_path / "t.csv").to_numpy().tolist() == [[-0.25, "Ã©"]]


def test_a_compressed_file_is_held_to_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("statewise.io.files.MAX_BYTES", 10_000)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(TEXT.encode() * 1000))
    with pytest.raises(InputError, match="larger than the limit"):
        read_table(tmp_path / "t.csv.gz")


@pytest.mark.parametrize(
    "form",
    ["%d-%b-%Y %H:%M:%S", "%d-%b-%Y %H:%M:%S.%f", "%d %B %Y %I:%M %p", "%Y-%m-%d_%Hh%M.%S.000"],
)
def test_clocks_order_the_trials(form):
    times = pd.date_range("2024-05-31 11:00", periods=6, freq="5h")[[3, 0, 5, 1, 4, 2]]
    trials = read_trials(trials_of(clock=times.strftime(form)), TABLE | {"order": "clock"})
    assert trials.table.index.tolist() == [1, 3, 5, 0, 4, 2]


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%y %H:%M", "%d.%m.%Y"])
def test_dates_with_two_readings_are_refused(form):
    dates = pd.date_range("2024-02-03", periods=6).strftime(form)
    with pytest.raises(InputError, match="day and month are ambiguous") as error:
        read_trials(trials_of(date=dates), TABLE | {"order": "date"})
    assert "thousands" not in str(error.value)


def test_the_protocols_of_an_ibl_session_follow_each_other(tmp_path):
    first = subject_table().head(4)
    table = pd.concat([first.assign(protocol_number=n) for n in (0, 1)]).assign(row=range(8))
    table.iloc[::-1].to_parquet(tmp_path / "M1.parquet")
    assert read_trials(tmp_path, {"format": "ibl"}).table["row"].tolist() == [*range(8)]
    for n, part in table.groupby("protocol_number"):
        folder = tmp_path / f"M1/2024-01-01/001/alf/task_0{n}"
        folder.mkdir(parents=True)
        part = part.drop(columns=["protocol_number", "session", "session_start_time"])
        part.to_parquet(folder / "_ibl_trials.table.pqt")
    assert read_trials(tmp_path, {"format": "ibl"}).table["row"].tolist() == [*range(8)]


def test_ibl_sessions_whose_blocks_flip_on_every_trial_are_dropped(tmp_path):
    blocks = {
        "sound": [0.5] * 20 + [0.2] * 20 + [0.8] * 20,
        "faulty": [0.5] * 20 + [0.2, 0.8] * 20,
        "training": [0.5, 0.6, 0.4] * 20,  # the probability follows the mouse's bias
    }
    table = subject_table().iloc[[0] * 60].assign(intervals_0=np.arange(60.0))
    sessions = [table.assign(session=name, probabilityLeft=p) for name, p in blocks.items()]
    pd.concat(sessions).to_parquet(tmp_path / "M1.parquet")
    trials = read_trials(tmp_path, {"format": "ibl", "required_blocks": []})
    assert trials.sessions["session"].tolist() == ["sound", "training"]
    assert trials.excluded[["session", "n_trials"]].to_numpy().tolist() == [["faulty", 60]]
    assert "flips from trial to trial" in trials.excluded["reason"].item()
