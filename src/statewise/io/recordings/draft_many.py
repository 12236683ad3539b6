"""A first study file for many recordings, for `statewise init`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from statewise.data.recording import Recording
from statewise.errors import InputError
from statewise.io.files import KINDS, EmptyTable, extension
from statewise.io.recordings.discovery import Search, list_recordings
from statewise.io.recordings.draft import SourceDraft, draft_spike_block, preview
from statewise.io.recordings.layout import format_of, tables_called
from statewise.io.recordings.settings import RecordingSource
from statewise.io.recordings.units import NoSuchUnits
from statewise.io.undecided import quoted


def _is_loose(path: Path) -> bool:
    """Whether it is a file that is a recording only with others, such as a table of trials."""
    is_spikes = path.name.lower().startswith("spikes.")
    return path.is_file() and extension(path) != ".nwb" and not is_spikes


def _searched(given: Sequence[str]) -> tuple[list[str], Search]:
    """The entries that hold recordings, and the search of those."""
    entries = [entry for entry in given if not _is_loose(Path(entry).expanduser())]
    search = Search(entries)
    search.found = [one for one in search.found if not _is_loose(one.paths[0])]
    holding = {one.entry.path for one in search.found}
    return [entry for entry in entries if entry in holding], search


def has_many(given: Sequence[str]) -> bool:
    """Whether the files, folders or globs hold several sessions' spikes, or a first one."""
    entries, search = _searched(given)
    if len(search.found) == 1:
        folder = Path(given[0]).expanduser()
        return len(given) == 1 and folder.is_dir() and format_of(folder) is None
    # Phy folders that come with a table are more likely the probes of its session.
    is_sorted = any(format_of(one.paths[0]) == "phy" for one in search.found)
    return len(search.found) > 1 and not (is_sorted and len(entries) < len(given))


def trial_tables(entry: str) -> list[str]:
    """For a study of choices: the trial tables in a folder that has tables of spikes too.

    A table of trials beside the sessions' folders is taken to hold all of theirs.
    """
    folder = Path(entry).expanduser()
    # `**` does not enter a linked folder, and `*` does.
    spikes = (file for below in ("*", "**") for file in folder.glob(f"{below}/[Ss]pikes.*"))
    if not (folder.is_dir() and any(extension(file) in KINDS for file in spikes)):
        return [entry]
    places = [one.paths[0] for one in Search(entry).found if one.paths[0].is_dir()]
    if not places or any(format_of(place) != "tables" for place in places):
        return [entry]
    beside = [file for file in sorted(folder.glob("[!.~]*")) if "trial" in file.name.lower()]
    beside = [file for file in beside if extension(file) in KINDS]
    return [str(file) for file in beside or tables_called("trials", places)] or [entry]


def _richness(recording: Recording) -> tuple[int, int]:
    columns = int(recording.trials.notna().any().sum())
    return columns + len(recording.events) + len(recording.signals), len(recording.trials)


def draft_many(given: Sequence[str]) -> tuple[str, list[str]]:
    """The YAML of the `recordings` and `spikes` keys, and the assumptions that it makes.

    Every recording is read, so that a bad file is named now. The draft suits the fullest.
    """
    entries = _searched(given)[0]
    named = entries[0] if len(entries) == 1 else entries
    recordings, notes = list_recordings(named, RecordingSource())
    source, animals = SourceDraft(), Counter[str]()
    fullest: tuple[Recording, str] | None = None
    for listed in recordings.values():
        try:
            recording = preview(list(map(Path, listed.paths)), source)[1]
        except (EmptyTable, NoSuchUnits) as error:
            notes.append(f"{listed.label} will be left out: {error}")
            continue
        animals[recording.subject or listed.subject] += 1
        if fullest is None or _richness(recording) > _richness(fullest[0]):
            fullest = recording, listed.label
    if fullest is None:
        raise InputError(" ".join(["No recording can be fitted.", *notes]))
    counts = ", ".join(f"{n} of {name or 'no known animal'}" for name, n in animals.items())
    assumptions = [f"There are {len(recordings)} sessions, each with its own neurons: {counts}."]
    if "" in animals:
        assumptions.append(
            "Sessions of no known animal count as one animal's. To name theirs, write entries of "
            "`recordings` as {path: FOLDER, subject: NAME}."
        )
    assumptions += [f"{entry} is not used." for entry in given if entry not in entries]
    assumptions += [*notes, f"The rest describes {fullest[1]}, and its settings serve for all."]
    block, assumed = draft_spike_block(fullest[0], source)
    listing = "".join(f"\n  - {quoted(entry)}" for entry in entries)
    listing = f" {quoted(named)}" if len(entries) == 1 else listing
    return f"recordings:{listing}\n\n{block}", assumptions + assumed
