"""Running a job's questions. Only those are imported, so an edit to another does not rerun it."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

import xarray as xr


def read_needs(files: Mapping[str, Any], readers: str) -> dict[str, object]:
    """Each need from its file or files. `readers` is the module that says how."""
    read = import_module(readers).READERS
    return {
        need: read[need](own) if isinstance(own, str) else [read[need](file) for file in own]
        for need, own in files.items()
    }


def ask(
    questions: Mapping[str, Any], stored: Mapping[str, object]
) -> Iterator[tuple[str, xr.Dataset, dict[str, Any]]]:
    """Each question's name, summary and settings."""
    for name, (module, needs, settings) in questions.items():
        given = {need: stored[need] for need in needs if need in stored}
        yield name, import_module(module).summarise(**given, **settings), settings
