"""How a forked job ends, where no `statewise run` is there to kill it."""

import os
import signal
import subprocess
import sys
import time

import pytest

from statewise.pipeline.warm_start import AVAILABLE

pytestmark = pytest.mark.skipif(not AVAILABLE, reason="Jobs are not forked here")

# As Snakemake does, it runs a job in a thread, and waits for that after Ctrl-C.
RUN = """
import signal, threading
from statewise.pipeline import warm_start
def run():
    try:
        warm_start.run_script("job.py")
        print("done")
    except warm_start.subprocess.CalledProcessError:
        print("failed")
signal.signal(signal.SIGINT, lambda *_: None)
(thread := threading.Thread(target=run)).start()
thread.join()
"""
WAIT = "import pathlib, time; pathlib.Path('began').touch(); time.sleep(20)"


def start(folder, job, then=""):
    (folder / "job.py").write_text(job)
    path = os.pathsep.join(filter(None, [os.getenv("PYTHONPATH"), str(folder)]))
    return subprocess.Popen(
        [sys.executable, "-c", RUN + then],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


@pytest.mark.parametrize("job", [WAIT, "from slow import time"], ids=["running", "importing"])
def test_ctrl_c_ends_a_job_without_a_traceback(tmp_path, job):
    (tmp_path / "slow.py").write_text(WAIT)
    process = start(tmp_path, job)
    while not (tmp_path / "began").exists() and process.poll() is None:
        time.sleep(0.05)
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate()[0] == "failed\n"


def test_a_starter_that_was_killed_between_jobs_fails_none(tmp_path):
    then = "(idle := warm_start._idle[0]._process).kill(); idle.wait(); run()"
    assert start(tmp_path, "pass", then).communicate()[0] == "done\ndone\n"


def test_an_error_at_import_is_shown_once(tmp_path):
    output = start(tmp_path, "from absent import name").communicate()[0]
    assert output.count("No module named 'absent'") == 1
    assert output.endswith("failed\n")
