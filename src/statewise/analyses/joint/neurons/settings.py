"""The config's `neurons` block."""

from typing import Self

from pydantic import model_validator

from statewise.support.settings import Name, Settings


class Neurons(Settings):
    """Firing rates and neural states, compared with the behavioural states of the same trials."""

    event: Name
    """The column of the recording's trial table that holds the time of each trial's event."""
    window: tuple[float, float]
    """When rates are measured, in seconds after the event, such as `[-0.5, 0]`. It must lie within
    `spikes.design.epoch`; a trial in which it does not is left out."""
    match_by: Name | None = None
    """A column of both trial tables that identifies a trial within its session. By default, the
    times of `event` or of the trial's start if both tables have them, and else the trial's
    number."""

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.window[0] >= self.window[1]:
            raise ValueError("`window` must end after it starts.")
        return self
