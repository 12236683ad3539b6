"""What each rule does, in words, and how long the jobs that remain should take."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

READING = "Reading and checking the data"


class Stage(NamedTuple):
    words: str
    seconds: float  # what one job usually takes on one core, in a small study
    family: str  # the jobs of a family grow alike with the data


# By a pattern for the start of a rule's name. The first that matches counts.
_STAGES = {
    ".*download": Stage("Downloading the data", 1, "download"),
    "compile_|.*_kernels": Stage("Compiling the numerical code", 5, "compilation"),
    "read_|simulate_|.*_design|spike_check|check_(rec|cov|neu|.*_names)": Stage(
        READING, 1.2, "other"
    ),
    "fit_pooled": Stage("Fitting the choices of all subjects together", 2.5, "choice"),
    "fit_subjects|fit_preferred|judge_": Stage("Fitting each subject's choices", 4, "choice"),
    "run_contest": Stage("Testing whether the choices have states", 12, "choice"),
    "search_priors|fit_synthetic|check_states": Stage("Checking the fits", 3, "choice"),
    "fit_covariate_set": Stage("Comparing sets of covariates", 6, "choice"),
    "compare_": Stage("Making the study's comparisons", 3, "choice"),
    "spike_glm": Stage("Fitting the spikes", 1.5, "spikes"),
    "spike_fit": Stage("Fitting the spikes", 3, "spikes"),
    "spike_folds|spike_held_out": Stage("Cross-validating the spike models", 6, "spikes"),
    "spike_ablations": Stage("Comparing ways to fit the spikes", 5, "spikes"),
    "recording_fits": Stage("Fitting each recording", 4, "spikes"),
    "draw_|.*_figures": Stage("Drawing the figures", 3.5, "other"),
    "write_|export_|.*_tables": Stage("Writing the tables and the report", 1, "other"),
    "summarise_|.*_summaries|.*_verdict|select_|score_|decode_|record_|copy_|spike_choose": Stage(
        "Summarising the fits", 1.4, "other"
    ),
}
_TRUST = 3.0  # the seconds of measurement that count as much as the usual cost


@cache
def stage_of(rule: str) -> Stage:
    known = (stage for pattern, stage in _STAGES.items() if re.match(pattern, rule))
    return next(known, Stage(f"Working on: {rule.replace('_', ' ')}", 2, "other"))


class _Running(NamedTuple):
    rule: str
    began: float
    threads: int


class Forecast:
    """Each rule's usual cost, corrected by what its jobs and its family's have taken in this run.

    Args:
        jobs: How many jobs of each rule are due.
    """

    def __init__(self, jobs: Mapping[str, int]) -> None:
        self.waiting = Counter(jobs)
        self._whole = sum(stage_of(rule).seconds * count for rule, count in jobs.items())
        self.running: dict[int, _Running] = {}
        self._finished: Counter[str] = Counter()  # how many jobs, by rule
        self._taken: dict[str, float] = dict.fromkeys(jobs, 0.0)  # and their core-seconds
        self._most_cores = 1

    def start(self, job: int, rule: str, threads: int, now: float) -> None:
        if job not in self.running:  # or else it is being tried again
            self.waiting[rule] -= 1
        self.running[job] = _Running(rule, now, threads)
        self._most_cores = max(self._most_cores, sum(one.threads for one in self.running.values()))

    def finish(self, job: int, now: float) -> None:
        rule, began, threads = self.running.pop(job)
        self._finished[rule] += 1
        self._taken[rule] = self._taken.get(rule, 0) + (now - began) * threads

    def stage(self) -> str | None:
        """That of the job that has run the longest, once the data have been read."""
        stages = [stage_of(job.rule).words for job in self.running.values()]  # oldest first
        return READING if READING in stages else next(iter(stages), None)

    def share_done(self) -> float:
        """Of the usual cost of all the jobs."""
        done = sum(stage_of(rule).seconds * count for rule, count in self._finished.items())
        return done / self._whole if self._whole else 0.0

    def is_lower_bound(self) -> bool:
        """Until one of a model's fits has been timed, its data are taken to be small."""
        timed = {stage_of(rule).family for rule in self._finished}
        return any(stage_of(rule).family in {"choice", "spikes"} - timed for rule in self._due())

    def _due(self) -> set[str]:
        return {*+self.waiting, *(job.rule for job in self.running.values())}

    def seconds_left(self, now: float) -> float | None:
        """None before the plan is made, and while there is a download."""
        due = self._due()
        if not self._whole or any(stage_of(rule).family == "download" for rule in due):
            return None
        cost = {rule: self._cost(rule) for rule in due}
        work = sum(cost[rule] * count for rule, count in (+self.waiting).items())
        longest = 0.0
        for rule, began, threads in self.running.values():
            spent = (now - began) * threads
            left = max(cost[rule] - spent, spent / 3)  # one that is overdue may be far from done
            work, longest = work + left, max(longest, left / threads)
        return max(work / self._most_cores, longest)

    def _cost(self, rule: str) -> float:
        """The core-seconds that a job of `rule` should take."""
        stage = stage_of(rule)
        family = [other for other in self._finished if stage_of(other).family == stage.family]
        slowness = self._slowness(family, self._slowness(list(self._finished), 1))
        if stage.family == "other":  # which large fits say little about
            slowness = self._slowness(family, 1)
        return stage.seconds * self._slowness([rule] if rule in family else [], slowness)

    def _slowness(self, rules: list[str], expected: float) -> float:
        """How many times their usual cost these rules have taken, shrunk toward `expected`."""
        rules = [rule for rule in rules if stage_of(rule).family != "download"]
        usual = sum(stage_of(rule).seconds * self._finished[rule] for rule in rules)
        return (sum(self._taken[rule] for rule in rules) + _TRUST * expected) / (usual + _TRUST)
