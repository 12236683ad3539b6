"""What the report opens with: the answers in their order, and one figure."""

import io
from collections.abc import Iterator
from importlib import import_module
from typing import NamedTuple

from statewise.analyses.choice.verdict.wording import INPUTS_QUESTION, untested
from statewise.plots.sheet import draw_sheet
from statewise.plots.style import mark_simulated, paper_style
from statewise.report.choice_answers import describe_groups, describe_states, describe_switches
from statewise.report.summaries import Summaries, choice_states_supported
from statewise.validation.findings import Answer, answers_in
from statewise.validation.verdict import Verdict

# What an experiment is run for. These come straight after the verdicts.
_PURPOSES = ("conditions", "groups", "neurons", "signals")
_DESCRIPTION = " What follows about states in the choices is therefore only a description."
_DOUBTED = " These states are only a description, since {}."

# The module whose `opening` draws each summary. Only the one that is needed is imported.
_FIGURES = {
    "conditions": "statewise.analyses.choice.conditions.figure",
    "groups": "statewise.analyses.choice.groups.figure",
    "neurons": "statewise.analyses.joint.neurons.figure",
    "signals": "statewise.analyses.choice.signals.figure",
    "verdict": "statewise.analyses.choice.verdict.figure",
    "behaviour": "statewise.analyses.choice.behaviour.figures.figure_2",
    "spike_recordings": "statewise.analyses.spikes.across.figure",
    "spike_verdict": "statewise.analyses.spikes.verdict.figure",
    "spike_states": "statewise.analyses.spikes.states.figure",
}


class Picture(NamedTuple):
    png: bytes
    caption: str


def opening_answers(summaries: Summaries) -> list[Answer]:
    """The verdicts, what the study was run for, its other questions, and then the states."""
    given = {name: answers_in(summary) for name, summary in summaries.items()}
    if "groups" in summaries:
        given["groups"] = [describe_groups(summaries)]
    verdicts = [answer for answers in given.values() for answer in answers if answer.is_verdict]
    if "behaviour" in summaries and "verdict" not in summaries:
        verdicts.insert(0, untested("It sets `verdict: false`."))
    supported = choice_states_supported(summaries)
    why = "this study did not test them" if supported is None else "they are not supported"
    if supported is False and summaries["behaviour"].sizes["state"] > 1:
        first = given["verdict"][0]
        verdicts[verdicts.index(first)] = first._replace(text=first.text + _DESCRIPTION)

    def rest(*names: str) -> Iterator[Answer]:
        for name in names:
            for answer in given.pop(name, []):
                if not answer.is_verdict and answer.question != INPUTS_QUESTION:
                    doubt = _DOUBTED.format(why) * (answer.of_states and not supported)
                    yield answer._replace(text=answer.text + doubt)

    purposes, of_spikes = [*rest(*_PURPOSES)], [*rest("spike_recordings", "spike_states")]
    instead, others, of_choices = [*rest("verdict")], [*rest(*given)], []
    if "behaviour" in summaries:
        of_choices = [describe_states(summaries), *describe_switches(summaries)]
    return [*verdicts, *purposes, *others, *instead, *of_choices, *of_spikes]


def summary_to_draw(summaries: Summaries) -> str | None:
    """The experiment's result if it has one. Else the states, or the verdict against them."""
    if "value" in summaries.get("conditions", ()):
        return "conditions"
    if "mean" in summaries.get("groups", ()):
        return "groups"
    for name in ("neurons", "signals"):
        if "correlation" in summaries.get(name, ()) and summaries[name]["p"].count():
            return name
    if "behaviour" in summaries:
        return "verdict" if choice_states_supported(summaries) is False else "behaviour"
    if "spike_verdict" in summaries:
        supported = summaries["spike_verdict"].attrs["verdict"] == Verdict.SUPPORTED
        return "spike_states" if supported else "spike_verdict"
    return "spike_recordings" if "spike_recordings" in summaries else None


def opening_picture(summaries: Summaries) -> Picture | None:
    if (name := summary_to_draw(summaries)) is None:
        return None
    png = io.BytesIO()
    with paper_style():
        figure, section = draw_sheet(import_module(_FIGURES[name]).opening(summaries[name]))
        if summaries[name].attrs["simulated"]:
            mark_simulated(figure)
        figure.savefig(png, dpi=250)
    return Picture(png.getvalue(), section.caption)
