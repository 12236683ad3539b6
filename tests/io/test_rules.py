"""The rules that bring trials in, run as a user runs them."""

import subprocess

import yaml

from statewise.io.trials.store import load_trials
from tests.io.alyx import PASSWORD, TAG, TOKEN
from tests.workflow.studies import snakemake_command

TRIALS = "results/s/trials.nc"


def run(folder, study, *options):
    (folder / "study.yaml").write_text(yaml.safe_dump({"name": "s"} | study))
    command = snakemake_command([str(folder / "study.yaml"), "-c1", TRIALS, *options])
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_odd_names_work_and_a_changed_file_is_read_again(tmp_path):
    (tmp_path / "my data").mkdir()
    plain, braced = tmp_path / "my data/a $x.csv", tmp_path / "my data/{b}.csv"
    for file in (plain, braced):
        file.write_text("session,{side}\n1,L\n1,R\n")
    table = {"file_names": "<subject>", "choice": "{side}", "choices": ["L", "R"]}
    study = {"trials": "my data", "choice": {"table": table, "choice_inputs": ["bias"]}}
    assert "input: my data/a $x.csv" in run(tmp_path, study)
    assert load_trials(tmp_path / TRIALS).sessions["subject"].tolist() == ["a $x", "{b}"]
    assert "Nothing to be done" in run(tmp_path, study, "-n")
    braced.write_text("session,{side}\n1,R\n1,R\n")
    assert "params have changed" in run(tmp_path, study, "-n")


def test_a_download_becomes_trials_and_no_secret_is_kept(server, tmp_path):
    server.publish("Z1")
    folder = tmp_path / "work"
    folder.mkdir()
    choice = {"download": {"url": server.url, "tag": TAG}, "choice_inputs": ["bias"]}
    output = run(folder, {"choice": choice})
    assert load_trials(folder / TRIALS).sessions["subject"].tolist() == ["Z1", "Z1"]
    written = b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
    for secret in (PASSWORD, TOKEN):
        assert secret.encode() not in written + output.encode()
