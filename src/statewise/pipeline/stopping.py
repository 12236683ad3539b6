"""Ending a run early, with no job left running."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType

import psutil

from statewise.pipeline.warm_start import STARTER

_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # each system has only some
_PATIENCE = 10  # seconds for Snakemake to cancel its jobs and unlock, before it is hurried


class Interruption:
    """Makes every request to stop a Ctrl-C, on which Snakemake cancels a cluster's jobs.

    Attributes:
        signal: The number of the signal that came, or 0.
    """

    def __init__(self) -> None:
        self.signal, self._when = 0, 0.0
        known = [getattr(signal, name) for name in _SIGNALS if hasattr(signal, name)]
        self._before = {number: signal.getsignal(number) for number in known}

    @contextmanager
    def listening(self) -> Iterator[None]:
        self.listen()
        try:
            yield
        finally:
            for number, handler in self._before.items():
                signal.signal(number, handler)

    def listen(self, *_: object) -> bool:
        """Also a log filter, since Snakemake takes over SIGTERM, and would wait for every job."""
        if threading.current_thread() is threading.main_thread():
            for number, handler in self._before.items():
                if handler is not signal.SIG_IGN:  # as under nohup
                    signal.signal(number, self._stop)
        return True

    def _stop(self, number: int, _: FrameType | None) -> None:
        if not self.signal or time.monotonic() > self._when + _PATIENCE:
            self.signal, self._when = number, time.monotonic()
            raise KeyboardInterrupt


def remove_partial_files(folder: Path) -> None:
    """Those of `store.replacing`, which a job that was killed as it wrote leaves behind."""
    for file in folder.rglob(f".{'[0-9a-f]' * 32}.partial*"):
        file.unlink(missing_ok=True)


def end_local_jobs() -> None:
    """End this run's scripts. Its other children, such as `scancel`, must finish their work."""
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            command = " ".join(child.cmdline()).replace("\\", "/")
            if ".snakemake/scripts/" in command or STARTER in command:
                child.kill()
