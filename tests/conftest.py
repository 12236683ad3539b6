import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference values that STATEWISE_DATA names."""
    folder = os.environ.get("STATEWISE_DATA")
    if folder:
        assert Path(folder).is_dir(), f"STATEWISE_DATA={folder} is not a folder"
        return Path(folder).resolve()
    assert not os.environ.get("CI"), "CI must set STATEWISE_DATA"
    pytest.skip("set STATEWISE_DATA to run the tests on real data")
