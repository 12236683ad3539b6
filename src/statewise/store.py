"""NetCDF files: versioned, traceable to their inputs, and never half written."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import xarray as xr

from statewise.errors import FULL_DISK, InputError, WriteError
from statewise.version import __version__

# 2: forced trials, and the fields of a recipe that `Recipe` marks. What a file of format 1 lacks
# takes, on reading, the value that keeps its meaning.
FORMAT_VERSION = 2

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` only if the block succeeds."""
    final = Path(path)
    final.parent.mkdir(parents=True, exist_ok=True)
    temporary = final.with_name(f".{uuid.uuid4().hex}.partial{final.suffix}")
    try:
        yield temporary
        temporary.replace(final)
    except (OSError, RuntimeError) as error:  # NetCDF reports a full disk as either, with no cause
        raise WriteError(f"Could not write {final}: {error}. {FULL_DISK}") from error
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def reading(path: PathLike, kind: str = "NetCDF") -> Iterator[None]:
    """Turn a failure to read a stored result into advice."""
    try:
        yield
    except (FileNotFoundError, PermissionError, InputError):
        raise
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(
            f"{path} is cut off, or is not a readable {kind} file. If a study wrote it, delete it "
            "and run the study again, which makes it anew."
        ) from error


def checksum(path: PathLike, kind: str = "sha256") -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, kind).hexdigest()


def save_dataset(
    dataset: xr.Dataset,
    path: PathLike,
    *,
    settings: Mapping[str, Any] | None = None,
    inputs: Iterable[PathLike] = (),
) -> None:
    """Write `dataset` with the format and package versions, `settings` and inputs' SHA-256."""
    attributes: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "statewise_version": __version__,
    }
    if settings is not None:
        attributes["settings"] = json.dumps(settings)
        if "seed" in settings:
            attributes["seed"] = settings["seed"]
    if checksums := {os.fspath(file): checksum(file) for file in inputs}:
        attributes["input_checksums"] = json.dumps(checksums)
    with replacing(path) as temporary:
        dataset.drop_encoding().assign_attrs(attributes).to_netcdf(temporary, engine="netcdf4")


def load_dataset(path: PathLike) -> xr.Dataset:
    """Read a file that `save_dataset` wrote, whole, and close it."""
    with reading(path):
        dataset = xr.load_dataset(path, engine="netcdf4", decode_timedelta=False)
    check_format(dataset, path)
    return dataset


def check_format(dataset: xr.Dataset, path: PathLike) -> None:
    version = dataset.attrs.get("format_version")
    if version is None:
        raise InputError(f"{path} was not saved by statewise: it has no format_version.")
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}; upgrade statewise to open it.")
