"""Which of a recording's units and spikes are kept."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from statewise.data import clocks
from statewise.data.cells import as_numbers, fold
from statewise.data.columns import comparable, find_column
from statewise.errors import InputError, suggest
from statewise.io.recordings.settings import RecordingSource
from statewise.support.arrays import Bools, Floats, Ints
from statewise.support.settings import Bounds

_PHY_LABELS = {"good", "mua", "noise", "unsorted"}
_NOISE_LABELS = {"noise", "artifact", "artefact", "junk", "garbage", "trash"}
_NO_NEURON = _NOISE_LABELS | {"bad"}  # under an unknown heading, `bad` may be said of anything
_QUALITY_COLUMNS = ("quality", "unit_quality", "cluster_quality")
_CURATED_COLUMNS = ("group", "cluster_group")
_SORTER_COLUMNS = ("label", "kslabel", "ks_label", "ks2_label")


class NoSuchUnits(InputError):
    """No unit has this `value` in `column`, or as its label. With no value, no unit is kept."""

    def __init__(self, message: str, column: str = "", value: object = None) -> None:
        super().__init__(message)
        self.column, self.value = column, value


def _quality(units: pd.DataFrame) -> pd.Series | None:
    """Each unit's label. Words come before scores, and a curator's rejection before all else."""
    scores = set(map(fold, units.select_dtypes(["number", "bool"]).columns))
    columns = {
        fold(name): units[name].map(comparable).replace("", "unsorted")
        for name in units.columns
        if fold(name) in _QUALITY_COLUMNS or fold(name) not in scores
    }
    values = {name: set(labels) for name, labels in columns.items()}
    # Under any name but that of quality, a column holds labels only if its values say so.
    labelled = [name for name in columns if values[name] & {"good", "mua", *_NO_NEURON}]
    graded = [name for name in _QUALITY_COLUMNS if name in columns]
    curated = [name for name in _CURATED_COLUMNS if name in labelled]
    only_labels = [name for name in labelled if values[name] <= _PHY_LABELS | _NO_NEURON]
    best_first = [
        *(name for name in graded if name not in scores),
        *curated,
        *(name for name in only_labels if len(values[name]) > 1 and values[name] & _NOISE_LABELS),
        *(name for name in _SORTER_COLUMNS if name in labelled),
        *graded,
    ]
    if not best_first:
        return None
    labels = columns[best_first[0]]
    if curated:
        labels = labels.mask(columns[curated[0]].isin(_NO_NEURON), columns[curated[0]])
    return labels


def _among(
    values: pd.Series, wanted: Sequence[object], known: set[str], column: str, where: str
) -> Bools:
    key = f"units.{column}" if column else "labels"
    for value in wanted:
        if comparable(value) not in known:
            hint = suggest(comparable(value), sorted(known))
            message = f"`spikes.source.{key}`: no unit has {value!r} in {where}. {hint}"
            raise NoSuchUnits(message, column, value)
    return values.isin(map(comparable, wanted)).to_numpy(bool, copy=True)


def choose_units(
    units: pd.DataFrame, source: RecordingSource, where: str, notes: list[str]
) -> Bools:
    """(unit,): which rows of `units` pass `source.labels` and `source.units`."""
    kept, quality = np.ones(len(units), bool), _quality(units)
    if quality is not None:
        present = set(quality)
        if source.labels is None:
            kept = ~quality.isin(_NO_NEURON).to_numpy(bool)
        else:
            known = _PHY_LABELS if present <= _PHY_LABELS else present
            kept = _among(quality, source.labels, known, "", where)
        for verb, which in (("kept", kept), ("left out", ~kept)):
            counts = quality[which].value_counts().head(10).items()
            if listed := ", ".join(f"{count} {name}" for name, count in counts):
                notes.append(f"Units {verb} by their labels: {listed}.")
    elif source.labels is not None:
        raise InputError(
            f"`spikes.source.labels` is set, but {where} has no labels of the units' quality. "
            f"`spikes.source.units` chooses by any of: {', '.join(map(str, units.columns))}."
        )
    for name, wanted in source.units.items():
        column = units[find_column(units, name, f"`spikes.source.units`: {where}")]
        if isinstance(wanted, Bounds):
            measures = as_numbers(column, lambda row: f"{where}, unit {units.index[row]}")
            if n_empty := np.isnan(measures[kept]).sum():
                notes.append(f"{n_empty} units have no {name!r}, and are left out.")
            if not wanted.hold(measures).any():
                raise NoSuchUnits(
                    f"`spikes.source.units.{name}`: no unit in {where} lies within the bounds. Its "
                    f"values run from {np.fmin.reduce(measures):g} to {np.fmax.reduce(measures):g}."
                )
            kept &= wanted.hold(measures)
            continue
        values = column.map(comparable)
        allowed = wanted if isinstance(wanted, list) else [wanted]
        kept &= _among(values, allowed, set(values), name, where)
    if source.units:
        notes.append(f"`source.units` leaves {kept.sum()} of {len(kept)} units.")
    if not kept.any():
        raise NoSuchUnits(
            f"No unit in {where} is kept by `spikes.source.labels` and `units`. Unless `labels` "
            f"lists them, these are left out: {', '.join(sorted(_NO_NEURON))}."
        )
    return kept


def repeated_spikes(times: Floats, units: Ints) -> Bools:
    """(spike,): those that only list another again, as after a file was appended to itself.

    Rounding gives some different spikes the same time, so a neuron's repeats go only if all of its
    spikes come in equal sets, or if they are more than the times' resolution explains.
    """
    order = np.argsort(times, kind="stable") if (times[1:] < times[:-1]).any() else None
    in_order = times if order is None else times[order]
    steps, repeated = np.diff(in_order), np.zeros(len(times), bool)
    if not (is_tie := steps == 0).any():
        return repeated
    tied = np.flatnonzero(np.r_[False, is_tie] | np.r_[is_tie, False])
    tied = tied if order is None else order[tied]
    pairs = pd.DataFrame({"unit": units[tied], "time": times[tied]}, tied)
    same_time = pairs[pairs.duplicated(keep=False)].groupby(["unit", "time"])["unit"]
    listings = pd.DataFrame({"nth": same_time.cumcount(), "of": same_time.transform("size")})
    tick, n_spikes = np.min(steps, where=~is_tie, initial=np.inf), np.bincount(units)
    is_binned = clocks.counting_bin(in_order) is not None
    ticks = max(np.ptp(times) / min(tick, clocks.BINNED), 1)
    for _, own in listings.groupby(units[listings.index]):
        n, nth = n_spikes[units[own.index[0]]], own["nth"].to_numpy()
        copies, by_chance = np.gcd.reduce(own["of"].to_numpy()), n * n / (2 * ticks)
        if len(own) == n and copies > 1:
            repeated[own.index] = nth % copies > 0
        elif not is_binned and np.count_nonzero(nth) > 2 * by_chance + 5 * np.sqrt(by_chance):
            repeated[own.index] = nth > 0
    return repeated
