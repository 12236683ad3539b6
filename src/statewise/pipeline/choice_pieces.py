"""Into how many jobs each slow stage of a choice study is split. No result depends on it.

The jobs are planned before the data are read, so the number of trials is an estimate. Pieces are
sized to take 10 to 30 s each, which makes their start-up a small part of their time.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from statewise.io.files import KINDS, extension
from statewise.pipeline.choice_study import ChoiceStudy

_DOWNLOADED_TRIALS = 1_500_000  # the IBL's release for the paper
_SESSION_TRIALS = 500  # for a file whose size says nothing
_SAMPLED_FILES, _SAMPLED_BYTES = 20, 65_536
_PACKED_ROW_BYTES = 20  # in a workbook, or in compressed text
_MOST_PIECES = 60
# The work of one piece. A pass over the data costs trials × K².
_POOLED_WORK, _SUBJECT_WORK, _CONTEST_TRIALS = 55e6, 100e6, 300_000


def _rows_in(file: Path) -> float:
    kind, size = KINDS.get(extension(file), "text"), file.stat().st_size
    if kind == "NWB":
        return _SESSION_TRIALS
    if kind == "Parquet":
        from pyarrow.parquet import read_metadata

        with suppress(OSError, ValueError):  # the job that reads it says what is wrong
            return float(read_metadata(file).num_rows)
    if kind != "text" or extension(file).endswith(".gz"):
        return size / _PACKED_ROW_BYTES
    with file.open("rb") as opened:
        return opened.read(_SAMPLED_BYTES).count(b"\n") * max(size / _SAMPLED_BYTES, 1)


class ChoicePieces:
    """`tables` are the files that the study reads, if any."""

    def __init__(self, choice: ChoiceStudy, tables: Sequence[str]) -> None:
        self.choice, self.trials = choice, float(_DOWNLOADED_TRIALS)
        if tables:
            sample = tables[:: math.ceil(len(tables) / _SAMPLED_FILES)]
            self.trials = sum(_rows_in(Path(file)) for file in sample) / len(sample) * len(tables)
        elif cohort := choice.simulate:
            self.trials = cohort.subjects * cohort.sessions * cohort.trials

    def _unless_set(self, count: float) -> int:
        return (
            min(max(round(count), 1), _MOST_PIECES)
            if self.choice.jobs == "auto"
            else self.choice.jobs
        )

    def of_pooled_fits(self, n_states: int) -> int:
        """Each piece has whole folds. One state is too quick to share."""
        n_fits = self.choice.folds + 1
        fits_a_piece = max(_POOLED_WORK // max(self.trials * n_states**2, 1), 1)
        return min(
            self._unless_set(math.ceil(n_fits / fits_a_piece)), n_fits if n_states > 1 else 1
        )

    def of_subject_fits(self, n_states: int) -> int:
        work = self.trials * n_states**2 * self.choice.subject_starts
        return self._unless_set(work / _SUBJECT_WORK) if n_states > 1 else 1

    def of_contest(self) -> int:
        return self._unless_set(self.trials / _CONTEST_TRIALS)
