"""The progress of a run: one bar in a terminal, and elsewhere a line for each stage."""

import time
from typing import TextIO

from tqdm import tqdm

from statewise.pipeline.stages import Forecast

_QUIET_SECONDS = 300  # the longest that a log goes without a line
_STALE_SECONDS = 60  # or without one, if its last line names a stage that has passed
_MOST_REMARKS = 12


def _rounded(seconds: float) -> str:
    if seconds <= 85:
        return f"{max(10 * round(seconds / 10), 5)} s"
    return f"{max(round(seconds / 60), 2)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Display:
    def __init__(self, screen: TextIO) -> None:
        self._screen, self._began = screen, time.monotonic()
        self._stage, self._last_line = "Planning the run", self._began
        self._stages_named = [self._stage]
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
        text = self._stage
        if left is not None and not instead:
            hedge = "or more " if forecast.is_lower_bound() else ""
            text += f" (about {_rounded(left)} {hedge}left)"
        quiet = _QUIET_SECONDS if self._stage == self._stages_named[-1] else _STALE_SECONDS
        if not self._bar.disable:
            self._bar.n = forecast.share_done()
            self._bar.set_description_str(text)
        elif self._stage not in self._stages_named or now > self._last_line + quiet:
            self._stages_named.append(self._stage)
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
        if not self._bar.disable:  # fill the line, so that the terminal's ^C is wiped too
            self._bar.set_description_str(" " * (self._bar.ncols or 0))
        self._bar.close()

    def _write(self, text: str) -> None:
        try:
            self._bar.write(text, file=self._screen)
            self._screen.flush()
        except OSError:  # as after `| head`, which is no reason to end the fits
            pass
