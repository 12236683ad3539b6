import pytest

from statewise.spikes.design.binning import bin_recording
from statewise.spikes.example_recording import simulate_recording

CUE = {"events": [{"name": "cue", "by": "side"}]}


@pytest.fixture(scope="session")
def recording():
    return simulate_recording({"neurons": 6, "trials": 10, "trial_duration": 8})[0]


@pytest.fixture(scope="session")
def design(recording):
    return bin_recording(recording, CUE)
