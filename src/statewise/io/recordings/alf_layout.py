"""Which files of an ALF session are current. Their names are parsed by ONE, and none is opened."""

from pathlib import Path

from one.alf.path import ALFPath

from statewise.errors import InputError
from statewise.io.files import collection_of, revision_of
from statewise.io.undecided import Unset, quoted

ONE_SESSION = "A list as `recording` is for one session's probes; list sessions as `recordings`."
_SORTERS = ("iblsorter", "pykilosort")  # the IBL's own order of preference
_ROLES = {"times": "spikes.times", "clusters": "spikes.clusters", "metrics": "clusters.metrics"}
_REGIONS = ("clusters.acronym", "clusters.brainLocationAcronyms_ccf_2017")
_SIGNALS = (
    *("wheel.", "leftCamera.", "rightCamera.", "bodyCamera."),
    *("camera.", "eye.", "pupil.", "face."),
)


def _datasets(
    collection: Path, wanted: str | tuple[str, ...], until: str | None
) -> dict[str, Path]:
    """The latest revision, up to `until`, of each `object.attribute` that starts as `wanted`."""
    latest: dict[str, Path] = {}
    for folder in [collection, *sorted(collection.glob("#*#/"), key=revision_of)]:
        if until is not None and revision_of(folder) > until:
            break
        for file in map(ALFPath, ALFPath(folder).iter_datasets()):
            name = f"{file.object}.{file.attribute}"
            # A timescale marks another device's clock.
            if name.startswith(wanted) and not file.timescale and file.suffix in (".npy", ".pqt"):
                if name in latest and latest[name].parent == folder:
                    raise InputError(
                        f"{folder} holds both {latest[name].name} and {file.name}. Move the one "
                        "that is not wanted to another folder."
                    )
                latest[name] = Path(file)
    return latest


def sortings(folder: Path) -> list[Path]:
    """The collections with spikes that belong to a session's, a probe's or a sorter's folder."""
    root = folder / "alf" if (folder / "alf").is_dir() else collection_of(folder)
    name = root.resolve().name
    below = "*/" if name == "alf" or name.startswith("probe") else "probe*/"
    found = [root, *root.glob(below), *root.glob(f"{below}*/")]
    return sorted(
        collection
        for collection in found
        if not revision_of(collection)
        and any(any(collection.glob(f"{r}*spikes.times.*npy")) for r in ("", "#*#/"))
    )


def probe_name(collection: Path) -> str:
    names = collection.resolve().name, collection.resolve().parent.name
    return next((name for name in names if name.startswith("probe")), "")


def find_probes(path: Path, notes: list[str]) -> dict[Path, dict[str, Path]]:
    """Each probe's collection and its files. A file, or a revision's folder, means that sorting."""
    folder = path if path.is_dir() else path.parent
    until = revision_of(folder) if revision_of(folder) or path.is_file() else None
    by_probe: dict[str, list[Path]] = {}
    for collection in sortings(folder) if until is None else [collection_of(folder)]:
        by_probe.setdefault(probe_name(collection), []).append(collection)
    probes = {}
    for found in by_probe.values():
        preferred = [c for sorter in _SORTERS for c in found if c.name == sorter]
        if len(found) > 1 and not preferred:
            raise InputError(
                f"{path} holds several sortings: {', '.join(map(str, found))}. As `recording`, "
                "name the spikes.times.npy of one, or list one for each probe."
            )
        chosen = (preferred or found)[0]
        notes += [f"{chosen} is read, not the sorting in {c}." for c in found if c != chosen]
        datasets = _datasets(chosen, "", until)
        files = {role: datasets[name] for role, name in _ROLES.items() if name in datasets}
        if regions := [datasets[name] for name in _REGIONS if name in datasets]:
            files["regions"] = regions[0]
        for role in ("times", "clusters"):
            if role not in files:
                raise InputError(f"{chosen} has no file like {_ROLES[role]}.npy.")
        revisions = {role: revision_of(file.parent) for role, file in files.items()}
        for role in ("metrics", "regions"):
            if role in files and revisions[role] < revisions["clusters"]:
                notes.append(f"{files.pop(role)} is not read: it describes an earlier sorting.")
        if revisions["clusters"]:
            notes.append(f"Revision {revisions['clusters']} of {chosen} is read.")
        probes[chosen] = files
    return probes


def find_trials(collection: Path) -> dict[str, Path]:
    """The files of the `trials` object nearest above a sorting, by attribute."""
    for folder in [collection.resolve(), *collection.resolve().parents][:3]:
        places = {p: _datasets(p, "trials.", None) for p in [folder, *folder.glob("task_*/")]}
        found = {p: f for p, f in places.items() if f.keys() & {"trials.table", "trials.intervals"}}
        if len(found) > 1:
            tables = sorted(str(f.get("trials.table", p)) for p, f in found.items())
            message = f"Name one of {' and '.join(tables)} as `spikes.source.trials`."
            raise Unset(message, "trials", f"one of {quoted(tables)}", tables[0])
        if found:
            (files,) = found.values()
            return {name.removeprefix("trials."): file for name, file in files.items()}
        if folder.name == "alf":
            break
    return {}


def find_signals(collection: Path) -> dict[str, Path]:
    """The files of the wheel and the cameras nearest above a sorting, by `object.attribute`."""
    found: dict[str, Path] = {}
    for folder in [collection.resolve(), *collection.resolve().parents][:3]:
        tasks = list(folder.glob("task_*/"))  # of several, none is known to be the one meant
        for place in [folder, *tasks] if len(tasks) == 1 else [folder]:
            found = _datasets(place, _SIGNALS, None) | found
        if folder.name == "alf":
            break
    return found


def require_one_session(collections: list[Path]) -> None:
    """The probes of a session lie side by side, or at least below one `alf` folder."""
    sessions = {
        next((p for p in (c, *c.parents[:2]) if p.name == "alf"), None)
        or next((p.parent for p in (c, c.parent) if p.name.startswith("probe")), c.parent)
        for c in map(Path.resolve, collections)
    }
    if len(sessions) > 1:
        raise InputError(f"{min(sessions)} and {max(sessions)} are two sessions. {ONE_SESSION}")
