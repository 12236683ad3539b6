"""Fingerprints of the library's own code.

Neither Numba's cache nor Snakemake notices an edit to an imported module. Both are keyed on
`code_hash`, which covers a file and everything that it imports from this package.
"""

import hashlib
import re
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parents[1]
# A pattern, not a parse: this runs on every import, and ruff keeps the imports regular.
_IMPORT = re.compile(r"^ *from statewise([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def _read(path: Path) -> tuple[str, frozenset[Path]]:
    """A file's text, and the package's modules that it imports."""
    text = path.read_text(encoding="utf-8")
    modules = set()
    for dotted, names in _IMPORT.findall(text):
        parent = _ROOT.joinpath(*dotted.split("."))
        modules |= {parent, *(parent / name for name in re.findall(r"\w+", names))}
    files = (module.with_suffix(".py") for module in modules)
    return text, frozenset(file for file in files if file.is_file())


@cache
def code_hash(path: Path) -> str:
    """A short hash of the Python file at `path` and of all that it imports from statewise."""
    seen, waiting = {path}, [path]
    while waiting:
        new = _read(waiting.pop())[1] - seen
        seen |= new
        waiting += new
    texts = sorted(_read(file)[0] for file in seen)
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:16]
