"""The `statewise` command."""

import subprocess

import pytest
import yaml

from statewise.errors import InputError
from statewise.pipeline.cli import main
from statewise.pipeline.run_arguments import WORKFLOW
from tests.workflow.studies import snakemake_command

TABLE = "rat,session,stim,response\na,1,-1,0\na,1,2,1\n"


@pytest.fixture(autouse=True)
def in_a_users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SNAKEMAKE_PROFILE", raising=False)
    (tmp_path / "t.csv").write_text(TABLE)
    (tmp_path / "mine.yaml").write_text("name: mine\n")


def after(command, option):
    return command[command.index(option) + 1] if option in command else None


def test_init_says_what_is_open_and_run_refuses_it(tmp_path, capsys):
    assert main(["init", "t.csv"]) == 0
    told = capsys.readouterr().out
    assert "'rat' names the subject" in told
    assert "name: t\ntrials: t.csv\n" in (tmp_path / "study.yaml").read_text()
    assert main(["run", "study.yaml"]) == 1
    refusal = capsys.readouterr().err
    for key in ("choice.table.choices", "choice.table.answer.positive"):
        assert key in told
        assert key in refusal


def test_init_never_overwrites(tmp_path, capsys):
    assert main(["init", "t.csv", "-o", "mine.yaml"]) == 1
    assert "mine.yaml exists" in capsys.readouterr().err
    assert (tmp_path / "mine.yaml").read_text() == "name: mine\n"


def test_init_tells_a_recording_from_trials(shared, tmp_path):
    recording = str(shared / "data/nwb/zheng2022.nwb")
    assert main(["init", recording, "-o", "a.yaml"]) == 0
    assert main(["init", recording, "--sheet", "recognition_table", "-o", "b.yaml"]) == 0
    assert "spikes" in yaml.safe_load((tmp_path / "a.yaml").read_text())
    assert "choice" in yaml.safe_load((tmp_path / "b.yaml").read_text())


@pytest.mark.parametrize(
    ("words", "text", "message"),
    [
        (["init", "none.csv"], "", "No file or folder matches 'none.csv'"),
        (["init", "bad.yaml"], "", "not a table"),
        (["init", "t.csv", "-o", "nowhere/study.yaml"], "", "nowhere"),
        (["run", "none.yaml"], "", "no study file none.yaml"),
        (["run", "t.csv"], "", "t.csv is not a study file"),
        (["run", "bad.yaml"], "", "bad.yaml is not a study file"),
        (["run", "bad.yaml"], "a: 1\nb: [", "not valid YAML"),
        (["run", "bad.yaml"], "a:\n\tb: 1", "line 2:\n    \tb: 1\n    ^\nIndent with spaces"),
        (["apply", ".", "t.csv"], "", "such as results/NAME/model.nc"),
        (["run", "bad.yaml"], "choice:\n  folds: 2\n  folds: 3\n", "'folds' is set twice"),
    ],
)
def test_a_mistake_ends_in_a_message(tmp_path, capsys, words, text, message):
    (tmp_path / "bad.yaml").write_text(text)
    assert main(words) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "study.yaml").exists()


def test_the_study_may_stand_anywhere_or_be_a_packaged_one(tmp_path):
    for words in (["mine.yaml", "-n"], ["-n", "mine.yaml"], ["--cores", "1", "mine.yaml"]):
        command = snakemake_command(words)
        assert after(command, "--configfile") == str(tmp_path / "mine.yaml")
        assert "mine.yaml" not in command
    assert after(snakemake_command(["ibl"]), "--configfile") == str(WORKFLOW / "config/ibl.yaml")
    assert after(snakemake_command([]), "--configfile") is None
    assert after(snakemake_command(["--configfile", "mine.yaml"]), "--configfile") == "mine.yaml"
    with pytest.raises(InputError, match="not both"):
        snakemake_command(["mine.yaml", "--configfile", "other.yaml"])


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-8-sig", "cp1252"])
def test_a_study_that_a_windows_editor_saved(tmp_path, encoding):
    text = "name: süß\r\nspikes: {source: {simulate: {}}}\r\n"
    saved = (("\ufeff" if encoding == "utf-16-be" else "") + text).encode(encoding)
    (tmp_path / "mine.yaml").write_bytes(saved)
    command = snakemake_command(["mine.yaml", "--dry-run"])
    assert "results/süß/report.html" in subprocess.check_output(command, encoding="utf-8")
    for words in (["--configfile", "mine.yaml"], ["--configfile=mine.yaml"]):
        assert after(snakemake_command(words), "--configfile") == after(command, "--configfile")
    assert (tmp_path / "mine.yaml").read_bytes() == saved


def test_cores_and_profiles():
    assert after(snakemake_command([]), "--cores") == "all"
    assert after(snakemake_command(["-c2"]), "--cores") is None
    assert after(snakemake_command(["--config", "seed=1"]), "--cores") == "all"
    for words in (["--profile", "slurm"], ["--profile=slurm"]):
        command = snakemake_command(words)
        assert after(command, "--profile") == str(WORKFLOW / "workflow/profiles/slurm")
        assert after(command, "--cores") is None
    assert after(snakemake_command(["--profile", "ours"]), "--profile") == "ours"


def test_an_install_has_what_snakemakes_report_needs():
    """pytest brings Pygments too, so only the declaration shows that a user would have it."""
    assert '"pygments' in (WORKFLOW / "pyproject.toml").read_text().partition("optional-dep")[0]
