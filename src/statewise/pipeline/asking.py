"""Running a job's questions. Only those are imported, so an edit to another does not rerun it."""

from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from pkgutil import resolve_name
from typing import Any

import xarray as xr

from statewise.store import PathLike


def ask(
    questions: Mapping[str, Any],
    writers: Mapping[str, Sequence[str]],
    stored: Mapping[str, object],
    folder: PathLike,
) -> Iterator[tuple[str, xr.Dataset, dict[str, Any]]]:
    """Each question's name, summary and settings. After the last, the writers write to `folder`."""
    for name, (module, needs, settings) in questions.items():
        given = {need: stored[need] for need in needs if need in stored}
        yield name, import_module(module).summarise(**given, **settings), settings
    for writer, needs in writers.items():
        resolve_name(writer)(**{need: stored[need] for need in needs}, folder=folder)
