"""Do the states' weights change from session to session?"""

from dataclasses import replace

import numpy as np
import xarray as xr

from statewise.analyses.choice.stored_fits import pooled_model, subject_gains
from statewise.analyses.parts import as_summary
from statewise.choice.cohort.scores import bits, gain_finding, gain_test
from statewise.choice.covariates.design import Design
from statewise.choice.dynamic.model import DynamicGLMHMM
from statewise.choice.model import ChoiceGLMHMM
from statewise.support.parallel import thread_map
from statewise.validation.findings import Answer, Finding
from statewise.validation.folds import ALL
from statewise.validation.intervals import Samples, ratio

QUESTION = "Do the states change across days?"
_LEAST_GAIN = 1e-4  # bits a trial: two fits of the same model can differ by less
_WALKS = {"static": 0.0, "dynamic": None}


def summarise(design: Design, pooled: xr.Dataset, n_jobs: int) -> xr.Dataset:
    return compare_across_days(design, pooled, n_jobs=n_jobs)


def compare_across_days(design: Design, fits: xr.Dataset, *, n_jobs: int = 1) -> xr.Dataset:
    """Test whether weights that change across sessions predict better than static ones.

    Both are a `DynamicGLMHMM`, so on both sides subjects have weights of their own, and how often
    each state is visited may change across sessions. If the plain `fits` predict better than that
    static model, they take its place, so that a weak rival cannot make a gain.

    Args:
        design: The design that was fitted.
        fits: `fit_pooled`'s result. Each fold takes the cohort's states from its own fit.
        n_jobs: The number of threads.

    Returns:
        From the fit to all sessions, its `weight_paths`, `occupancy` (session, state) and `walk`
        (covariate,), which is what a step of that weight adds to the logit, in root mean square.
        In bits a held-out trial, `bits` (model,) over a biased coin, and the dynamic model's
        `session_gain` and `subject_gain`.

    Example:
        >>> import statewise as sw
        >>> from statewise.choice.example_mice import example_design
        >>> design = example_design()
        >>> fits = sw.fit_pooled(sw.ChoiceGLMHMM(2, n_starts=2), design, sw.Folds(design, 2))
        >>> sw.compare_across_days(design, fits)["occupancy"].dims
        ('session', 'state')
    """
    cohort, design, folds = pooled_model(fits, design)
    data = design.data
    if len(design.session) == len(design.subjects) or folds.blocks_per_session.max() > 1:
        why = "That takes a subject with several sessions, and as many sessions as folds."
        text = f"There are too few sessions to follow the weights across days. {why}"
        return as_summary(
            xr.Dataset(), design.simulated, notes=[text], answers=[Answer(QUESTION, text)]
        )
    starts = {fold: ChoiceGLMHMM.from_dataset(fits, fold=fold) for fold in folds.labels}

    def fit_fold(task: tuple[str, str]) -> DynamicGLMHMM:
        kind, fold = task
        y = data.y.copy()
        y[data.rows_of(folds.test(fold))] = np.nan
        model = DynamicGLMHMM(cohort.n_states, _WALKS[kind])
        seen = folds.seen_by(design, fold)
        training = replace(seen, data=replace(seen.data, y=y))
        return model.fit_quietly(training, starts[fold], design.subject, design.session)

    tasks = [("dynamic", ALL), *((kind, fold) for kind in _WALKS for fold in folds.labels[1:])]
    models = dict(zip(tasks, thread_map(fit_fold, tasks, n_jobs), strict=True))
    whole, heldout = models.pop(tasks[0]), {kind: fits["heldout"].copy() for kind in _WALKS}
    for (kind, fold), model in models.items():
        test = folds.test(fold)
        heldout[kind][test] = model.session_log_likelihoods(folds.held_out(design, fold))
    heldout["static"] = max(heldout["static"], fits["heldout"], key=lambda one: one.sum().item())
    gain = heldout["dynamic"] - heldout["static"]

    in_states = np.column_stack([data.session_sums(p) for p in whole.posterior(design).T])
    summary = whole.weight_paths().assign(
        occupancy=(("session", "state"), in_states / data.lengths[:, None]),
        walk=("covariate", whole.walk_sd_ * np.sqrt(data.mean_squares[0]), {"units": "logits"}),
        bits=("model", [bits(one - fits["coin"], fits).item() for one in heldout.values()]),
        session_gain=("session", ratio(gain.values, fits["n_responses"].values * np.log(2))),
    )
    summary = summary.rename(subject="session_subject").assign_coords(model=list(_WALKS))
    summary["subject_gain"] = subject_gains(gain, fits)

    meaning = "The held-out gain of weights that change across sessions over static ones"
    found = gain_finding("gain_over_static", meaning, gain, fits)
    samples = Samples.from_subjects(design.subject)
    size = float(np.linalg.norm(summary["walk"]))
    findings = [
        Finding(
            "weights_change_across_days",
            "1 if weights that change across sessions predict held-out ones better, else 0",
            float(found.low > _LEAST_GAIN),
        ),
        found,
        Finding("walk_size", "How far a state's logit moves in a session (root mean square)", size),
    ]
    if cohort.n_states > 1:
        meaning = "How far the logit of moving into a state moves in a session (root mean square)"
        findings.append(Finding("preference_walk_size", meaning, whole.preference_sd_))
    doubts = list(whole.warnings_)
    if failed := sum(not model.converged_ for model in models.values()):
        doubts.append(f"{failed} of the {len(models)} fits to folds did not converge.")
    return as_summary(
        summary,
        design.simulated,
        findings,
        warnings=[f"With weights that change across days: {doubt}" for doubt in doubts],
        answers=[Answer(QUESTION, _answer(summary, found, size, samples))],
        tests=[gain_test("Weights that change across sessions against static ones", found, fits)],
    )


def _answer(summary: xr.Dataset, gain: Finding, size: float, samples: Samples) -> str:
    evidence = (
        f"Weights that change from session to session gain {gain.value:+.4f} bits a held-out trial "
        f"over static ones (95% interval {gain.low:+.4f} to {gain.high:+.4f}, "
        f"{samples.description})."
    )
    if not gain.low > _LEAST_GAIN:
        return f"These data do not establish that the states' weights change. {evidence}"
    return (
        f"Yes, the weights change. {evidence} A state's log-odds move by about {size:.2f} a "
        f"session, most of all through the weight of {summary['walk'].idxmax().item()}."
    )
