"""`statewise init`: a draft of a study file, from the user's data."""

import re
import shlex
from pathlib import Path

import yaml

from statewise.errors import InputError
from statewise.io.draft_joint import has_cohort_table, with_choices
from statewise.io.files import search_tables, stem_of
from statewise.io.recordings.draft import draft_spike_study, is_recording
from statewise.io.recordings.draft_many import draft_many, has_many, trial_tables
from statewise.io.trials.draft.study import draft_choice_study
from statewise.io.undecided import DECIDE, undecided


def init(
    tables: list[str],
    output: Path,
    model: str | None,
    sheet: list[str] | None,
    no_stimulus: bool = False,
) -> None:
    """Write a draft study to `output`, and print what it assumes and what it leaves open."""
    if output.exists():
        raise InputError(f"{output} exists, and is left as it is. Name a new file with --output.")
    may_be_spikes = model in ("spikes", "both") or (model is None and sheet is None)
    if may_be_spikes and has_many(tables):
        text, assumptions = draft_many(tables)
        model = model or ("both" if has_cohort_table(tables) else "spikes")
    elif may_be_spikes and (is_recording(paths := _expanded(tables)) or model):
        text, assumptions = draft_spike_study(paths)
    else:
        sources = [source for table in tables for source in trial_tables(table)]
        text, assumptions = draft_choice_study(sources, sheet or [], no_stimulus=no_stimulus)
    if model == "both":
        text, assumptions = with_choices((text, assumptions), tables, no_stimulus=no_stimulus)
    name = re.sub(r"\W+", "_", stem_of(tables[0])).strip("_")[:60] or "study"
    heading = "# Drafted by `statewise init`. Paths start from the folder where you run it.\n"
    text = heading + yaml.safe_dump({"name": name}, allow_unicode=True) + text
    with output.open("x", encoding="utf-8") as file:
        file.write(text)
    open_keys = list(undecided(yaml.safe_load(text)))
    lines = [f"Wrote {output}. It assumes:", *(f"  - {line}" for line in assumptions)]
    if open_keys:
        lines += [f"Open it and replace {DECIDE} at:", *(f"  - {key}" for key in open_keys)]
    print("\n".join([*lines, f"Then: statewise run {shlex.quote(str(output))}"]))


def _expanded(tables: list[str]) -> list[Path]:
    paths = [Path(table).expanduser() for table in tables]
    return [file for p in paths for file in ([p] if p.exists() else search_tables(p).files)]
