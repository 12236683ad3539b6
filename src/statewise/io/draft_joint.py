"""A first study file for choices and spikes of the same sessions, for `statewise init`."""

from collections.abc import Sequence
from pathlib import Path

import yaml

from statewise.errors import InputError
from statewise.io.recordings.draft_many import trial_tables
from statewise.io.recordings.layout import tables_called
from statewise.io.trials.draft.builder import as_yaml
from statewise.io.trials.draft.study import draft_choice_study
from statewise.io.undecided import DECIDE

Drafted = tuple[str, list[str]]  # YAML, and what it assumes


def with_choices(spikes: Drafted, given: Sequence[str], *, no_stimulus: bool = False) -> Drafted:
    """The draft of a spike study, with the choices in its trial tables and the `neurons` block."""
    config = yaml.safe_load(spikes[0])
    tables = [table for entry in given for table in trial_tables(entry) if table != entry]
    if named := (config["spikes"].get("source") or {}).get("trials"):
        tables = [named]
    folders = [folder for entry in given if (folder := Path(entry).expanduser()).is_dir()]
    tables = tables or [str(file) for file in tables_called("trials", folders)]
    tables = tables or [entry for entry in given if entry.lower().endswith(".nwb")]
    if not tables:
        raise InputError(
            "No table of trials was found beside the spikes. Draft the two models apart, and put "
            "both in one file with a `neurons` block."
        )
    choices, assumed = draft_choice_study(tables, no_stimulus=no_stimulus)
    events = config["spikes"]["design"].get("events")
    names = [event["name"] for event in events] if isinstance(events, list) else []
    example = f", such as {' or '.join(map(as_yaml, names))}" if names else ""
    neurons = [
        "neurons:  # do they tell the behavioural state?",
        f"  event: {DECIDE}  # the trials' column of times to measure rates from{example}",
        f"  window: {DECIDE}  # seconds after it, such as [0, 0.2], within `spikes.design.epoch`",
    ]
    assumed.append("The choices and the spikes are of the same sessions, and are compared.")
    return "\n".join([choices, spikes[0], *neurons, ""]), assumed + spikes[1]


def has_cohort_table(given: Sequence[str]) -> bool:
    """Whether a table of all the sessions' trials lies beside the folders of their spikes."""
    return any(
        Path(table).parent == Path(entry).expanduser()
        for entry in given
        for table in trial_tables(entry)
    )
