"""Compiled code is reused, but never once its source has changed."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.workflow.studies import ROOT

MODULES = {
    "constants": "FACTOR = 2\n",
    "callee": """
from statewise.constants import FACTOR
from statewise.support.jit import inline

@inline
def scale(x):
    return FACTOR * x
""",
    "caller": """
from statewise.callee import scale
from statewise.support.jit import kernel

@kernel
def first(values):
    return scale(values[0])
""",
}
CALL = """
import sys, numpy
from statewise.caller import first
values = [float(first(numpy.array([3.5]).astype(kind))) for kind in sys.argv[1:]]
print(*values, "cached" if not first.stats.cache_misses else "compiled")
"""


@pytest.fixture
def library(tmp_path):
    """A copy of the library with a kernel whose callee is in another file."""
    folder = shutil.copytree(ROOT / "src/statewise", tmp_path / "statewise")
    for name, text in MODULES.items():
        (folder / f"{name}.py").write_text(text)
    return folder


def start(library, *kinds, cache="cache"):
    return subprocess.Popen(
        [sys.executable, "-B", "-c", CALL, *kinds],
        cwd=library.parent,
        env=os.environ | {"NUMBA_CACHE_DIR": str(library.parent / cache)},
        stdout=subprocess.PIPE,
        text=True,
    )


def printed(process):
    return process.communicate()[0].strip()


def test_an_edit_in_another_file_is_compiled_afresh(library):
    assert printed(start(library, "f8")) == "7.0 compiled"
    assert printed(start(library, "f8")) == "7.0 cached"
    (library / "callee.py").write_text(MODULES["callee"].replace("* x", "+ x"))
    assert printed(start(library, "f8")) == "5.5 compiled"
    (library / "constants.py").write_text("FACTOR = 4\n")
    assert printed(start(library, "f8")) == "7.5 compiled"


def test_jobs_that_start_together_each_leave_their_own_code(library):
    jobs = [start(library, kind) for kind in ("f8", "i8", "f4", "i2")]
    assert [printed(job) for job in jobs] == ["7.0 compiled", "6.0 compiled"] * 2
    assert printed(start(library, "f8", "i8", "f4", "i2")) == "7.0 6.0 7.0 6.0 cached"


def test_a_cache_that_cannot_be_written_costs_only_time(library):
    before = sorted(library.parent.rglob("*"))
    # No one, not even root, can make a folder inside a file.
    assert printed(start(library, "f8", cache="statewise/caller.py/cache")) == "7.0 compiled"
    assert sorted(library.parent.rglob("*")) == before  # nor is the installation written to


def test_a_corrupt_cache_is_compiled_again_and_mended(library):
    assert printed(start(library, "f8")) == "7.0 compiled"
    for kind, damage in [
        ("nbi", lambda whole: whole[: len(whole) // 2]),
        ("nbc", lambda whole: b"not a pickle"),
        ("nbc", lambda whole: whole[:500] + bytes(500) + whole[1000:]),  # it still unpickles
    ]:
        (file,) = library.parent.rglob(f"*.{kind}")
        file.write_bytes(damage(file.read_bytes()))
        assert printed(start(library, "f8")) == "7.0 compiled"
    assert printed(start(library, "f8")) == "7.0 cached"


def test_a_job_that_is_killed_as_it_saves_holds_up_no_other_even_without_flock(library):
    caller = library / "caller.py"
    caller.write_text(
        """
import errno, fcntl, os, sys

def unsupported(*_):
    raise OSError(errno.ENOSYS, "no flock")

fcntl.flock = unsupported
if sys.argv[1] == "i8":
    os.replace = lambda *_: os._exit(9)
"""
        + MODULES["caller"]
    )
    assert start(library, "i8").wait() == 9
    for outcome in ("compiled", "cached"):
        assert start(library, "f8").communicate(timeout=120)[0].split() == ["7.0", outcome]
