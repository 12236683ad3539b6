"""The progress of a run: one bar in a terminal, and elsewhere a line for each stage."""

import math
import time
from typing import TextIO

from tqdm import tqdm

from statewise.pipeline.stages import Forecast

_QUIET_SECONDS = 300  # the longest that a log goes without a line
_MOST_REMARKS = 12


def time_left(seconds: float | None) -> str:
    """Rounded, since it is only an estimate."""
    if seconds is None:
        return "time left not known yet"
    if seconds <= 50:
        return f"about {max(10 * math.ceil(seconds / 10), 10)} s left"
    if seconds < 5400:
        return f"about {round(seconds / 60)} min left"
    return f"about {seconds / 3600:.1f} h left"


class Display:
    def __init__(self, screen: TextIO) -> None:
        self._screen, self._began = screen, time.monotonic()
        self._stage, self._last_line = "Planning the run", self._began
        self._stages_named = {self._stage}
        self._remarks: set[str] = set()
        self._bar = tqdm(
            desc=self._stage,
            total=1,
            file=screen,
            disable=None,  # unless it is a terminal
            leave=False,
            dynamic_ncols=True,
            bar_format="{elapsed} |{bar:10}| {desc}",
        )

    def show(self, forecast: Forecast, instead: str | None = None) -> None:
        """Show the stage and the time left or, if the run is ending early, `instead`."""
        now = time.monotonic()
        left, elapsed = forecast.seconds_left(now), now - self._began
        self._stage = instead or forecast.stage() or self._stage
        text = instead or f"{self._stage} ({time_left(left)})"
        if not self._bar.disable:
            self._bar.n = max(self._bar.n, 0 if left is None else elapsed / (elapsed + left))
            self._bar.set_description_str(text)
        elif self._stage not in self._stages_named or now > self._last_line + _QUIET_SECONDS:
            self._stages_named.add(self._stage)
            self._last_line = now
            self._write(f"{tqdm.format_interval(elapsed)} {text}")

    def remark(self, text: str) -> None:
        """Leave a line on the screen, unless it is there already or there are too many."""
        if text not in self._remarks:
            self._remarks.add(text)
            if len(self._remarks) <= _MOST_REMARKS:
                self._write(text)
            elif len(self._remarks) == _MOST_REMARKS + 1:
                self._write("Further remarks are in the logs.")

    def close(self) -> None:
        self._bar.close()

    def _write(self, text: str) -> None:
        try:
            self._bar.write(text, file=self._screen)
            self._screen.flush()
        except OSError:  # as after `| head`, which is no reason to end the fits
            pass
