"""The summary across recordings, in plain sentences."""

from collections import Counter

import xarray as xr

from statewise.analyses.spikes.verdict.wording import amount
from statewise.support.arrays import Array, Floats
from statewise.validation.intervals import Samples
from statewise.validation.verdict import Verdict

_MOST_NAMED = 8


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _named(labels: Array) -> str:
    more = f" and {len(labels) - _MOST_NAMED} more" if len(labels) > _MOST_NAMED else ""
    return ", ".join(labels[:_MOST_NAMED]) + more


def interval_over(samples: Samples, subjects: Array) -> str:
    """Completes "The interval is …"."""
    if samples.are_subjects:
        return f"over {samples.count} animals"
    if samples.count == 1:
        return "over blocks of the one recording's trials, and speaks for it alone"
    whom = "this animal" if len(set(subjects)) == 1 and subjects[0] else "these animals"
    known = " known" * ("" in subjects)
    return (
        f"over {samples.count} sessions, as there are fewer than three{known} animals, and speaks "
        f"for {whom} alone"
    )


def verdict_text(verdict: Verdict, gain: Floats, over: str, kept: xr.Dataset) -> str:
    value, low, high = gain
    if verdict is Verdict.SUPPORTED:
        opening = (
            "Yes. Across the recordings, states predict held-out trials better than the best "
            f"account without states, by {amount(value, low, high)}."
        )
    elif verdict is Verdict.RIVAL_WINS:
        rival = Counter(kept["rival"].values).most_common(1)[0][0]
        opening = (
            f"No. Across the recordings, an account without states, most often {rival}, predicts "
            f"held-out trials better than the best states, by {amount(-value, -high, -low)}."
        )
    else:
        opening = (
            "The recordings together cannot tell. On held-out trials, the best states gain "
            f"{amount(value, low, high)} over the best account without states"
            f"{', but the neurons do not clearly share them' if low > 0 else ''}."
        )
    own = Counter(kept["verdict"].values.tolist())
    if own.total() == 1:
        return f"{opening} The interval is {over}."
    return (
        f"{opening} The interval is {over}. Taken one at a time, the recordings favour states in "
        f"{own[Verdict.SUPPORTED]} of {own.total()} and an account without them in "
        f"{own[Verdict.RIVAL_WINS]}, and leave it open in {own[Verdict.CANNOT_TELL]}."
    )


def coverage_text(everything: xr.Dataset, kept: xr.Dataset) -> str:
    animals, units = set(kept["subject"].values), kept["n_units"].values
    whose = _counted(len(animals), "animal") if "" not in animals else "animals not all named"
    left_out = everything["recording"].values[everything["left_out_because"].values != ""]
    return (
        f"{_counted(len(units), 'recording')} of {whose}, with {units.sum():,.0f} units and "
        f"{kept['n_trials'].values.sum():,.0f} trials in all. Each is fitted alone, so a state of "
        "one is not a state of another. "
    ) + (f"Left out: {_named(left_out)}." if len(left_out) else "None was left out.")


def warnings_about(everything: xr.Dataset) -> list[str]:
    """A sentence for each kind of trouble, however many recordings have it."""
    labels, lacks = everything["recording"].values, everything["lacks"].values
    reasons, warnings = everything["left_out_because"].values, []
    if (reasons != "").any():
        warnings.append(f"Left out, with too little data to fit: {_named(labels[reasons != ''])}.")
    for what in filter(None, dict.fromkeys(lacks)):
        warnings.append(
            f"Fitted without {what}, which they lack: {_named(labels[lacks == what])}. A response "
            "to something that happened but is not modelled can pass for a state."
        )
    if (troubled := everything["fit_warnings"].values != "").any():
        warnings.append(f"The fits of these recordings have warnings: {_named(labels[troubled])}.")
    unknown = (everything["subject"].values == "") & (reasons == "")
    if unknown.any():
        warnings.append(
            f"These name no animal, and count as one animal's: {_named(labels[unknown])}. Give "
            "their entries in `recordings` a `subject`."
        )
    return warnings
