"""A summary with the user's names and colours: what figures, tables and the report are made from.

A stored summary keeps the fit's names, so that a new name repeats no analysis. Only the variables
that are listed here are changed, since a subject or a choice may be called what a covariate is.
"""

import json
import re
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
import xarray as xr

from statewise.plots.colours import state_colours
from statewise.plots.settings import Looks
from statewise.store import PathLike, load_dataset

Whose = Literal["choice", "spikes", "other"]

_STATES = {"state", "origin", "destination", "true_state"}
# Variables and attributes whose values are the names of covariates or events, or begin with them.
_COVARIATES = {"covariate", "input", "time_covariate", "signal", "rate", "stimulus"}
_COVARIATES |= {"stimulus_name", "event", "kernel", "mark_name", "align"}
# Those that hold phrases or sentences, which may mention states and weights.
_PHRASES = {"state_name", "quantity", "series", "tested", "finding_meaning", "significance_measure"}
_PHRASES |= {"units_of_weights", "units_of_transition_weights"}
_LISTS = {"answers", "notes", "warnings"}  # of sentences, as JSON

# In a sentence, a word such as "bias" or "stimulus" is a covariate's name only after one of these.
_CUES = r"(?<=eight of )|(?<=\d of )|(?<=eight: )|(?<= r between )|(?<=“)"


def _any_of(names: Mapping[str, str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"


def _label_changer(labels: Mapping[str, str]) -> Callable[[str], str]:
    """For such as "side", "side[left]", "value.span" and "cue × side after"."""
    ending = r"$|\[| × | (?:before|after)$|\.(?:span|\w+_rate)$"
    pattern = re.compile(rf"(?:^|(?<= × ))(?:{_any_of(labels)})(?={ending})")
    return lambda text: pattern.sub(lambda found: labels[found[0]], text)


def _phrase_changer(states: Mapping[str, str], labels: Mapping[str, str]) -> Callable[[str], str]:
    """All in one pass, so that two names can be swapped. Settings in backticks stay as they are."""
    pattern = re.compile(
        rf"`[^`]*`|(?<![\w-])(?P<state>{_any_of(states)})(?![\w-])"
        rf"|(?:{_CUES})(?P<label>{_any_of(labels)})(?![\w-])"
    )

    def new(found: re.Match[str]) -> str:
        names = {"state": states, "label": labels}.get(found.lastgroup or "", {})
        return names.get(found[0], found[0])

    return lambda text: pattern.sub(new, text)


def _within(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, list):
        return [_within(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _names_for(whose: Whose, looks: Looks, fitted: list[str]) -> dict[str, str]:
    """From what sentences call a state to its new name."""
    if whose == "spikes":
        names = looks.spike_state_names.items()
        return {f"{word} {k}": name for k, name in names for word in ("State", "state")}
    if whose == "choice":
        return looks.state_names
    # Another fit's "Engaged" does what the reported one's does, but its "State 2" need not.
    kinds = {old: new for old, new in looks.state_names.items() if not old.startswith("State ")}
    return {} if len({kinds.get(name, name) for name in fitted}) < len(fitted) else kinds


def _with_states(summary: xr.Dataset, looks: Looks, whose: Whose) -> xr.Dataset:
    """With `colour` along `state`, and with text for the spike states' numbers if any is named."""
    fitted = [str(name) for name in summary["state"].values.tolist()]
    names, chosen = looks.state_names, looks.state_colours
    if whose == "spikes":
        names, chosen = looks.spike_state_names, looks.spike_state_colours
        if names:
            texts = [f"State {k}" for k in fitted]
            summary = summary.assign_coords({dim: texts for dim in _STATES if dim in summary.dims})
    if not (names or chosen) or not fitted:
        return summary
    usual = summary["colour"].values.tolist() if "colour" in summary else state_colours(fitted)
    colours = [
        chosen.get(names.get(name, name), chosen.get(name, colour))
        if whose != "other" or not name.startswith("State ")
        else colour
        for name, colour in zip(fitted, usual, strict=True)
    ]
    return summary.assign_coords(colour=("state", colours))


def as_shown(summary: xr.Dataset, looks: Looks, whose: Whose = "choice") -> xr.Dataset:
    """`summary` with the user's names in its labels and sentences, and the user's colours.

    Args:
        whose: Whether its states are those of the reported choice model, of the reported spike
            model, or of some other fit to the choices.
    """
    if looks.level_colours:
        summary = summary.assign_attrs(level_colours=json.dumps(looks.level_colours))
    if looks.example_subject is not None:
        summary = summary.assign_attrs(named_example=looks.example_subject)
    has_states = "state" in summary.dims
    states = _names_for(whose, looks, summary["state"].values.tolist() if has_states else [])
    if has_states:
        summary = _with_states(summary, looks, whose)
    if not states and not looks.labels:
        return summary

    in_phrases = _phrase_changer(states, looks.labels)
    changers: dict[str, Callable[[str], str]] = (
        dict.fromkeys(_STATES, lambda name: str(states.get(name, name)))
        | dict.fromkeys(_COVARIATES, _label_changer(looks.labels))
        | dict.fromkeys(_PHRASES, in_phrases)
        | dict.fromkeys(_LISTS, lambda text: json.dumps(_within(json.loads(text), in_phrases)))
    )

    def changed(key: Hashable, value: Any) -> Any:
        change = changers.get(str(key).removeprefix("crossed_"))
        return _within(value, change) if change else value

    def renamed(variables: Mapping[Hashable, xr.DataArray]) -> dict[Hashable, Any]:
        made = {}
        for key, variable in variables.items():
            values = variable.values
            if values.dtype.kind in "UO" and values.size:
                values = np.array(changed(key, values.tolist()))
            attributes = {name: changed(name, value) for name, value in variable.attrs.items()}
            made[key] = variable.dims, values, attributes
        return made

    attributes = {name: changed(name, value) for name, value in summary.attrs.items()}
    return xr.Dataset(renamed(summary.data_vars), renamed(summary.coords), attributes)


def _whose_states(name: str) -> Whose:
    """From the stem of a summary's file."""
    if name.startswith("spike_"):
        return "spikes"
    return "other" if name.startswith(("behaviour_K", "response_time")) else "choice"


def load_shown(file: PathLike, looks: Looks) -> xr.Dataset:
    """A stored summary, with the names and colours of the study's `figures` block."""
    return as_shown(load_dataset(file), looks, _whose_states(Path(file).stem))
