"""Writes docs/config.md from the settings classes: python -m docs.write_config"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from statewise.pipeline.study import Study
from statewise.support.settings import Settings

PAGE = Path(__file__).with_name("config.md")
_OPENING = """\
# Config reference

A study is one YAML file. It is checked before any job runs, and an unknown key is an error that
offers the nearest valid one. `--config key=value` overrides a top-level key. The files in
[`config/`](../config/README.md) are complete examples, and the [glossary](glossary.md) explains the
terms. Times are in seconds unless a key says otherwise.
"""


def _blocks_in(annotation: Any) -> Iterator[type[Settings]]:
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        yield annotation
    for argument in get_args(annotation):
        yield from _blocks_in(argument)


def _options_in(annotation: Any) -> Iterator[str]:
    for argument in get_args(annotation):
        yield from [argument] if get_origin(annotation) is Literal else _options_in(argument)


def _default(field: Any) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if isinstance(value, Settings):
        return "see below"
    return (
        ""
        if value in (None, "", [], {})
        else f"`{json.dumps(value, default=str)}`".replace('"', "")
    )


def _tables(block: type[Settings], path: str, seen: dict[type, str]) -> Iterator[str]:
    seen[block], rows, inner = path, [], []
    for name, field in block.model_fields.items():
        meaning = " ".join((field.description or "").split()).replace("|", r"\|")
        options = [f"`{option}`" for option in _options_in(field.annotation)]
        if not all(option in meaning + _default(field) for option in options):
            meaning += f" Options: {', '.join(options)}."
        for child in _blocks_in(field.annotation):
            each = ".<name>" * ("dict" in str(field.annotation)) + "[]" * (
                "list" in str(field.annotation)
            )
            place = f"{path}.{name}{each}".lstrip(".")
            if child in seen:
                meaning += f" Its keys are those of `{seen[child]}`."
            else:
                inner += _tables(child, place, seen)
        rows.append(f"| `{name}` | {_default(field)} | {meaning} |\n")
    heading = f"`{path}`" if path else "Top level"
    about = " ".join((block.__doc__ or "").split())
    yield f"## {heading}\n\n{about}\n\n| Key | Default | Meaning |\n|---|---|---|\n{''.join(rows)}"
    yield from inner


def config_reference() -> str:
    return "\n".join([_OPENING, *_tables(Study, "", {})])


if __name__ == "__main__":
    PAGE.write_text(config_reference(), encoding="utf-8")
