"""The `spikes.design` block of a draft: bins, kernels and events that suit the recording."""

from typing import Any

import numpy as np
import pandas as pd

from statewise.data import clocks
from statewise.data.cells import as_labels, fold
from statewise.data.recording import Recording
from statewise.io.recordings.tidy import columns_called
from statewise.io.undecided import DECIDE, quoted
from statewise.spikes.design import coverage
from statewise.spikes.design.segments import SEGMENT

_STARTS = ("start_time", "trial_start", "t_start")
_STOPS = ("stop_time", "trial_stop", "trial_end", "end", "end_time", "t_stop", "t_end")
_ENDS = ("start", "stop", "intervals_0", "intervals_1", *_STARTS, *_STOPS)
_WIDTHS = (0.05, 0.02, 0.01, 0.005)  # s: the widest that gives a usual trial enough bins
_ENOUGH_BINS = 10
_KERNEL, _BUMPS = 2.6, 5  # the default basis: its length in seconds, and its bumps
_MOST_EVENTS = 4  # among more, some are likely to mark the same moment, and the user must choose
_FEWEST_TRIALS = 5  # one for each fold


def _time_column(trials: pd.DataFrame, plain: str, others: tuple[str, ...]) -> str | None:
    """The column called `plain`, or else the only one with another usual name."""
    found = columns_called(trials, (plain,)) or columns_called(trials, others)
    return found[0] if len(found) == 1 else None


class DesignDraft:
    """Drafts the block, and gathers the `assumptions` that it makes."""

    def __init__(self, recording: Recording) -> None:
        self.recording, self.assumptions = recording, list[str]()
        self.numeric = numeric = recording.trials.select_dtypes("number").astype(float)
        self.start = _time_column(numeric, "start", _STARTS)
        self.stop = _time_column(numeric, "stop", _STOPS)
        self.epochs = None  # (trial, 2), where the columns are clear
        if self.start and self.stop and len(known := numeric[[self.start, self.stop]].dropna()):
            self.epochs = known.to_numpy()

    def lines(self, in_seconds: bool) -> list[str]:
        """Unless the times are known to be `in_seconds`, nothing is concluded from them."""
        usable = self.epochs is not None and in_seconds and bool(np.diff(self.epochs).min() > 0)
        epochs = self.epochs if usable else None
        lines = [*self._bins(epochs, in_seconds), *self._epoch(epochs)]
        lines += self._events(usable or (in_seconds and self.recording.trials.empty))
        if not self.recording.trials.empty:
            lines.append("scalars: []  # trial columns that enter as one number a trial")
        if names := list(self.recording.signals):
            self.assumptions.append("No continuous signal is a regressor; list any in `signals`.")
            lines += [
                f"# Continuous signals: {quoted(names[:30])}",
                "# Such as [{name: pupil}, {name: speed, of: position, derive: speed}].",
                "signals: []",
            ]
        return ["  design:", *(f"    {line}" for line in lines)]

    def _bins(self, epochs: Any, in_seconds: bool) -> list[str]:
        times, width, duration = np.sort(self.recording.times), _WIDTHS[0], _KERNEL
        if epochs is not None:
            usual, long = np.quantile(np.diff(epochs), [0.5, 0.9])
            width = next((w for w in _WIDTHS if usual / w > _ENOUGH_BINS - 1e-6), _WIDTHS[-1])
            duration = min(long, _KERNEL)
            if len(coverage.between_trials(times, epochs, epochs, None)):
                self.assumptions.append(
                    "Spikes exist only in or around the trials. The time between them is taken as "
                    "unknown, not as silence."
                )
        if in_seconds and (tick := clocks.counting_bin(times)) and (np.diff(times) == 0).any():
            width = float(f"{tick * max(round(width / tick), 1):.6g}")
            self.assumptions.append(f"The spike times are counts in bins of {1000 * tick:.3g} ms.")
        self.assumptions.append(
            f"Bins are {1000 * width:.3g} ms wide, and each neuron's own history predicts it."
        )
        if duration == _KERNEL:
            return [f"bin_width: {width:g}  # seconds; kernels last {_KERNEL} s"]
        duration = width * max(int(duration / width + 1e-6), _BUMPS)
        self.assumptions.append(f"Kernels last {duration:g} s, since few trials last longer.")
        return [f"bin_width: {width:g}  # seconds", f"basis: {{duration: {duration:g}}}"]

    def _epoch(self, epochs: Any) -> list[str]:
        if self.recording.trials.empty:
            self.assumptions.append(
                "The recording has no trials, and is cut into contiguous segments. If it does have "
                "trials, name their table as `spikes.source.trials`."
            )
            return []
        lines = ["epoch:"]
        for name, column in (("start", self.start), ("stop", self.stop)):
            choices = f", one of {quoted(list(self.numeric))}" if len(self.numeric.columns) else ""
            asked = f"{DECIDE}  # the trials' column of {name} times{choices}"
            lines.append(f"  {name}: {quoted(column) if column else asked}")
        if self.start and self.stop:
            self.assumptions.append(f"Each trial is modelled from {self.start!r} to {self.stop!r}.")
        is_few = epochs is not None and len(epochs) < _FEWEST_TRIALS
        if is_few and np.diff(epochs).sum() > _FEWEST_TRIALS * SEGMENT and not self._timed():
            self.assumptions.append("The trials are too few for folds, and are cut into segments.")
            lines.append(f"segment: {SEGMENT:g}  # seconds")
        return lines

    def _timed(self) -> list[str]:
        """The trial columns that hold the times of events."""
        if not (self.start and self.stop):
            return []
        numeric, start, stop = self.numeric, self.numeric[self.start], self.numeric[self.stop]
        near = numeric.ge(2 * start - stop, axis=0) & numeric.le(2 * stop - start, axis=0)
        timed = numeric.columns[near.sum() > 0.9 * numeric.count()]
        return [name for name in timed if name not in columns_called(numeric, _ENDS)]

    def _by_choice(self) -> dict[str, Any]:
        """Kernels that ignore the choice would leave the states to stand for it."""
        for column in columns_called(self.recording.trials, ("choice",)):
            labels = sorted(as_labels(self.recording.trials[column])[1], key=fold)
            if {"-1", "1"} <= set(labels) <= {"-1", "0", "1"}:
                return {"by": column}
            if len(labels) == 2 and all(labels):
                return {"by": column, "codes": dict(zip(labels, (-1, 1), strict=True))}
        return {}

    def _events(self, is_clear: bool) -> list[str]:
        timed, starts = self._timed(), np.asarray(self.numeric[self.start] if self.start else [])
        recorded = [
            name
            for name, times in self.recording.events.items()
            if fold(name) not in map(fold, self.recording.trials.columns)
            if not (name == "trials" and np.isin(times, starts).all())  # NWB's table of trials
        ]
        names = timed + recorded
        example = "Such as [{name: cue}, {name: press, windows: [before, after], by: side}], or []."
        if not is_clear or len(names) > _MOST_EVENTS:
            candidates = quoted(names[:30] or [self.start or "start"])
            question = f"# Which events get a kernel? Candidates: {candidates}"
            return [question, f"# {example}", f"events: {DECIDE}"]
        if not names and self.recording.trials.empty:
            return []
        scaled, lines = (
            self._by_choice(),
            ["# The events that get a kernel.", f"# {example}", "events:"],
        )
        names = names or [str(self.start)]
        for name in names:
            event: dict[str, Any] = {"name": name}
            if name in timed and (self.numeric[name] - self.numeric[self.stop]).median() >= 0:
                event["windows"] = ["before"]  # no bin follows it
            lines.append(f"  - {quoted(event | scaled)}")
        second = f", and a second one scaled by {scaled['by']!r}" if scaled else ""
        self.assumptions.append(f"Each of these events gets a kernel{second}: {', '.join(names)}.")
        return lines
