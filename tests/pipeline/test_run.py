"""How `statewise run` shows a run and ends it, on a workflow of stand-in jobs."""

import json
import signal
import subprocess
import sys
import time

import psutil
import pytest
import xarray as xr

from statewise.analyses.parts import as_summary
from statewise.pipeline.run_arguments import WORKFLOW
from statewise.pipeline.stages import Forecast, stage_of
from statewise.store import save_dataset
from statewise.validation.findings import Answer

SNAKEFILE = f"include: {str(WORKFLOW / 'workflow/rules/warm_start.smk')!r}"
SNAKEFILE += """
import logging
logging.getLogger("statewise.results").info(
    "out", extra={"summaries": ["summary.nc"], "sections": ["section.json"]}
)
rule all:
    input: "read", "new"
rule read_trials:
    output: touch("read")
    log: "read.log"
    script: "read.py"
rule brand_new:
    output: touch("new")
    log: "new.log"
    script: "new.py"
"""
SCRIPT = """
import os, pathlib, time
from statewise.errors import InputError
from statewise.pipeline.job_log import log, logged
with logged(snakemake.log[0]):
    {}
"""
WAIT = "pathlib.Path('p').write_text(str(os.getpid())); os.rename('p', 'pid'); time.sleep(300)"
RUN = "import signal, sys; from statewise.pipeline import cli; "
RUN += "signal.signal(2, signal.default_int_handler); "  # a run in the background would ignore it
RUN += "cli.snakemake_arguments = list; sys.exit(cli.main(['run', '-c2', *sys.argv[1:]]))"


def start(folder, *words, read="log.info('Dropped 3 trials.')", new="pass"):
    files = {"Snakefile": SNAKEFILE, "read.py": SCRIPT.format(read), "new.py": SCRIPT.format(new)}
    for name, text in files.items():
        if not (folder / name).exists():
            (folder / name).write_text(text)
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen([sys.executable, "-c", RUN, *words], cwd=folder, **output)


def ended(process):
    output = process.communicate(timeout=200)[0]
    return process.returncode, output


def assert_nothing_is_left(folder):
    assert not psutil.pid_exists(pid := int((folder / "pid").read_text())) or (
        psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    )
    assert not list(folder.glob(".snakemake/locks/*"))


def test_a_run_ends_with_the_verdict_also_when_nothing_is_due(tmp_path):
    answers = [Answer("Are there states?", "Yes, two.", True), Answer("What else?", "Nothing.")]
    save_dataset(as_summary(xr.Dataset(), True, answers=answers), tmp_path / "summary.nc")
    (tmp_path / "section.json").write_text(json.dumps({"warnings": ["It did not converge."]}))
    ending = (
        "Are there states? (simulated data)\n  Yes, two.\n\nWarning: It did not converge.\n\n"
        f"The report is {tmp_path / 'out/report.html'}\n"
    )
    assert "brand_new" in ended(start(tmp_path, "--dry-run"))[1]
    status, output = ended(start(tmp_path))
    assert (status, output.endswith(ending)) == (0, True)
    assert "Dropped 3 trials." in output
    assert "Finished jobid" not in output
    assert "Finished jobid" in next(tmp_path.glob(".snakemake/log/*.statewise.log")).read_text()
    status, output = ended(start(tmp_path, "--verbose"))
    assert (status, output.endswith(ending)) == (0, True)
    assert "Building DAG" in output


def test_bad_data_end_the_run_at_once(tmp_path):
    refuse = "[time.sleep(0.1) for _ in iter(pathlib.Path('pid').exists, True)]; "
    status, output = ended(start(tmp_path, read=refuse + "raise InputError('No rat.')", new=WAIT))
    assert status == 1
    assert "statewise: No rat.\n\nCorrect that" in output
    assert_nothing_is_left(tmp_path)


@pytest.mark.parametrize(
    ("job", "cause"),
    [("1 / 0", "ZeroDivisionError: division"), ("os.kill(os.getpid(), 9)", "of memory")],
)
def test_a_failure_ends_with_its_cause(tmp_path, job, cause):
    status, output = ended(start(tmp_path, new=job))
    assert status == 1
    assert cause in output
    assert "Traceback" not in output


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot signal one process")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_job_and_no_lock(tmp_path, number):
    process = start(tmp_path, new=WAIT)
    while not (tmp_path / "pid").exists() and process.poll() is None:
        time.sleep(0.1)
    if number == signal.SIGTERM:
        assert "statewise run --unlock" in ended(start(tmp_path))[1]
    (tmp_path / "out").mkdir()
    (partial := tmp_path / f"out/.{'a1' * 16}.partial.nc").touch()
    process.send_signal(number)
    status, output = ended(process)
    assert status == 128 + number
    assert not partial.exists()
    assert output.splitlines()[-1].startswith("statewise: Stopped.")
    assert "Traceback" not in output
    assert_nothing_is_left(tmp_path)


def test_the_time_left_follows_the_fits_that_were_timed():
    forecast = Forecast({"fit_pooled": 5, "write_report": 1})
    forecast.start(1, "fit_pooled", 1, now=0)
    assert forecast.is_lower_bound()
    forecast.finish(1, now=100)
    assert not forecast.is_lower_bound()
    assert 300 < forecast.seconds_left(100) < 410  # four more such fits, and a quick report
    assert Forecast({"download_ibl": 1}).seconds_left(0) is None
    assert stage_of("brand_new").words == "Working on: brand new"
