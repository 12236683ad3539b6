"""The `spikes` block of a study's config. Times are in seconds unless a key says otherwise."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from statewise.support.settings import Settings


def _date_as_text(value: object) -> object:
    """YAML reads 2024-05-06 as a date."""
    return str(value) if isinstance(value, date) else value


Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Count = Annotated[int, Field(ge=1)]
StateCount = Annotated[int, Field(ge=1, le=32)]
FoldCount = Annotated[int, Field(ge=2, le=32)]
Name = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]
Value = Annotated[bool | float | str, BeforeValidator(_date_as_text)]
Condition = dict[Name, Value]
Window = Literal["before", "after"]
Format = Literal["auto", "tables", "nwb", "phy", "alf", "insula", "pfc6", "pmd1"]
Ablation = Literal[
    "staged_start",
    "unpenalised_start",
    "random_start",
    "no_penalty",
    "large_noise",
    "newton",
    "newton_large_noise",
]


class Simulation(Settings):
    """A simulated recording: trials with a `cue`, a `side` (+1 or -1) and an animal's path."""

    neurons: Annotated[int, Field(ge=1, le=10_000)] = 12
    """How many neurons."""
    trials: Annotated[int, Field(ge=1, le=100_000)] = 20
    """How many trials."""
    trial_duration: Annotated[float, Field(ge=2, le=3600)] = 15.0
    """The length of each trial."""
    states: StateCount = 2
    """The true number of states."""
    rate: Annotated[float, Field(gt=0, le=200)] = 6.0
    """A typical neuron's firing rate, in Hz."""


class Download(Settings):
    """A file to fetch when the study names no `recording`."""

    url: str
    """Its address."""
    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
    """Its checksum. A file that differs is refused."""


class Source(Settings):
    """Where the recording comes from, and how to read it."""

    format: Format = "auto"
    """`auto` tells the formats apart by their files' names."""
    trials: str | None = None
    """A table with a row for each trial, if the recording has none or another is wanted."""
    events: str | None = None
    """A table with a row for each event: its name and its time."""
    positions: str | None = None
    """A table of the animal's path, with a time column, `x` and `y`."""
    session: Condition = Field(default_factory=dict)
    """Of tables that hold several sessions, the one to read, such as `{session: day1}`."""
    unit_column: Name | Annotated[list[Name], Field(min_length=1)] = "unit"
    """The spike table's column that says which neuron fired, or several: `[tetrode, unit]`."""
    ignore_columns: list[Name] = Field(default_factory=list)
    """Columns of the tables that seem to tell neurons or sessions apart, but do not."""
    time_column: Name = "time"
    """The column of times in the spike, event and position tables."""
    event_column: Name = "event"
    """The event table's column of names."""
    spike_clock: Positive | None = None
    """Spike times' ticks a second: 1000 for ms, or the sampling rate. By default 1, or Phy's."""
    task_clock: Positive = 1.0
    """The same for the times of trials, events and positions."""
    intervals: list[Name] = Field(default_factory=lambda: ["trials"], min_length=1)
    """NWB only: the interval tables that hold the trials. Their names go in a `table` column."""
    labels: list[Name] | None = None
    """The units' labels of quality to keep, such as `[good]`. By default, all but `noise`."""
    units: dict[Name, Value | list[Value]] = Field(default_factory=dict)
    """Keep only units with these values, such as `{region: [CA1, CA3]}` or `{probe: probe00}`."""
    download: Download | None = None
    """Fetch the recording, unless `recording` names a local copy."""
    simulate: Simulation | None = None
    """Simulate the recording, unless `recording` names one."""

    def changed(self) -> list[str]:
        """The keys that are not at their defaults."""
        defaults = Source()
        return [key for key, value in self if value != getattr(defaults, key)]


class Epoch(Settings):
    """The stretch of each trial that is modelled. One ends where the next begins, at the latest."""

    start: Name = "start"
    """The trial column that holds its start."""
    stop: Name = "stop"
    """The trial column that holds its end."""
    before: float = 0.0
    """Begin this long before `start`."""
    after: float = 0.0
    """End this long after `stop`."""


class Basis(Settings):
    """Raised cosines on a log axis of lags. By default they last 2.6 s, whatever the bin width."""

    duration: Positive | None = None
    """Stretch the basis to last this long."""
    bumps: Annotated[int, Field(ge=2, le=100)] = 20
    """How many bumps would reach from lag 0 to `last_peak`; this sets their spacing."""
    offset: Positive | None = None
    """Added to the lag, in bins, before the logarithm; larger values space the bumps evenly. If
    neither this nor `last_peak` is set, they are 0.5 s and 75 s; if one is, 10 and 1,500 bins."""
    last_peak: Positive | None = None
    """The lag, in bins, at which the last of `bumps` would peak."""
    keep: Annotated[int, Field(ge=1, le=30)] = 5
    """How many bumps are used, after the one that peaks at lag 0."""


class Event(Settings):
    """An event whose kernel is fitted for every neuron and state."""

    name: Name
    """Names its regressors."""
    times: Name | None = None
    """A trial column of times, or a name in the event table. By default, `name`."""
    windows: list[Window] = Field(default_factory=lambda: ["after"], min_length=1)  # type: ignore[arg-type]
    """Fit a kernel `before` the event, `after` it, or both."""
    where: Condition = Field(default_factory=dict)
    """Count it only in trials with these values, such as `{type: seek}`."""
    by: Name | None = None
    """A trial column that scales a second kernel in each window."""
    codes: dict[Name, float] | None = None
    """The number for each label in `by`, such as `{seek: 1, abstain: -1}`."""

    @property
    def source(self) -> str:
        return self.times or self.name

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.codes is not None and self.by is None:
            raise ValueError("`codes` needs a `by` column to apply to.")
        if len(set(self.windows)) < len(self.windows):
            raise ValueError("`windows` names a window twice.")
        return self


class Regressors(Settings):
    """How spikes are binned, and what predicts them."""

    bin_width: Annotated[float, Field(ge=1e-4, le=5)] = 0.05
    """The width of a bin."""
    epoch: Epoch = Field(default_factory=Epoch)
    """The stretch of each trial that is modelled."""
    basis: Basis = Field(default_factory=Basis)
    """The basis of the event and history kernels."""
    events: list[Event] = Field(default_factory=list)
    """The events."""
    scalars: list[Name] = Field(default_factory=list)
    """Trial columns that enter as one number for the whole trial."""
    history: bool = True
    """Whether a neuron's own earlier spikes predict it."""

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for key, names in (("events", [e.name for e in self.events]), ("scalars", self.scalars)):
            if twice := {name for name in names if names.count(name) > 1}:
                raise ValueError(f"`{key}` names {min(twice)!r} twice.")
        return self


class Fitting(Settings):
    """How each model is fitted. `SpikeGLMHMM` takes the same keywords."""

    min_rate: NonNegative = 0.2
    """Neurons that fire less than this in the training bins, in Hz, are left out."""
    penalty: Literal["cv"] | NonNegative = "cv"
    """ρ in ρ‖w‖², added to the summed loss. `cv` chooses one for each neuron."""
    penalty_folds: FoldCount = 5
    """Folds of whole trials with which `cv` chooses."""
    n_starts: Annotated[int, Field(ge=1, le=1000)] = 3
    """Starts of a fit to all the data; the best is kept. Folds and ablations have one."""
    start_noise: Positive = 0.25
    """The size of the noise that tells the states apart at the start, as a share of ‖w‖."""
    tolerance: NonNegative = 1e-6
    """Stop once an iteration adds less than this to the penalised likelihood, in nats a spike."""
    max_iterations: Count = 500
    """Stop after this many iterations, with a warning."""
    full_m_step: bool = False
    """Take every M-step to its optimum. By default it is one trust-region step."""
    accelerate: bool = True
    """Extrapolate EM's steps wherever that raises the penalised likelihood."""


class ModelSettings(Settings):
    """The arguments of `SpikeGLMHMM` that a study sets elsewhere."""

    n_states: StateCount
    seed: Annotated[int, Field(ge=0, lt=2**63)]
    n_jobs: Literal[-1] | Count


class HeldOut(Settings):
    """The trials of the leave-one-trial-out test. Each fold trains on the rest of them."""

    where: Condition = Field(default_factory=dict)
    """Use only trials with these values."""
    first: Annotated[int, Field(ge=2)] | None = 40
    """Use only this many, from the first; `null` uses all. Each costs two fits."""


class Figures(Settings):
    """What the figures of the states show."""

    align: Name | None = None
    """The event times to align to. By default those of the first event, or the trial's start."""
    window: tuple[float, float] = (-1.0, 5.0)
    """The time shown around them."""
    group_by: Name | None = None
    """A trial column whose values (at most 8) each get a row of panels."""
    sort_by: Name | None = None
    """A trial column, such as a latency, that orders the rows of the state maps."""
    example_trial: Count = 1
    """The trial whose posterior is drawn, counted from 1."""
    example_window: tuple[float, float] | None = None
    """The time shown for it; by default `window`."""
    path_stop: Name | None = None
    """A trial column of times at which the drawn paths end; by default the epoch's end."""
    path_after: float = 0.0
    """Draw the paths for this long after that."""

    @model_validator(mode="after")
    def _windows_run_forward(self) -> Self:
        for window in (self.window, self.example_window or self.window):
            if not 0 < window[1] - window[0] <= 3600:
                raise ValueError("a window must end after it starts, and within an hour.")
        return self


class SpikeStudy(Settings):
    """A study of a population's spikes."""

    source: Source = Field(default_factory=Source)
    """Where the recording comes from, and how to read it."""
    design: Regressors = Field(default_factory=Regressors)
    """How spikes are binned, and what predicts them."""
    n_states: Annotated[int, Field(ge=2, le=32)] = 3
    """The state count that is reported, tested and drawn."""
    compare_states: list[StateCount] = Field(default_factory=list)
    """Other state counts to compare it with. One state always is."""
    folds: FoldCount = 5
    """Folds of whole trials with which state counts are compared."""
    fitting: Fitting = Field(default_factory=Fitting)
    """How each model is fitted."""
    held_out: HeldOut = Field(default_factory=HeldOut)
    """The trials of the leave-one-trial-out test."""
    ablations: list[Ablation] = Field(default_factory=list)
    """Variants of the fitting method to compare with it, each with one start and plain EM."""
    ablation_iterations: Count = 100
    """The most EM iterations that an ablation runs."""
    figures: Figures = Field(default_factory=Figures)
    """What the figures of the states show."""
    jobs: Annotated[int, Field(ge=1, le=1000)] = 8
    """The most jobs into which the folds, the held-out trials or the ablations are each split."""

    @property
    def state_counts(self) -> list[int]:
        return sorted({1, self.n_states, *self.compare_states})
