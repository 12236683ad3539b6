"""The config's `spikes.figures` block. Times are in seconds."""

from typing import Self

from pydantic import model_validator

from statewise.support.settings import Count, Name, Settings


class Figures(Settings):
    """What the figures of the states show."""

    align: Name | None = None
    """The event times to align to. By default those of the first event, or the trial's start."""
    window: tuple[float, float] = (-1.0, 5.0)
    """The time that is shown around them, in seconds."""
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
