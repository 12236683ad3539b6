"""The config's `spikes.design` block. Times are in seconds unless a key says otherwise."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from statewise.support.settings import Bounds, Condition, Name, Positive, Settings

Window = Literal["before", "after"]
Derivative = Literal["speed", "velocity"]


class Epoch(Settings):
    """The stretch of each trial that is modelled. One ends where the next begins, at the latest."""

    start: Name = "start"
    """The trial column that holds its start."""
    stop: Name = "stop"
    """The trial column that holds its end."""
    before: float = 0.0
    """Begin this many seconds before `start`."""
    after: float = 0.0
    """End this many seconds after `stop`."""


class Basis(Settings):
    """A kernel is a weighted sum of raised cosines, or bumps, on a logarithmic axis of lags. By
    default they last 2.6 s, whatever the bin width."""

    duration: Positive | None = None
    """Stretch the basis to last this many seconds."""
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
    """Use the event only in trials with these values, such as `{type: seek}`."""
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


class Covariate(Settings):
    """A continuous signal, such as the pupil's size, which enters as its mean in each bin."""

    name: Name
    """Names its regressors."""
    of: Name | Annotated[list[Name], Field(min_length=1, max_length=8)] | None = None
    """The recording's signal, or a position's coordinates, such as `[x, y]`. By default, `name`."""
    derive: Derivative | None = None
    """Use its `velocity`, which is its change per second, or its `speed`, which has no sign."""
    windows: list[Window] = Field(default_factory=list)
    """Fit a kernel over lags, for spikes that come `after` the signal, `before` it, or both. By
    default, only its value in the same bin is used."""
    max_gap: Positive | None = None
    """Gaps up to this long are bridged by straight lines, and bins in longer ones are not scored.
    By default 0.5 s, and no limit for ALF's wheel, which is written only when it turns."""
    valid: Bounds | None = None
    """Values outside these bounds are missing. By default, a pupil's size of 0 is."""

    @property
    def sources(self) -> list[str]:
        return self.of if isinstance(self.of, list) else [self.of or self.name]


class Regressors(Settings):
    """How spikes are binned, and what predicts them."""

    bin_width: Annotated[float, Field(ge=1e-4, le=5)] = 0.05
    """The width of a time bin, in seconds."""
    epoch: Epoch = Field(default_factory=Epoch)
    """The stretch of each trial that is modelled."""
    segment: Positive | None = None
    """Cut the recording into segments of about this length, which serve as trials. By default only
    a recording with no trials is cut, into 30 s, or into 20 segments if it is brief."""
    basis: Basis = Field(default_factory=Basis)
    """The basis of the event and history kernels."""
    events: list[Event] = Field(default_factory=list)
    """The task events whose effects on firing are fitted."""
    scalars: list[Name] = Field(default_factory=list)
    """Trial columns that enter as one number for the whole trial."""
    signals: list[Covariate] = Field(default_factory=list)
    """Continuous signals, such as speed or pupil size."""
    history: bool = True
    """Whether a neuron's own earlier spikes predict it."""

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        events, signals = [e.name for e in self.events], [s.name for s in self.signals]
        if shared := set(signals) & {*events, *self.scalars}:
            raise ValueError(f"{min(shared)!r} names both a signal and an event or a scalar.")
        for key, names in (("events", events), ("scalars", self.scalars), ("signals", signals)):
            if twice := {name for name in names if names.count(name) > 1}:
                raise ValueError(f"`{key}` names {min(twice)!r} twice.")
        return self
