from dataclasses import replace

import pytest

from statewise.spikes.design.binning import bin_recording
from tests.spikes.conftest import CUE, recording  # noqa: F401


@pytest.fixture(scope="session")
def design(recording):  # noqa: F811
    """As from a file, which does not say that the simulation's pauses are truly silent."""
    return bin_recording(replace(recording, only_in_trials=None), CUE)
