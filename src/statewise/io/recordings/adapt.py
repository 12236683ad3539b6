"""One study's settings applied to each of many recordings, which do not all hold the same."""

from dataclasses import replace
from typing import Any

import numpy as np

from statewise.data.cells import fold
from statewise.data.recording import Recording
from statewise.errors import InputError
from statewise.io.files import EmptyTable
from statewise.io.recordings.discovery import Listed
from statewise.io.recordings.list_settings import RecordingInclusion
from statewise.io.recordings.read import read_recording
from statewise.io.recordings.reading import Reading
from statewise.io.recordings.units import NoSuchUnits
from statewise.spikes.design.binning import bin_recording
from statewise.spikes.design.settings import Epoch, Regressors
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.support.arrays import Floats


class _TooLittle(Exception):
    """The message says why the recording is left out."""


def _read(listed: Listed, source: dict[str, Any], lacking: list[str]) -> Recording:
    """With those of the wanted regions or labels that it has. The others leave `source`."""
    while True:
        try:
            recording = read_recording(listed.paths, source)
        except EmptyTable as error:
            raise _TooLittle(str(error)) from None
        except NoSuchUnits as absent:
            within, key = (source["units"], absent.column) if absent.column else (source, "labels")
            if absent.value is None:
                raise _TooLittle(str(absent)) from None
            lacking.append(f"units whose {absent.column or 'label'} is {absent.value!r}")
            wanted = within[key] if isinstance(within[key], list) else []
            within[key] = [value for value in wanted if value != absent.value]
            if not within[key]:
                raise _TooLittle(str(absent)) from None
        else:
            subject, session = recording.subject or listed.subject, recording.session
            return replace(recording, subject=subject, session=session or listed.session)


def _available(settings: Regressors, recording: Recording, lacking: list[str]) -> Regressors:
    """`settings` without the regressors that `recording` cannot give."""
    table = recording.trials
    columns = {fold(name) for name in table.columns if table[name].notna().any()}

    def has(kind: str, names: list[str], known: set[str]) -> bool:
        absent = [f"the {kind} {name!r}" for name in names if fold(name) not in known]
        lacking.extend(absent)
        return not absent

    events: list[Any] = []
    for event in settings.events:
        has_times = has("event", [event.source], columns | set(map(fold, recording.events)))
        if has_times and has("trial column", list(event.where), columns):
            is_scaled = event.by is None or has("trial column", [event.by], columns)
            events.append(event.plain() | ({} if is_scaled else {"by": None, "codes": None}))
    scalars = [name for name in settings.scalars if has("trial column", [name], columns)]
    recorded = set(map(fold, recording.signals))
    signals = [one for one in settings.signals if has("signal", one.sources, recorded)]
    kept = {"events": events, "scalars": scalars, "signals": signals}
    return Regressors.parse(settings.plain() | kept)


def _require(count: int, least: int, what: str) -> None:
    if count < least:
        raise _TooLittle(f"It has {count} of the {least} {what} that a recording needs.")


def _digest(times: Floats) -> str:
    """The same for the same times, in any order and from any format."""
    return f"{len(times)} {np.rint(times * 1e6).astype(np.int64).sum()}"


def adapted_design(
    listed: Listed, settings: Regressors, needs: RecordingInclusion, min_rate: float
) -> tuple[SpikeDesign | None, Reading]:
    """The recording's design, unless it has too little to fit. A bad file is an error."""
    lacking: list[str] = []
    names = listed.source["subject"] or listed.subject, listed.session
    source = listed.source | {"units": dict(listed.source["units"])}
    try:
        recording = _read(listed, source, lacking)
        names = recording.subject, recording.session
        _require(len(recording.names) if len(recording.times) else 0, needs.min_units, "units")
        own = _available(settings, recording, lacking)
        has_no_task = settings.events and not own.events
        if recording.trials.empty and (has_no_task or settings.epoch != Epoch()):
            raise _TooLittle("It has no table of trials.")
        if not (recording.trials.empty or settings.segment):
            _require(len(recording.trials), needs.min_trials, "trials")
        design = bin_recording(recording, own)
        _require(len(design.lengths), needs.min_trials, "trials")
        rates = design.totals() / (design.scored.sum() * design.bin_width)
        active = int(((rates >= min_rate) & (rates > 0)).sum())
        _require(active, needs.min_units, f"units of at least {min_rate:g} Hz")
    except _TooLittle as reason:
        return None, Reading(listed.label, *names, str(reason), lacking)
    except InputError as error:
        raise InputError(f"In the recording {', '.join(listed.paths)}: {error}") from None
    lacking = list(dict.fromkeys(lacking))
    notes = [f"It is fitted without {', '.join(lacking)}, which it lacks."] if lacking else []
    digests = _digest(recording.times), _digest(design.starts)
    used = {"source": source, "design": own.plain()}
    reading = Reading(listed.label, *names, "", lacking, len(design.lengths), *digests, used)
    return replace(design, notes=(*design.notes, *notes)), reading
