"""Follows a run by the events that Snakemake logs, which are those that its logger plugins get."""

import logging
import threading
import time
from pathlib import Path
from typing import Any, NamedTuple

from statewise.pipeline.display import Display
from statewise.pipeline.stages import READING, Forecast, stage_of


class Results(NamedTuple):
    """Where a study writes, as `workflow/rules/results.smk` logs it."""

    folder: Path
    summaries: list[Path]
    sections: list[Path]


class Step(NamedTuple):
    rule: str
    logs: list[Path]

    def logged(self) -> str:
        texts = (file.read_text("utf-8", "replace") for file in self.logs[:1] if file.is_file())
        return "".join(texts)


class Watcher(logging.Filter):
    """A filter, since Snakemake removes its logger's handlers. It lets every record through.

    Attributes:
        forecast: None until jobs are due.
        failures: The jobs that failed, and have not succeeded since.
        errors: The kind and the message of each exception that Snakemake reported.
    """

    def __init__(self) -> None:
        super().__init__()
        self.display: Display | None = None
        self.results: Results | None = None
        self.forecast: Forecast | None = None
        self.failures: dict[int, Step] = {}
        self.errors: list[tuple[str, str]] = []
        self._steps: dict[int, Step] = {}
        self._lock = threading.RLock()  # jobs log from their own threads

    def filter(self, record: logging.LogRecord) -> bool:
        with self._lock:
            self._follow(str(getattr(record, "event", "")), record)
        return True

    def show(self, instead: str | None = None) -> None:
        with self._lock:
            if self.display:
                self.display.show(self.forecast or Forecast({}), instead)

    @property
    def data_were_refused(self) -> bool:
        with self._lock:
            return any(stage_of(step.rule).words == READING for step in self.failures.values())

    def _follow(self, event: str, record: Any) -> None:
        if record.name == "statewise.results":
            files = ([Path(f).absolute() for f in x] for x in (record.summaries, record.sections))
            self.results = Results(Path(record.msg).absolute(), *files)
        elif event == "run_info" and hasattr(record, "stats"):
            jobs = {rule: n for rule, n in record.stats.items() if rule not in ("all", "total")}
            self.forecast = self.forecast or Forecast(jobs)
        elif event == "job_info" and self.forecast and record.rule_name != "all":
            self._steps[record.jobid] = _step(vars(record))
            self.failures.pop(record.jobid, None)
            self.forecast.start(record.jobid, record.rule_name, record.threads, time.monotonic())
        elif event == "job_finished" and self.forecast and record.job_id in self.forecast.running:
            self.forecast.finish(record.job_id, time.monotonic())
            self._tell_what_was_read(self._steps[record.job_id])
        elif event in ("job_error", "group_error"):
            for job in getattr(record, "job_error_info", [vars(record)]):
                self.failures[job["jobid"]] = _step(job)
        elif record.levelno >= logging.ERROR:
            self.errors.append((getattr(record, "exception", ""), record.getMessage().strip()))
        elif record.levelno == logging.WARNING and self.display:
            self.display.remark(record.getMessage().strip())

    def _tell_what_was_read(self, step: Step) -> None:
        """With what was skipped or dropped, while there is still time to stop the run."""
        if self.display and stage_of(step.rule).words == READING:
            for line in step.logged().splitlines():
                if line and not line.startswith("Done in"):
                    self.display.remark("  " + line.strip("<>"))


def _step(job: dict[str, Any]) -> Step:
    return Step(job["rule_name"], [Path(file).absolute() for file in job["log"]])
