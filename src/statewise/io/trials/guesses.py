"""Which of a table's columns has which role, as far as names and values make it clear."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from statewise.data.cells import MISSING, as_labels, as_numbers, fold, letters_of
from statewise.errors import InputError

# What labs call each column, likeliest first, in lower case and without punctuation.
# PsychoPy's end in the name of a component's field: key_resp.keys, key_resp.corr, trials.thisN.
_USUAL_NAMES = {
    "subject": "(sub|subj|subject|participant|animal|mouse|rat|monkey|observer)(idx?|name|nr|no)?",
    "session": "(session|sess|ses)(id|idx|num|number|nr|no|date)? date day run",
    "trial": "trials?(id|idx|index|num|number|nr|no|n)?",
    "choice": "choice response resp (choice|response|chosen)side decision action key(press)? "
    r"\w+keys",
    "answer": "(corr|correct|reward(ed)?|target|stim(ulus)?)"
    "(side|choice|resp(onse)?|ans(wer)?|key) answer side",
    "outcome": "(is)?correct rewarded outcome feedback(type)? reward accuracy hit success",
    "response_time": "(rt|reactiontime|responsetime|latency)(s|sec|ms)?",
    "group": "group genotype",
}
_STIMULUS = (
    "(signed)?(stim(ulus)?|evidence|contrast|coh(erence)?|freq(uency)?|cue|ild|itd|signal)"
    "(signed|value|strength|level|contrast|coh(erence)?|freq(uency)?)?"
)

# Anywhere in a name. A plain "speed" or "motion" may be the stimulus's.
_SIGNAL = (
    "pupil|arousal|^run(ning)?(speed|velocity)|^running$|locomot|treadmill|wheel(speed|velocity)"
    "|whisk(ing|ermotion)|motionenergy|lickrate|heartrate|breath|respirat|dff|photometry"
)


def _named(names: Sequence[str], patterns: str) -> list[list[str]]:
    """The names that fit each of the patterns, leaving out patterns that none fits."""
    fits = ([n for n in names if re.fullmatch(p, letters_of(n))] for p in patterns.split())
    return list(filter(None, fits))


def is_trial_header(header: Sequence[str]) -> bool:
    """Whether it names several roles. Subjects and sessions alone are words that notes have too."""
    roles = {role for role, patterns in _USUAL_NAMES.items() if _named(header, patterns)}
    return len(roles) + bool(roles & {"choice", "outcome"}) + bool(_named(header, _STIMULUS)) > 2


def guess_roles(table: pd.DataFrame) -> dict[str, list[str]]:
    """Each role's column, or its several columns where nothing decides between them."""
    roles: dict[str, list[str]] = {}
    for role, patterns in _USUAL_NAMES.items():
        free = [name for name in table.columns if [name] not in roles.values()]
        if fits := _named(free, patterns):
            roles[role] = _rivals(table, fits[0], alike_count_once=role in ("subject", "session"))
    choice = roles.get("choice", [""])
    if len(choice) == 1 and choice[0].endswith(".keys"):
        for role, field in (("outcome", "corr"), ("response_time", "rt")):
            if (name := choice[0].removesuffix("keys") + field) in table:
                roles[role] = [name]
    return roles


def guess_response_time(table: pd.DataFrame) -> str | None:
    fits = _named(list(table.columns), _USUAL_NAMES["response_time"])
    return fits[0][0] if fits else None


def guess_signals(table: pd.DataFrame) -> list[str]:
    """Columns of numbers that were measured from the animal, such as its pupil's size."""
    named = [name for name in table.columns if re.search(_SIGNAL, letters_of(name))]
    found = {name: numbers_and_words(table[name]) for name in named}
    return [
        name
        for name, (values, words) in found.items()
        if values is not None and not words and values.nunique() > 2
        if not values.dropna().is_monotonic_increasing  # the times or the frames of its samples
    ]


def _rivals(table: pd.DataFrame, names: list[str], alike_count_once: bool) -> list[str]:
    """Without columns that are mostly empty beside another, as an instruction screen's keys are."""
    if len(names) == 1:
        return names
    filled = table[names].count()
    names = [name for name in names if 2 * filled[name] >= filled.max()]
    n_groups = len(table[names].drop_duplicates())
    alike = (table[names].nunique(dropna=False) == n_groups).all()  # a mouse's name and number
    return names[:1] if alike and alike_count_once else names


def splits_sessions(table: pd.DataFrame, keys: list[str]) -> str | None:
    """A column such as `date` that changes within what `keys` call a session, but not often."""
    n_sessions = len(table[keys].drop_duplicates())
    others = [name for name in table.columns if name not in keys]
    for fits in _named(others, _USUAL_NAMES["session"]):
        if n_sessions < len(table[[*keys, fits[0]]].dropna().drop_duplicates()) <= len(table) / 2:
            return fits[0]
    return None


def splits_subjects(table: pd.DataFrame, subject: str) -> str | None:
    """A column such as `cohort` that has several values under one subject's name."""
    for name, *_ in _named(list(table.columns), "(cohort|batch|litter|lab)(id)? sex genotype"):
        if table.groupby(subject)[name].nunique().max() > 1:
            return name
    return None


def explains_restarts(table: pd.DataFrame, session: pd.Series, trial: str) -> str | None:
    """A column that changes just when the trial's number restarts, unless that is in each block."""
    n_counts = table.groupby([session, trial]).size().groupby(level=0).max().sum()
    found = []
    for name in table.columns:
        parts = table.groupby([session, name], dropna=False, sort=False)[trial]
        if parts.ngroups == n_counts and (parts.nunique() == parts.count()).all():
            found.append(name)
    return None if not found or any("block" in fold(name) for name in found) else found[0]


def numbers_and_words(column: pd.Series) -> tuple[pd.Series | None, list[str]]:
    """The column as numbers, unless it is one of words, and the words that stand among those."""
    try:
        return pd.Series(as_numbers(column, str), column.index), []
    except InputError:
        codes, names = as_labels(column)
    text = pd.Series(names, dtype="str")
    values = pd.to_numeric(text.str.rstrip("% ").str.replace(",", "."), errors="coerce").to_numpy()
    is_word = np.isnan(values) & ~text.str.lower().isin(["", *MISSING]).to_numpy()
    if np.isfinite(values).sum() < 2 and is_word[codes].sum() >= np.isfinite(values)[codes].sum():
        return None, []
    return pd.Series(values[codes], column.index), text[is_word].tolist()


def guess_stimulus(table: pd.DataFrame, taken: Sequence[str]) -> tuple[str | None, list[str]]:
    """The column that is clearly the stimulus, if one is, and the columns that could be."""
    taken = [*taken, *guess_signals(table)]
    free = [name for name in table.columns if name not in taken]
    named = [
        n for n in free if re.fullmatch(_STIMULUS, letters_of(n)) and _could_be_stimulus(table[n])
    ]
    signed = [name for name in free if _is_signed(table[name])]
    best = [name for name in named if name in signed] or named
    if len(best) > 1 and best[0] in signed:
        best = [name for name in best if re.match(r"signed|stim(ulus)?$", letters_of(name))]
    rivals = [n for n in signed if n not in best and not re.match("prev|last|lag", fold(n))]
    if rivals and best and "cue" in letters_of(best[0]):  # a cue may only announce the stimulus
        best = []
    return best[0] if len(best) == 1 else None, list(dict.fromkeys([*named, *signed]))


def _is_signed(column: pd.Series) -> bool:
    values = numbers_and_words(column)[0]
    return values is not None and bool(values.min() < 0 < values.max())


def _could_be_stimulus(column: pd.Series) -> bool:
    """It varies, and holds numbers or a few plain words: no HTML, file names or "10 dB"."""
    values = numbers_and_words(column)[0]
    if values is not None:
        return values.nunique() > 1
    words = {*map(fold, as_labels(column)[1])} - {""}
    return 1 < len(words) <= 12 and not any(
        re.search(r"[<>/\\]|^\W*\d|\.[a-z]\w{2,3}$", w) for w in words
    )
