"""The paper's figures. Panels keep the paper's letters, so one that is left out leaves a gap."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import xarray as xr
from matplotlib.artist import Artist

from statewise.choice.summaries.parts import left_out
from statewise.plots.choice import cohort_panels as cohort
from statewise.plots.choice import marks
from statewise.plots.choice import model_panels as model
from statewise.plots.choice import score_panels as score
from statewise.plots.choice import session_panels as session
from statewise.plots.sheet import Draw, Panel, Row, Sheet

_OVER_SUBJECTS = "95% bootstrap intervals over subjects"
_OWN_FITS = "States come from each subject's own fit."


class Summaries(NamedTuple):
    """The files in summaries/ of the same names; `behaviour` is for the K that is drawn."""

    task: xr.Dataset
    scores: xr.Dataset
    behaviour: xr.Dataset
    recovery: bool = False  # whether the study also has the recovery figure
    extra: bool = False  # whether this K is shown beside the reported one

    def beside(self, reported: xr.Dataset) -> "Summaries":
        states = marks.labels(reported["state"])
        return self._replace(behaviour=marks.coloured_like(self.behaviour, states), extra=True)

    @property
    def n_states(self) -> int:
        return self.behaviour.sizes["state"]

    @property
    def subject(self) -> str:
        return f"subject {self.behaviour.attrs['example_subject']}"

    @property
    def sessions(self) -> list[xr.Dataset]:
        return [self.behaviour.isel(example=n) for n in range(self.behaviour.sizes["example"])]

    def drawn(self, panel: Callable[..., None], *arguments: Any) -> Draw:
        return lambda axes: panel(axes, self.behaviour, *arguments)

    def matrix(self, name: str, title: str, rows: str = "From", columns: str = "To") -> Draw:
        return lambda axes: model.state_matrix(axes, self.behaviour[name], title, rows, columns)

    def sheet(
        self, title: str, rows: Sequence[Row], key: Sequence[Artist] = (), **more: Any
    ) -> Sheet:
        missing = left_out(self.task) | left_out(self.scores) | left_out(self.behaviour)
        if self.n_states == 1:
            missing["states"] = "the model has one state"
        key = marks.state_key(self.behaviour) * (self.n_states > 1) + list(key)
        title += f", with {self.n_states} state{'s' * (self.n_states > 1)}" * self.extra
        return Sheet(title, rows, missing, key, appendix=self.extra, **more)


def figure_1(s: Summaries) -> Sheet:
    task = s.task
    a = Panel(
        "a",
        "sessions",
        "sessions",
        f"The length of each of the {task.sizes['session']:,} sessions, by subject.",
        partial(cohort.session_lengths, task=task),
        2,
    )
    b = Panel(
        "b",
        "block structure",
        "block_structure",
        "The blocks of a session of median length."
        + " The line is the share of all trials, in blocks of that kind, that reward the choice."
        * ("example_rewarded" in task),
        partial(session.block_structure, task=task),
        2,
    )
    c = Panel(
        "c",
        "block lengths",
        "block_lengths",
        lambda: (
            f"The lengths of the {task.sizes['block']:,} biased blocks that no session's end cut "
            f"short; their mean is {task['block_length'].mean().item():.1f} trials."
        ),
        partial(cohort.block_lengths, task=task),
    )
    rows = [Row([a]), Row([b, c], 1.7)]
    return Sheet("Figure 1. The task", rows, left_out(task), marks.block_key(task))


def figure_2(s: Summaries) -> Sheet:
    choices = marks.labels(s.behaviour["choice"])
    shown = [1] if len(choices) == 2 else range(min(len(choices), 10))
    tau = s.scores.attrs["tau"]
    a = Panel(
        "a",
        "scores",
        "state_scores",
        "The pooled model's held-out gain over a coin"
        + f", at τ = {tau:g}" * bool(tau > 0)
        + ", with 68% bootstrap intervals over folds. The band marks the K of the other panels.",
        partial(score.state_scores, scores=s.scores, shown=s.n_states),
    )
    b = Panel(
        "b",
        "choice weights",
        "choice_weights",
        f"The pooled model's choice weights, against the choice “{choices[0]}”.",
        s.drawn(model.choice_weights),
        1 if len(choices) == 2 else 2,
    )
    c = Panel(
        "c",
        "psychometric curves",
        "psychometric",
        "Each pooled state's choice probability, averaged over the real trials at each level of "
        f"{s.behaviour.attrs['stimulus']} (in bins of equal counts, if it has over 15 values). "
        "The other inputs keep their real values, so any that go with it also shape the curves.",
        [s.drawn(model.state_curves, choice) for choice in shown],
    )
    d = Panel(
        "d",
        "an example subject's curve",
        "psychometric",
        f"The choices of {s.subject}, with Wilson's 95% intervals, and what its own model predicts "
        "for the same trials from the earlier ones. Of the subjects with at least the median "
        "number of trials, this one's states are most like the pooled ones.",
        [s.drawn(model.subject_curve, choice) for choice in shown],
    )
    curves = [Row([c, d], 2.1)] if len(choices) == 2 else [Row([c], 1.7), Row([d], 1.8)]
    return s.sheet("Figure 2. The states and their choices", [Row([a, b], 2.2), *curves])


def figure_3(s: Summaries) -> Sheet:
    start = s.sessions[0].isel(step=slice(200))
    a = Panel(
        "a",
        "transition inputs",
        "example_inputs",
        f"The start of a session of {s.subject}: stimuli (dots), choices (rings), and up to six "
        "transition inputs before they are centred.",
        [
            partial(p, session=start)
            for p in (session.stimuli_and_choices, session.transition_inputs)
        ],
    )
    b = Panel(
        "b",
        "transition weights",
        "transition_weights",
        "The pooled weights for moving into each state, centred over the states.",
        s.drawn(model.transition_weights),
    )
    c = Panel(
        "c",
        "warm-up",
        "warm_up",
        "What the bumps over the trial number add to each state's transition logit.",
        s.drawn(model.warm_up),
    )
    d = Panel(
        "d",
        "transition bias",
        "transition_matrix",
        "The transition logits at average input, centred within each row.",
        s.matrix("baseline", "Transition bias (logits)"),
        0.85,
    )
    e = Panel(
        "e",
        "transition matrix",
        "transition_matrix",
        "The transition probabilities, averaged over all the real trials.",
        s.matrix("transition_matrix", "Transition probability"),
        0.85,
    )
    f = Panel(
        "f",
        "scores for each τ",
        "tau_scores",
        "The held-out score for each filter span τ, with 95% bootstrap intervals over folds.",
        partial(score.scores_by_states, scores=s.scores),
    )
    g = Panel(
        "g",
        "scores against τ",
        "tau_scores",
        "The same scores less those of fixed transitions with as many states, which shows the "
        "small effect of τ. These intervals are paired by fold.",
        partial(score.gains_by_tau, scores=s.scores),
    )
    rows = [Row([a], 1.05, 1), Row([b, c], 1.8), Row([d, e], 1.7), Row([f, g], 1.8)]
    key = marks.block_key(start) * ("example_inputs" in start)
    return s.sheet("Figure 3. The transitions", rows, key)


def figure_4(s: Summaries) -> Sheet:
    a = Panel(
        "a",
        "example sessions",
        "states",
        f"The states' posterior probabilities for {s.subject}, in up to 600 trials of sessions "
        "spread evenly over its longer ones. The strip shows the likeliest state, and the ticks "
        "the choices.",
        [partial(session.posterior, session=one) for one in s.sessions],
    )
    b = Panel(
        "b",
        "first switches",
        "block_matching",
        lambda: (
            "Trials from the start of a biased block to a state that favours the same choice, in "
            "the {blocks:,} blocks that begin in another; {never:,} of them end first, and are "
            "not counted."
        ).format(**s.behaviour["first_switch"].attrs),
        s.drawn(cohort.first_switches),
    )
    c = Panel(
        "c",
        "occupancy",
        "occupancy",
        f"The share of trials on which each state is the likeliest, with {_OVER_SUBJECTS}.",
        s.drawn(cohort.occupancy),
        1.4,
    )
    key = marks.block_key(s.behaviour) + session.outcome_key(s.behaviour)
    rows = [Row([a], 1.25, 1, shared=True), Row([b, c], 1.8)]
    return s.sheet("Figure 4. The states over time", rows, key, footnote=_OWN_FITS)


def figure_5(s: Summaries) -> Sheet:
    a = Panel(
        "a",
        "weighted inputs",
        "example_inputs",
        "The transition inputs times their weights, for each state, in the sessions of Figure 4a.",
        [partial(session.transition_drive, session=one) for one in s.sessions],
    )
    b = Panel(
        "b",
        "state changes",
        "state_changes",
        f"Changes of the likeliest state for {s.subject}, in its sessions of at least its mean "
        "length, cut to that length.",
        s.drawn(cohort.state_changes),
    )
    c = Panel(
        "c",
        "dwell times",
        "dwell_times",
        "Each subject's expected dwell, 1 / (1 − p), where p is the state's self-transition "
        f"probability averaged over all the subject's trials; medians have {_OVER_SUBJECTS}.",
        s.drawn(cohort.dwell_times),
    )
    d = Panel(
        "d",
        "run lengths",
        "run_lengths",
        "The lengths of all the runs of the likeliest state, which a session's end also ends.",
        s.drawn(cohort.run_lengths),
    )
    key = marks.block_key(s.behaviour) * ("example_drive" in s.behaviour)
    rows = [Row([a], 1, 1, shared=True), Row([b, c, d], 2.1)]
    return s.sheet("Figure 5. How long the states last", rows, key, footnote=_OWN_FITS)


def figure_6(s: Summaries) -> Sheet:
    a = Panel(
        "a",
        "choice weights",
        "choice_weights",
        f"Each subject's choice weights (colour), the pooled ones (black) and those of {s.subject} "
        "(dashed).",
        [s.drawn(model.subject_weights, "weights", k) for k in range(s.n_states)],
    )
    b = Panel(
        "b",
        "transition weights",
        "transition_weights",
        "The same for the transition weights, centred over the states.",
        [s.drawn(model.subject_weights, "transition_weights", k) for k in range(s.n_states)],
    )
    c = Panel(
        "c",
        "subjects' scores",
        "subject_scores",
        "The held-out score of each subject's own fits, their mean, and that of the pooled fit. A "
        "subject with one session has no score.",
        partial(score.subject_scores, scores=s.scores, shown=s.n_states),
    )
    d = Panel(
        "d",
        "the search for σ",
        "prior_scores",
        "The held-out score of unpooled fits to each subject, at the reported K, for each prior "
        "width, with 95% bootstrap intervals paired by fold.",
        partial(score.prior_scores, scores=s.scores),
    )
    wide = 5 if s.behaviour["weights"][0].size <= 7 else 2
    rows = [Row([a], 1.6, wide, shared=True), Row([b], 1.6, shared=True), Row([c, d], 2)]
    sheet = s.sheet("Figure 6. Each subject", rows)
    sheet.key = []  # the axes' titles name the states
    return sheet


def figure_7(s: Summaries) -> Sheet:
    a = Panel(
        "a",
        "response times",
        "response_times",
        "How much longer each subject's 90th-percentile response time is when its likeliest state "
        "is disengaged, with 95% intervals from 5,000 resamples of its trials. The model is not "
        "fitted to response times. A subject needs 10 trials of each kind.",
        s.drawn(cohort.slowing),
        2,
    )
    b = Panel(
        "b",
        "states over a session",
        "session_course",
        "The states' mean probabilities, with each session stretched to 100 points."
        + f" The sums of the engaged and of the other states have {_OVER_SUBJECTS}."
        * ("disengaged_course" in s.behaviour),
        s.drawn(cohort.session_course),
        1.2,
    )
    c = Panel(
        "c",
        "reward and disengagement",
        "reward_dependence",
        lambda: (
            "The probability of being disengaged against {input}, for each subject (grey) and for "
            "all, with {bars}; r = {r:.2f} over trials. This is an association, and differs from "
            "the transition weight: being disengaged also loses rewards."
        ).format(bars=_OVER_SUBJECTS, **s.behaviour["reward"].attrs),
        s.drawn(cohort.reward_dependence),
    )
    e = Panel(
        "e",
        "certainty with fixed transitions",
        "fixed_comparison",
        lambda: (
            "The probability of each trial's likeliest state, with input-driven and with fixed "
            "transitions; {surer:.0%} of trials lie above the diagonal."
        ).format(**s.behaviour["certainty"].attrs),
        s.drawn(cohort.certainty),
    )
    rows = [Row([b, c], 2.1)] if s.extra else [Row([a], 2.3), Row([b, c, e], 2.1)]
    footnote, notes = _OWN_FITS, []
    if s.recovery and not s.extra:
        footnote += " Panel d, on synthetic data, is the recovery figure."
    elif not s.extra:
        notes = ["Panel d, on synthetic data, needs `recovery: true`."]
    return s.sheet("Figure 7. Engagement", rows, footnote=footnote, notes=notes)


def fixed_transitions(s: Summaries) -> Sheet:
    first = s.sessions[0]
    a = Panel(
        "a",
        "posteriors",
        "fixed_comparison",
        f"One session of {s.subject} under its own fits with and without input-driven transitions.",
        [
            partial(
                session.posterior, session=first, name=name, title=f"{kind} transitions, session"
            )
            for name, kind in (
                ("example_posterior", "Input-driven"),
                ("example_posterior_fixed", "Fixed"),
            )
        ],
    )
    b = Panel(
        "b",
        "choice weights",
        "fixed_comparison",
        "The pooled choice weights with input-driven (solid) and fixed (dashed) transitions.",
        s.drawn(model.weights_beside_fixed),
        1.3,
    )
    c = Panel(
        "c",
        "agreement",
        "fixed_comparison",
        "Of the trials in each state with input-driven transitions, the share in each state with "
        "fixed ones.",
        s.matrix("agreement", "Share of trials", "Input-driven", "Fixed"),
    )
    return s.sheet(
        "With and without input-driven transitions",
        [Row([a], 1.3, 1, shared=True), Row([b, c], 2.3)],
        marks.block_key(first) + session.outcome_key(first),
        footnote="A fixed state has the name and colour of the state that chooses most like it.",
    )


FIGURES: dict[str, Callable[[Summaries], Sheet]] = {
    figure.__name__: figure
    for figure in (
        *(figure_1, figure_2, figure_3, figure_4, figure_5, figure_6, figure_7),
        fixed_transitions,
    )
}
