"""A study's summaries, by name, and the verdicts in them."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import xarray as xr

from statewise.plots.relabel import load_shown
from statewise.plots.settings import Looks
from statewise.store import PathLike
from statewise.validation.verdict import Verdict

Summaries = Mapping[str, xr.Dataset]  # by the stem of their files, in the order of their findings


def load_summaries(files: Iterable[PathLike], looks: Looks) -> Summaries:
    """With the user's names and colours."""
    return {Path(file).stem: load_shown(file, looks) for file in files}


def choice_states_supported(summaries: Summaries) -> bool | None:
    """None if the study did not test them."""
    if "verdict" not in summaries.get("verdict", ()):
        return None
    return bool(summaries["verdict"]["verdict"] == Verdict.SUPPORTED)
