"""A study's summaries, by name, and the verdicts in them."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import xarray as xr

from statewise.store import PathLike, load_dataset
from statewise.validation.verdict import Verdict

Summaries = Mapping[str, xr.Dataset]  # by the stem of their files, in the order of their findings


def load_summaries(files: Iterable[PathLike]) -> Summaries:
    return {Path(file).stem: load_dataset(file) for file in files}


def choice_states_supported(summaries: Summaries) -> bool | None:
    """None if the study did not ask."""
    if "verdict" not in summaries:
        return None
    return bool(summaries["verdict"]["verdict"] == Verdict.SUPPORTED)
