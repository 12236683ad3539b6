"""The figures of the task, and of what was fitted: scores, weights and transitions."""

from functools import partial

from statewise.analyses.choice.behaviour.figures import cohort_panels as cohort
from statewise.analyses.choice.behaviour.figures.sheet import Panel, Row, Sheet
from statewise.analyses.choice.behaviour.figures.summaries import Summaries
from statewise.analyses.parts import left_out
from statewise.plots import marks
from statewise.plots.choice import model_panels as model
from statewise.plots.choice import score_panels as score
from statewise.plots.choice import session_panels as session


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
        + f", with {s.intervals}. The band marks the K of the other panels.",
        partial(score.state_scores, scores=s.scores, shown=s.n_states),
    )
    b = Panel(
        "b",
        "choice weights",
        "choice_weights",
        f"The pooled model's choice weights, against the choice “{choices[0]}”, with "
        f"{s.intervals}. {s.behaviour.attrs.get('units_of_weights', '')}",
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
        f"The choices of {s.subject}, with 95% intervals over its sessions, and what its own model "
        "predicts for the same trials from the earlier ones. Of the subjects with at least the "
        "median number of trials, this one's states are most like the pooled ones.",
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
        f"The pooled weights for moving into each state, centred over the states. All intervals in "
        f"this figure are {s.intervals}. "
        + s.behaviour.attrs.get("units_of_transition_weights", ""),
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
        "The transition logits at average input, centred within each row, ± half their interval.",
        s.matrix("baseline", "Transition bias (logits)"),
        0.85,
    )
    e = Panel(
        "e",
        "transition matrix",
        "transition_matrix",
        "Of the trials in each state, the share that each state follows, under the posterior.",
        s.matrix("transition_matrix", "Transition probability"),
        0.85,
    )
    f = Panel(
        "f",
        "scores for each τ",
        "tau_scores",
        "The held-out score for each filter span τ.",
        partial(score.scores_by_states, scores=s.scores),
    )
    g = Panel(
        "g",
        "scores against τ",
        "tau_scores",
        "The same scores less those of fixed transitions with as many states, which shows the "
        "small effect of τ. These intervals are paired.",
        partial(score.gains_by_tau, scores=s.scores),
    )
    rows = [Row([a], 1.05, 1), Row([b, c], 1.8), Row([d, e], 1.7), Row([f, g], 1.8)]
    key = marks.block_key(start) * ("example_inputs" in start)
    return s.sheet("Figure 3. The transitions", rows, key)


def figure_6(s: Summaries) -> Sheet:
    a = Panel(
        "a",
        "choice weights",
        "choice_weights",
        "Each subject's choice weights from its own data alone (colour), with 95% intervals over "
        f"its sessions, and the pooled ones (black), with {s.intervals}.",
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
        "width, with paired 95% intervals.",
        partial(score.prior_scores, scores=s.scores),
    )
    wide = 5 if s.behaviour["weights"][0].size <= 7 else 2
    rows = [Row([a], 1.6, wide, shared=True), Row([b], 1.6, shared=True), Row([c, d], 2)]
    sheet = s.sheet("Figure 6. Each subject", rows)
    sheet.key = []  # the axes' titles name the states
    return sheet
