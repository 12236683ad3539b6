"""How much of a recording's files is read, by which a cluster's job is sized."""

from collections.abc import Iterable
from pathlib import Path

from statewise.errors import InputError
from statewise.io.nwb import open_nwb


def megabytes_read(files: Iterable[str]) -> float:
    """An NWB file counts by its spike times, since most of it may be voltage or video."""
    total = 0
    for file in filter(Path.exists, map(Path, files)):  # a download may be yet to come
        if file.suffix.lower() != ".nwb":
            total += file.stat().st_size
            continue
        try:
            with open_nwb(file) as root:
                total += root["units/spike_times"].nbytes
        except InputError:
            continue  # it has no spikes, or the job itself will say what is wrong
    return total / 1e6
