"""The config's `spikes.source` block: where a recording is, and how to read it."""

from typing import Annotated, Literal

from pydantic import Field

from statewise.spikes.example_settings import Simulation
from statewise.support.settings import (
    Bounds,
    Condition,
    Name,
    Positive,
    Settings,
    Value,
    written_as,
)

Format = Literal["auto", "tables", "nwb", "phy", "alf", "insula", "pfc6", "pmd1"]


class Download(Settings):
    """A file to fetch when the study names no `recording`."""

    url: str
    """Its address."""
    sha256: Annotated[str, written_as("[0-9a-f]{64}", "must be 64 characters, each 0-9 or a-f.")]
    """Its checksum. A file that differs is refused."""


class RecordingSource(Settings):
    """Where the recording comes from, and how to read it."""

    format: Format = "auto"
    """`auto` tells the formats apart by their files' names."""
    trials: str | None = None
    """A table with a row for each trial, if the recording has none or another is wanted. A
    recording with no trials is cut into segments."""
    events: str | None = None
    """A table with a row for each event: its name and its time."""
    positions: str | None = None
    """A table of the animal's path, with a time column, `x` and `y`."""
    signals: str | list[str] | None = None
    """One or more tables of continuous signals, with a column of times and a column for each
    signal."""
    unit_table: str | None = None
    """A table with a row for each unit, and columns such as its region and its quality."""
    only_in_trials: bool | None = None
    """Whether spikes were kept only in and around the trials, so that the time between them is
    unknown and not silent. By default, this is inferred from the spikes."""
    session: Condition = Field(default_factory=dict)
    """If the tables hold several sessions, the one to read, such as `{session: day1}`."""
    subject: Name | None = None
    """The animal's name in your trial tables. By default, what the recording's files say."""
    session_name: Name | None = None
    """The session's name in your trial tables. By default, what the recording's files say."""
    simultaneous: bool = False
    """The listed folders were recorded at once. Needed unless their names are those of probes."""
    unit_column: Name | Annotated[list[Name], Field(min_length=1)] = "unit"
    """The spike table's column that says which neuron fired, or several: `[tetrode, unit]`."""
    ignore_columns: list[Name] = Field(default_factory=list)
    """Columns of the tables that seem to tell neurons or sessions apart, but do not."""
    time_column: Name = "time"
    """The column of times in the spike, event, position and signal tables."""
    event_column: Name = "event"
    """The event table's column of names."""
    spike_clock: Positive | None = None
    """The spike times' units per second: 1000 for milliseconds, or the sampling rate for samples.
    By default 1, or the rate that Phy's files give."""
    task_clock: Positive = 1.0
    """The same for the times of trials, events, positions and signals."""
    intervals: list[Name] = Field(default_factory=lambda: ["trials"])
    """NWB only: the interval tables that hold the trials, or `[]` for none. Their names go in a
    `table` column."""
    labels: list[Name] | None = None
    """The units' labels of quality to keep, such as `[good]`. By default, all but those that
    mark no neuron: `noise`, `artifact`, `artefact`, `bad`, `junk`, `garbage` and `trash`."""
    units: dict[Name, Value | list[Value] | Bounds] = Field(default_factory=dict)
    """Keep only units with these values, such as `{region: [CA1, CA3]}` or `{probe: probe00}`, or
    within these bounds, such as `{isi_violations: {max: 0.5}}`."""
    download: Download | None = None
    """Fetch the recording, unless `recording` names a local copy."""
    simulate: Simulation | None = None
    """Simulate the recording, unless `recording` names one."""

    @property
    def signal_files(self) -> list[str]:
        return [self.signals] if isinstance(self.signals, str) else self.signals or []

    def changed(self) -> list[str]:
        """The keys that are not at their defaults."""
        defaults = RecordingSource()
        return [key for key, value in self if value != getattr(defaults, key)]
