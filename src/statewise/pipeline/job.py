"""What every workflow script runs inside."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import xarray as xr

from statewise.pipeline.job_log import logged
from statewise.store import PathLike, load_dataset, save_dataset


class Job:
    """A rule's files and parameters, from the `snakemake` object that its script is given."""

    def __init__(self, snakemake: Any) -> None:
        self.input, self.output = snakemake.input, snakemake.output
        self.params, self.wildcards = snakemake.params, snakemake.wildcards
        self.threads: int = snakemake.threads
        self.settings: Any = snakemake.params.get("settings")

    def load(self, name: str) -> xr.Dataset:
        return load_dataset(self.input[name])

    def load_all(self, name: str) -> list[xr.Dataset]:
        return [load_dataset(file) for file in self.input[name]]

    def save(
        self,
        dataset: xr.Dataset,
        output: str | int = 0,
        *,
        settings: Mapping[str, Any] | None = None,
        inputs: Iterable[PathLike] | None = None,
    ) -> None:
        """Write an output with what it came from: by default the rule's settings and datasets."""
        if inputs is None:
            inputs = [file for file in self.input if file.endswith(".nc")]
        path = self.output[output]
        save_dataset(dataset, path, settings=settings or self.settings, inputs=inputs)

    def save_model(self, model: Any, output: str | int = 0, *, data_settings: str | None) -> None:
        """With the settings, in JSON, by which its data were read, for `statewise apply`."""
        dataset = model.to_dataset()
        if data_settings:
            dataset.attrs["data_settings"] = data_settings
        self.save(dataset, output, settings=model.settings())

    @property
    def share(self) -> slice:
        """Where a stage is split, job i of n takes every nth item, from the ith."""
        return slice(int(self.wildcards.spike_job) - 1, None, int(self.wildcards.spike_jobs))


@contextmanager
def running(snakemake: Any) -> Iterator[Job]:
    """The script's job, which is logged until the block ends."""
    with logged(snakemake.log[0]):
        yield Job(snakemake)
