"""A page of the API reference for each name that `statewise` exports."""

import inspect
import re
import shutil
from functools import partial
from itertools import pairwise
from pathlib import Path

from sphinx.util.inspect import stringify_signature

import statewise

EXPORTS = {name: getattr(statewise, name) for name in statewise.__all__ if name != "__version__"}


def write_api_pages(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, export in EXPORTS.items():
        lines = [name, "=" * len(name), "", ".. currentmodule:: statewise", ""]
        if inspect.isclass(export):
            lines += [f".. autoclass:: {name}", "   :members:"]
            lines += ["   :inherited-members: object, BaseException, tuple"]
        else:
            lines += [f".. autofunction:: {name}"]
        (folder / f"{name}.rst").write_text("\n".join(lines) + "\n", "utf-8")


def constructor_signature(app, kind, name, export, options, signature, returns):
    """A model's settings, which the `__new__` of `Estimator` would hide."""
    if kind == "class" and not issubclass(export, Exception):
        settings = inspect.signature(partial(export.__init__, None))
        return stringify_signature(settings, show_annotation=False), None
    return None


def keep_maths(app, kind, name, export, options, lines: list[str]) -> None:
    """Docstrings are plain text: an indented block is a formula, and |x| is no markup."""
    result, in_section, in_example = [], False, False
    for before, line in pairwise(["", *lines]):
        indented = line.startswith(" ")
        if line and not indented:
            in_section = bool(re.fullmatch(r"[A-Z][a-z]+:", line))  # such as Args:
        in_example = bool(line) and (in_example or line.lstrip().startswith(">>>"))
        if indented and not in_section:
            result += [line] if before else ["::", "", line]
        else:
            result.append(
                line if in_example else re.sub(r"\|(?=[^`]*(`[^`]*`[^`]*)*$)", r"\|", line)
            )
    lines[:] = result


def api_index() -> str:
    """In Markdown: each name, with the first paragraph of its docstring."""
    rows = ["| Name | What it is or does |", "|---|---|"]
    for name, export in EXPORTS.items():
        if not export.__doc__:
            raise ValueError(f"statewise.{name} has no docstring.")
        summary = " ".join(inspect.getdoc(export).split("\n\n")[0].split()).replace("|", r"\|")
        rows.append(f"| [`{name}`](api/{name}.rst) | {summary} |")
    return "\n".join(rows)
