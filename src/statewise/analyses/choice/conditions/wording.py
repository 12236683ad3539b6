"""The comparison in words: its answers, its tests' names, and what qualifies them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from statewise.analyses.choice.accuracy import ACCURACY, REWARDED
from statewise.analyses.choice.conditions.measures import (
    ALL_STATES,
    DECODED,
    DWELL,
    OCCUPANCY,
    OVERALL,
    TRANSITION,
)
from statewise.analyses.choice.conditions.observed import MISSED
from statewise.analyses.choice.conditions.schedule import FEWEST_TRIALS, Schedule
from statewise.data.trials import TrialCondition
from statewise.validation.findings import Answer, SignificanceTest
from statewise.validation.intervals import FEWEST_SUBJECTS, ratio
from statewise.validation.significance import LEVEL

QUESTION = "What does {} do to behaviour?"
_MOST_TOLD = 3  # differences in one sentence
_LOPSIDED = 0.2  # a level comes later than the reference with a chance this far from a half
_FEW_SAMPLES = 7  # up to here, only large effects pass


class Difference(NamedTuple):
    """One test, with the names of a summary's variables."""

    quantity: str
    state_name: str
    first: str
    second: str
    difference: float
    difference_margin: float
    p: float
    p_corrected: float
    reference_mean: float = np.nan
    n_samples: int = 0
    n_agreeing: int = 0
    at_level: str = ""  # such as " at high", where groups are compared at several levels

    @property
    def passes(self) -> bool:
        return self.p_corrected < LEVEL

    @property
    def name(self) -> str:
        """What was measured, as part of a sentence."""
        state, (kind, _, covariate) = self.state_name, self.quantity.partition(": ")
        names = {
            ACCURACY: "accuracy",
            REWARDED: "the share of choices that were rewarded",
            MISSED: "the share of trials with no response",
            OCCUPANCY: f"the share of trials in {state}",
            DECODED: f"the share of trials that look like {state}",
            DWELL: "the dwell time "
            + ("over all states" if state == ALL_STATES else f"in {state}"),
            TRANSITION: f"the chance of the transition {state}",
        }
        if self.quantity in names:
            return names[self.quantity]
        if kind == "Transition weight":
            return f"the weight of {covariate} on transitions into {state}"
        choice = kind.partition("eight")[2]
        return f"the weight of {covariate}{choice}" + ("" if state == OVERALL else f" in {state}")

    def told(self, samples: str) -> str:
        """Such as "accuracy fell from 70.0% to 65.0% (…)"."""
        change, margin = self.difference, self.difference_margin
        ends, bounds = self.reference_mean + np.array([0, change]), change + margin * np.r_[-1, 1]
        if self.quantity in (DWELL, TRANSITION):
            ends, bounds = 2**ends, 2**bounds
            span = "{:.1f} to {:.1f} trials" if self.quantity == DWELL else "{:.2%} to {:.2%}"
            interval = "{:.2f} to {:.2f} times as much"
        elif self.quantity in (ACCURACY, REWARDED, MISSED, OCCUPANCY, DECODED):
            ends, bounds = np.clip(ends, 0, 1), 100 * bounds
            span, interval = "{:.1%} to {:.1%}", "{:+.1f} to {:+.1f} points"
        else:
            span, interval = "{:.2f} to {:.2f}", "{:+.2f} to {:+.2f}"
        verb = ("rose" if change > 0 else "fell") if self.passes else "went"
        way = "higher" if change > 0 else "lower"
        remarks = f"{way} in {self.n_agreeing} of {self.n_samples} {samples}"
        if np.isfinite(self.p):
            remarks += f", 95% interval {interval.format(*bounds)}, {self.p_value}"
        return f"{self.name} {verb} from {span.format(*ends)} ({remarks})".replace(" -", " −")

    @property
    def p_value(self) -> str:
        p = self.p_corrected
        return "corrected p < 0.001" if p < 0.001 else f"corrected p = {p:.2g}"


def differences_in(tests: xr.Dataset) -> list[Difference]:
    """Of `tests` (pair, measure), in their order."""
    names = [name for name in Difference._fields if name in tests.variables]
    columns = (tests[name].broadcast_like(tests["p"]).values.ravel() for name in names)
    cells = zip(*(column.tolist() for column in columns), strict=True)
    rows = (Difference(**dict(zip(names, row, strict=True))) for row in cells)
    return [row for row in rows if np.isfinite(row.difference)]


def significance_tests(family: str, rows: Sequence[Difference]) -> Iterator[SignificanceTest]:
    for row in rows:
        if np.isfinite(row.p):
            name = f"{row.quantity}, {row.state_name}{row.at_level}: {row.second} − {row.first}"
            low, high = (row.difference + sign * row.difference_margin for sign in (-1, 1))
            yield SignificanceTest(family, name, row.difference, row.p, row.p_corrected, low, high)


def sample_noun(schedule: Schedule) -> str:
    if schedule.are_subjects:
        return "subjects"
    return "sessions" if schedule.by_trial else "sets of neighbouring sessions"


def _clearest(rows: Sequence[Difference]) -> list[Difference]:
    return sorted(rows, key=lambda row: (row.p_corrected, row.p))


class Teller(NamedTuple):
    """Puts the `rows` of one comparison into answers."""

    rows: Sequence[Difference]
    column: str
    schedule: Schedule

    @property
    def levels(self) -> list[str]:
        return list(dict.fromkeys(row.second for row in self.rows))

    @property
    def opening(self) -> str:
        reference = f"{self.column} = {self.rows[0].first}"
        if len(self.levels) > 1:
            return f"Against {reference}"
        return f"From {reference} to {self.column} = {self.levels[0]}"

    def listed(self, told: Sequence[Difference]) -> str:
        noun, several = sample_noun(self.schedule), len(self.levels) > 1
        parts = [f"at {row.second}, " * several + row.told(noun) for row in told[:_MOST_TOLD]]
        more = len(told) - _MOST_TOLD
        return "; ".join(parts + [f"the section on {self.column} has {more} more"] * (more > 0))

    def without_states(self, confounded: bool) -> Answer:
        """What holds whether or not the states are real."""
        plain = [row for row in self.rows if row.state_name == OVERALL]
        main = _clearest([row for row in plain if row.quantity in (ACCURACY, REWARDED)])
        others = _clearest([row for row in plain if row.passes and row not in main])
        tested = any(np.isfinite(row.p) for row in plain)
        text = f"{self.opening}, {self.listed(main or others or _clearest(plain)[:1])}"
        if tested and not any(row.passes for row in main or others):
            text += ", which is no clear change once the number of tests is allowed for"
        if main and others:
            text += f". With no states assumed, {self.listed(others)}"
        elif main and tested:
            text += ". With no states assumed, no weight clearly changed"
        caveats = {
            f"too few {sample_noun(self.schedule)} have both levels for a test": not tested,
            "this speaks for these subjects alone": tested and not self.schedule.are_subjects,
            "the levels were not evenly spread over time, so a drift could pass for an effect of "
            + self.column: confounded,
        }
        if caveat := "; ".join(words for words, holds in caveats.items() if holds):
            text += f". {caveat[0].upper()}{caveat[1:]}"
        return Answer(QUESTION.format(self.column), f"{text}.")

    def in_states(self) -> Iterator[Answer]:
        """One answer, if any state was tested."""
        tested = _clearest([r for r in self.rows if r.state_name != OVERALL and np.isfinite(r.p)])
        if not tested:
            return
        model = f"{len({r.state_name for r in self.rows if r.quantity == DECODED})}-state model"
        shifts = [row for row in tested if row.passes and row.quantity == DECODED]
        if passed := [row for row in tested if row.passes and row.quantity != DECODED]:
            text = f"{self.opening}, in the terms of the {model}, {self.listed(passed)}."
            if unchanged := _unchanged(passed):
                text += f" No clear change was found in {unchanged}."
            if shifts and OCCUPANCY not in {row.quantity for row in passed}:
                text += f" Judged by the same weights at every level, {self._shift(shifts[0])}."
        elif shifts:
            text = (
                f"{self.opening}, judged by the pooled weights of the {model}, "
                f"{self._shift(shifts[0])}. These data do not tell the two accounts apart."
            )
        elif any(row.passes for row in self.rows):
            text = (
                f"The data do not tell how the change comes about: in the {model}, no occupancy, "
                "dwell time, transition or weight passes the correction. The nearest to it: "
                f"{self.listed(tested[:1])}."
            )
        else:
            text = (
                f"No occupancy, dwell time, transition or weight of the {model} clearly changed. "
                f"The nearest to it: {self.listed(tested[:1])}."
            )
        yield Answer(f"Does {self.column} change the states?", text, of_states=True)

    def _shift(self, shift: Difference) -> str:
        """A change in a state's share under the pooled weights, with what else could explain it."""
        alike = OCCUPANCY, shift.state_name, shift.first, shift.second
        freed = next(row for row in self.rows if row[:4] == alike)
        return (
            f"{self.listed([shift])}. Either the time in that state changed, or the weights within "
            f"the states did. Once the weights may change too, {self.listed([freed])}"
        )


def _unchanged(passed: Sequence[Difference]) -> str:
    kinds = {
        "the states' occupancy": (OCCUPANCY,),
        "their dwell times and transitions": (DWELL, TRANSITION, "Transition weight"),
        "their choice weights": ("Weight",),
    }
    found = [row.quantity for row in passed]
    absent = (
        name for name, starts in kinds.items() if not any(q.startswith(starts) for q in found)
    )
    return ", nor in ".join(absent)


def group_answer(rows: Sequence[Difference], column: str, least_p: float) -> Answer:
    """`rows` compare the groups' changes."""
    rows = _clearest([row for row in rows if np.isfinite(row.p)])
    if passed := [row for row in rows if row.passes]:
        parts = (
            f"{row.name}{row.at_level} (the change in {row.second} less that in {row.first} is "
            f"{row.difference:+.3g}, {row.p_value})"
            for row in passed[:_MOST_TOLD]
        )
        text = (
            f"Yes, in {len(passed)} of {len(rows)} comparisons, most clearly in how much it "
            f"changes {'; '.join(parts)}."
        )
    elif least_p >= LEVEL:
        text = f"The groups are too small to tell: no test could reach p < {LEVEL}."
    else:
        text = f"Not clearly: none of {len(rows)} comparisons passes the correction."
    of_states = any(row.state_name != OVERALL for row in passed[:_MOST_TOLD])
    question = f"Does the effect of {column} differ between the groups?"
    return Answer(question, text, of_states=of_states)


def time_warnings(schedule: Schedule, condition: TrialCondition) -> Iterator[str]:
    """For each level that tends to come before or after the reference."""
    column, (reference, *others), _ = condition
    lateness = np.array([sample.lateness() for sample in schedule.samples])
    means = ratio(np.nansum(lateness, axis=0), np.isfinite(lateness).sum(axis=0))
    for level, chance in zip(others, means, strict=True):
        if abs(chance - 0.5) > _LOPSIDED:
            where = "in the experiment" if schedule.are_subjects else "among neighbouring sessions"
            where = "in the session" if schedule.by_trial else where
            yield (
                f"{column} is {'partly ' * bool(abs(chance - 0.5) < 0.49)}confounded with time: "
                f"{level} comes "
                f"{'later' if chance > 0.5 else 'earlier'} {where} than {reference} in "
                f"{max(chance, 1 - chance):.0%} of pairs of trials. A smooth trend is taken out "
                "where the schedule allows, which costs power. Any other change over time, such as "
                f"a spurt of learning, would pass for an effect of {column}."
            )


def notes(schedule: Schedule, condition: TrialCondition) -> Iterator[str]:
    """On the samples, and on what is left out."""
    column, noun, n = condition.column, sample_noun(schedule), len(schedule.samples)
    if schedule.by_trial:
        yield (
            f"{column} changes within sessions, so its levels are compared within each session, "
            "with a smooth trend over the session's trials taken out. Dwell times and transitions "
            "are those that would result if a level were held throughout."
        )
    elif schedule.are_subjects:
        yield (
            f"{column} changes between sessions, so its levels are compared within each subject, "
            "with a smooth trend over the subject's sessions taken out."
        )
    if not schedule.are_subjects:
        yield (
            f"Fewer than {FEWEST_SUBJECTS} subjects can be compared, so the samples are {noun} "
            f"that have each level, of which there are {n}. The result speaks for these subjects "
            "alone, and not for others of their kind."
        )
    if FEWEST_SUBJECTS <= n <= _FEW_SAMPLES:
        yield (
            f"With {n} {noun}, only a change that is large and much alike in all of them can pass "
            "the correction. The intervals show which changes remain possible."
        )
    if names := schedule.left_out:
        yield (
            f"Left out for want of {FEWEST_TRIALS} trials of {condition.levels[0]} and of another "
            f"level, at comparable times: {', '.join(names[:10])}"
            + (f" and {len(names) - 10:,} more." if len(names) > 10 else ".")
        )
    has = np.array([np.isfinite(one.contrasts().settings[:, 0]) for one in schedule.samples])
    for level, count in zip(condition.levels, has.sum(axis=0), strict=True):
        if count < n:
            untested = ", which is too few for a test" * bool(count < FEWEST_SUBJECTS)
            yield f"{column} = {level} can be compared in {count} of the {n} {noun}{untested}."
    if n_empty := int(np.isnan(condition.level).sum()):
        yield f"The {n_empty:,} trials with an empty {column} are not compared."
