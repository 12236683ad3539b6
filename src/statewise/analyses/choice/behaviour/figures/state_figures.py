"""The figures of the decoded states: when they occur, how long they last, and with what."""

from functools import partial

from statewise.analyses.choice.behaviour.figures import cohort_panels as cohort
from statewise.analyses.choice.behaviour.figures.sheet import Panel, Row, Sheet
from statewise.analyses.choice.behaviour.figures.summaries import Summaries
from statewise.plots import marks
from statewise.plots.choice import model_panels as model
from statewise.plots.choice import session_panels as session

_OWN_FITS = "States come from each subject's own fit."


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
        f"The share of trials on which each state is the likeliest, with {s.intervals}.",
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
        "Each subject's trials in a state for each exit from it, under the posterior of a fit to "
        f"its own data alone; medians have {s.intervals}.",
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


def figure_7(s: Summaries) -> Sheet:
    a = Panel(
        "a",
        "response times",
        "response_times",
        "How much longer each subject's 90th-percentile response time is when its likeliest state "
        "is disengaged, with 95% intervals over its sessions. The model is not "
        "fitted to response times. A subject needs 10 trials of each kind.",
        s.drawn(cohort.slowing),
        2,
    )
    b = Panel(
        "b",
        "states over a session",
        "session_course",
        "The states' mean probabilities, with each session stretched to 100 points."
        + f" The sums of the engaged and of the other states have {s.intervals}."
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
        ).format(bars=s.intervals, **s.behaviour["reward"].attrs),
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
        "The pooled choice weights with input-driven (solid) and fixed (dashed) transitions, with "
        f"{s.intervals}.",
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
