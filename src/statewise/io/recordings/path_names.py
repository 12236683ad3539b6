"""What a recording's path says: a label, a name for its folder of results, and its animal."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from statewise.io.files import extension

FOLDER_NAME = r"\w[\w-]*"  # all that `folder_names` gives, which is safe in any command or page
_ANIMAL = re.compile(
    r"(?<![A-Za-z])(?:sub-([A-Za-z0-9]+)|"
    r"((?i:subject|subj|animal|mouse|rat|monkey|patient)[-_ ]?(?:[A-Z]*\d+|[A-Z])(?![A-Za-z])))"
)
_SESSION = re.compile(
    r"(?<!\d)(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d|(?<![A-Za-z])(?i:day|session|ses)[-_ ]?\d+"
)


def _parts(place: Path) -> list[str]:
    parts = [part for part in place.parts if part not in (place.anchor, "..")]
    if place.is_file():
        parts[-1] = place.name[: len(place.name) - len(extension(place))]
    return parts or [place.resolve().name]


def labels_of(places: Sequence[Path], depths: Sequence[int]) -> list[str]:
    """The last `depths` parts of each path, and more only where two would be the same.

    So a recording keeps its label, and its results, when another is added.
    """
    parts, depths = list(map(_parts, places)), list(depths)
    while True:
        labels = ["/".join(own[-depth:]) for own, depth in zip(parts, depths, strict=True)]
        counts = Counter(labels)
        shared = [n for n, label in enumerate(labels) if counts[label] > 1]
        if not (short := [n for n in shared if depths[n] < len(parts[n])]):
            return [str(places[n]) if n in shared else label for n, label in enumerate(labels)]
        for n in short:
            depths[n] += 1


def folder_names(labels: Sequence[str]) -> list[str]:
    """The labels in letters, digits, `_` and `-`. They differ even if letter case is ignored."""
    names = [re.sub(r"[^\w-]+", "_", label)[-48:].strip("_-") or "recording" for label in labels]
    counts = Counter(map(str.casefold, names))
    digests = (hashlib.sha256(label.encode()).hexdigest()[:8] for label in labels)
    return [
        name
        if counts[name.casefold()] == 1 or name == label == name.lower()
        else f"{name}-{digest}"
        for name, label, digest in zip(names, labels, digests, strict=True)
    ]


def animal_and_session(place: Path, label: str) -> tuple[str, str]:
    """As in `sub-07/…`, `mouse12/…`, `T176/2018-05-03` or `T176_day2`. The animal may be "".

    A folder is taken for an animal only on such evidence, since sessions that passed for animals
    would count as independent.
    """
    parts, animal = _parts(place), ""
    for named in filter(None, map(_ANIMAL.search, parts)):
        animal = named[1] or named[2]
    dated = [(n, found) for n, part in enumerate(parts) if (found := _SESSION.search(part))]
    first_in_label = len(parts) - len(label.split("/"))
    # The IBL's sessions are subject/date/number.
    if dated and dated[-1][0] >= first_in_label:
        n, found = dated[-1]
        before = parts[n][: found.start()].strip("-_. ")
        is_numbered = n > 0 and parts[-1].isdigit() and n == len(parts) - 2
        above = parts[n - 1] if n > max(first_in_label, 0) or is_numbered else ""
        if not _SESSION.search(above):
            animal = animal or above or before
        return animal, "/".join([parts[n][found.start() :], *parts[n + 1 :]])
    return animal, label
