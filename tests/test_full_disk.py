"""A full disk and a cut-off result end in advice, and cost no earlier result."""

import subprocess
import sys

import numpy as np
import pytest
import xarray as xr

from statewise.errors import InputError
from statewise.io.trials.store import load_trials
from statewise.plots.section import Section
from statewise.store import load_dataset, save_dataset

JOB = """
import resource, sys, numpy, xarray
from statewise.store import save_dataset
from statewise.pipeline.job_log import logged

with logged("job.log"):
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
    save_dataset(xarray.Dataset({"x": ("n", numpy.ones(100_000))}), "result.nc")
    open("/dev/full", "wb", buffering=0).write(b"x")
"""


@pytest.mark.parametrize(("room", "n_kept"), [(0, 1), (50_000, 1), (10**9, 100_000)])
def test_a_full_disk(tmp_path, room, n_kept):
    save_dataset(xr.Dataset({"x": ("n", [1.0])}), tmp_path / "result.nc")
    command = [sys.executable, "-c", JOB, str(room)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert "free some space" in done.stderr
    assert "Traceback" not in done.stderr
    assert load_dataset(tmp_path / "result.nc").sizes["n"] == n_kept
    assert {file.name for file in tmp_path.iterdir()} == {"result.nc", "job.log"}


@pytest.mark.parametrize("load", [load_dataset, load_trials, Section.load])
@pytest.mark.parametrize("share", [0, 0.5, 0.99])
def test_a_cut_off_file(tmp_path, load, share):
    file = tmp_path / "result"
    if load == Section.load:
        Section(title="A title").save(file)
    else:
        save_dataset(xr.Dataset({"x": ("n", np.ones(10_000))}), file)
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    with pytest.raises(InputError, match=r"result is cut off.*delete it"):
        load(file)
