"""Fingerprints of the library's own code.

Neither Numba's cache nor Snakemake notices an edit to an imported module. Both are keyed on
`code_hash`, which covers some files and everything that they import from this package. Comments,
docstrings and blank lines do not count.
"""

import hashlib
import re
from functools import cache
from pathlib import Path

_SOURCE = Path(__file__).parents[2]

# Patterns, not a parse: this runs whenever a kernel is imported, and ruff keeps the code regular.
_COMMENT_OR_STRING = re.compile(
    r"""(\#.*
    | \"\"\" [^"\\]* (?: (?: \\[\s\S] | "(?!"") ) [^"\\]* )* \"\"\"
    | \'\'\' [^'\\]* (?: (?: \\[\s\S] | '(?!'') ) [^'\\]* )* \'\'\'
    | " [^"\\]* (?: \\[\s\S] [^"\\]* )* "
    | ' [^'\\]* (?: \\[\s\S] [^'\\]* )* ')""",
    re.VERBOSE,
)
_FROM_IMPORT = re.compile(r"from (statewise[\w.]*) import (\([^)]*\)|.*)")
_WHOLE_MODULE = re.compile(
    r"""(?:import |import_module\(["']|["'](?=statewise\.))(statewise[\w.]*)"""
)


def _code_in(text: str) -> str:
    """Python source without its comments, docstrings and blank lines."""
    pieces, open_brackets = _COMMENT_OR_STRING.split("\n" + text), 0
    for n in range(1, len(pieces), 2):
        before, literal = pieces[n - 1], pieces[n]
        open_brackets += sum(map(before.count, "([{")) - sum(map(before.count, ")]}"))
        begins_statement = not open_brackets and before.rstrip(" ").endswith("\n")
        if literal[0] == "#" or (begins_statement and literal.startswith('"""')):
            pieces[n] = ""
        else:
            pieces[n] = literal.replace("\n", "\0")  # so that its own blank lines still count
    return "\n".join(filter(None, map(str.rstrip, "".join(pieces).splitlines())))


@cache
def module_files(name: str) -> tuple[Path, ...]:
    """A module's file. For a package, all of its own, since any may then be looked up by name."""
    path = _SOURCE.joinpath(*name.split("."))
    if (file := path.with_suffix(".py")).is_file():
        return (file,)
    return tuple(path.glob("*.py"))


@cache
def _read(path: Path) -> tuple[str, frozenset[Path]]:
    """A file's code, and the files of the library that it imports or names in a string."""
    text = path.read_text(encoding="utf-8")
    if path.suffix != ".py":
        return text, frozenset()
    code, files = _code_in(text), set[Path]()
    for module in _WHOLE_MODULE.findall(code):
        files.update(module_files(module))
    for module, names in _FROM_IMPORT.findall(code):
        own = module_files(module)
        if len(own) == 1 and own[0].name != "__init__.py":
            files.update(own)
            continue
        for name in re.findall(r"\w+", re.sub(r" as \w+", "", names)):
            files.update(module_files(f"{module}.{name}") or own)
    return code, frozenset(files)


@cache
def code_hash(*paths: Path) -> str:
    """A short hash of the files at `paths`, and of all that they import from statewise."""
    seen, waiting = set(paths), list(paths)
    while waiting:
        new = _read(waiting.pop())[1] - seen
        seen |= new
        waiting += new
    codes = sorted(_read(file)[0] for file in seen)
    return hashlib.sha256("\n".join(codes).encode()).hexdigest()[:16]
