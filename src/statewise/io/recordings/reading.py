"""How the reading of each of many recordings went, and what they must satisfy together."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import xarray as xr

from statewise.errors import InputError
from statewise.io.recordings.list_settings import listed_twice


class Reading(NamedTuple):
    """How the reading of a recording went. Its design and its overview carry this.

    Attributes:
        left_out: Why it is not fitted, or "". Its files then hold nothing else.
        lacking: What the study names but the recording lacks.
        spikes, trials: Digests of their times, to tell a copy by.
        settings: The `source` and `design` by which it was read, without what it lacks.
    """

    label: str
    subject: str
    session: str
    left_out: str
    lacking: list[str]
    n_trials: int = 0
    spikes: str = ""
    trials: str = ""
    settings: dict[str, Any] | None = None

    @classmethod
    def stored_in(cls, dataset: xr.Dataset) -> Self:
        return cls(*json.loads(dataset.attrs["reading"]))

    def attached_to(self, dataset: xr.Dataset | None = None) -> xr.Dataset:
        dataset = xr.Dataset() if dataset is None else dataset
        return dataset.assign_attrs(reading=json.dumps(self), left_out_because=self.left_out)

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"In the recording {self.label}: {error}") from None


def check_readings(readings: Sequence[Reading]) -> None:
    """Refuse a study with nothing to fit, a name that no recording has, or a session twice."""
    kept = [one for one in readings if not one.left_out]
    if not kept:
        reasons = "".join(f"\n  {one.label}: {one.left_out}" for one in readings[:10])
        raise InputError(f"No recording can be fitted; see `include_recordings`.{reasons}")
    for what, count in Counter(what for one in kept for what in one.lacking).items():
        if count == len(kept):
            raise InputError(f"The study names {what}, which no recording has. Is it misspelt?")
    seen: dict[object, Reading] = {}
    for one in kept:
        if (first := seen.setdefault(one.spikes, one)) is not one:
            raise listed_twice(first.label, one.label, "spikes")
        if (first := seen.setdefault((one.subject, one.session, one.trials), one)) is not one:
            raise listed_twice(first.label, one.label, "animal, session and trials")
