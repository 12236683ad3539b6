"""Are the states needed? The GLM, the lapse model and the GLM-HMM, side by side."""

from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr

from statewise.analyses.choice.checks.lapse import Lapses, fit_lapses, lapse_design, lapse_stage
from statewise.analyses.choice.checks.statistics import (
    HISTORIES,
    LAGS,
    RUN_LENGTHS,
    Statistics,
    means_by,
)
from statewise.analyses.choice.stored_fits import pooled_model, replay_note
from statewise.analyses.parts import as_summary
from statewise.choice.cohort.folds import Folds, count_predicted
from statewise.choice.cohort.scores import bits, bits_interval, gain_finding, gain_test
from statewise.choice.covariates.design import Design
from statewise.choice.inference.likelihood import inference, predict_choices
from statewise.choice.inference.parameters import Parameters
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.simulation import simulate
from statewise.errors import InputError
from statewise.support.arrays import Floats
from statewise.support.parallel import seeded, thread_map
from statewise.support.tally import tally
from statewise.validation.convergence import with_stages
from statewise.validation.findings import Finding
from statewise.validation.folds import ALL
from statewise.validation.intervals import Samples, mean_interval

_N_SIMULATIONS = 20
_CALIBRATION_BINS = 10
_DIMS = {
    "psychometric": ("choice", "stimulus"),
    "repeats": ("run_length",),
    "errors": ("run_length",),
    "adaptation": ("lag",),
    "staying": ("history",),
}
_LACKING = {
    "psychometric": "The stimulus does not vary, so there is no psychometric curve.",
    "errors": "The rewarded choice is not known, so runs of errors cannot be simulated.",
    "adaptation": "The data have no switch between biased blocks, so adaptation is left out.",
}

# A model's design, and its parameters for each fold.
_Candidate = tuple[Design, Mapping[str, Parameters]]


def summarise(
    design: Design,
    pooled: xr.Dataset,
    pooled_grid: Sequence[xr.Dataset],
    block: Floats | None,
    n_jobs: int,
) -> xr.Dataset:
    return check_states(design, pooled, pooled_grid, block=block, n_jobs=n_jobs)


def check_states(
    design: Design,
    fits: xr.Dataset,
    others: Sequence[xr.Dataset] = (),
    *,
    block: Floats | None = None,
    n_jobs: int = 1,
) -> xr.Dataset:
    """Compare a pooled GLM-HMM with the GLM and the lapse model.

    Args:
        design: The design that was fitted.
        fits: `fit_pooled`'s result for the model to check.
        others: The same for other numbers of states, on the same folds. One must be the GLM.
        block: `Trials.block`, for the adaptation after a switch.
        n_jobs: The number of threads.

    Returns:
        For each `model`: its held-out `bits` and its `gain_over_lapse` (model, end). For each
        `candidate` of the three: the `calibration_*` of its held-out predictions, and the mean and
        SD of each of the `Statistics` over closed-loop simulations, as `simulated_*` and
        `spread_*`, beside the `observed_*`.

    Example:
        >>> import statewise as sw
        >>> from statewise.choice.example_mice import example_design
        >>> design = example_design()
        >>> folds = sw.Folds(design, 2)
        >>> glm, fits = (sw.fit_pooled(sw.ChoiceGLMHMM(k), design, folds) for k in (1, 2))
        >>> sw.check_states(design, fits, [glm])["bits"].coords["model"].values.tolist()
        ['GLM', 'Lapse', '2 states']
    """
    by_count = dict(sorted({one.sizes["state"]: one for one in (*others, fits)}.items()))
    if 1 not in by_count:
        raise InputError("The checks need the one-state fits among `others`.")
    if not all(one["session_fold"].equals(fits["session_fold"]) for one in by_count.values()):
        raise InputError("The fits to compare must be cross-validated on the same folds.")
    model, design, folds = pooled_model(fits, design)
    lapsing, (heldout, predicted) = lapse_design(design), np.empty((2, len(folds.of_session)))

    def fit_fold(fold: str) -> Lapses:
        glm = ChoiceGLMHMM.from_dataset(by_count[1], fold=fold)
        return fit_lapses(folds.training(lapsing, fold), glm)

    lapses = dict(zip(folds.labels, thread_map(fit_fold, folds.labels, n_jobs), strict=True))
    for fold in folds.labels[1:]:
        test, at = folds.held_out(lapsing, fold), lapses[fold].parameters
        heldout[folds.test(fold)] = test.data.session_sums(inference(at, test.data).log_evidence())
        predicted[folds.test(fold)] = count_predicted(predict_choices(at, test.data), test)

    def stored(K: int) -> _Candidate:
        fitted = by_count[K]
        found = {f: ChoiceGLMHMM.from_dataset(fitted, fold=f).parameters_ for f in folds.labels}
        return pooled_model(fitted, design)[1], found

    candidates = {
        _name(1): stored(1),
        "Lapse": (lapsing, {fold: one.parameters for fold, one in lapses.items()}),
        _name(model.n_states): stored(model.n_states),
    }
    lapse, glm = fits["heldout"].copy(data=heldout), by_count[1]["heldout"]
    scores = {_name(1): glm, "Lapse": lapse} | {_name(K): f["heldout"] for K, f in by_count.items()}
    gains = [bits_interval(score - lapse, fits) for score in scores.values()]
    summary = xr.Dataset(
        {
            "heldout": (("model", "session"), np.array(list(scores.values())), {"units": "nats"}),
            "lapse_n_predicted": ("session", predicted),
            "gain_over_lapse": (("model", "end"), gains),
        },
        {"model": list(scores), "end": ["value", "low", "high"], "candidate": list(candidates)},
    )
    summary["bits"] = bits(summary["heldout"] - fits["coin"], fits)
    summary.update(xr.concat([_calibration(c, folds) for c in candidates.values()], "candidate"))
    predictive = _predictive(design, list(candidates.values()), block, model.seed, n_jobs)

    meaning = "The pooled model's held-out gain over the classic lapse model"
    findings = [
        gain_finding("gain_over_lapse", meaning, fits["heldout"] - lapse, fits),
        gain_finding("lapse_gain_over_glm", "The lapse model's over one state", lapse - glm, fits),
        Finding("lapse_rate", "The lapse model's share of lapses", lapses[ALL].rate),
        Finding(
            "calibration_error",
            "The mean gap between the pooled model's held-out probabilities and the choices' "
            f"frequencies, in {_CALIBRATION_BINS} bins",
            float(summary["calibration_error"].sel(candidate=_name(model.n_states))),
        ),
    ]
    notes = [text for name, text in _LACKING.items() if f"observed_{name}" not in predictive]
    notes += _reward_notes(design)
    warnings = []
    if failed := [fold for fold, one in lapses.items() if one.best.stop != "converged"]:
        warnings.append(f"The lapse model did not converge (fold {', '.join(failed)}).")
    summary = summary.merge(predictive).assign_attrs(predictive.attrs)
    summary = with_stages(summary, [lapse_stage(list(lapses.values()))])
    families = "The reported model against the lapse model", "The lapse model against one state"
    tests = [gain_test(family, findings[n], fits) for n, family in enumerate(families)]
    notes = [replay_note(design), *notes]
    return as_summary(summary, design.simulated, findings, notes, warnings, tests=tests)


def _reward_notes(design: Design) -> list[str]:
    if design.reward_probabilities is not None:
        waits = "wait until they are collected (baiting)" if design.baited else "are not baited"
        return [f"Simulated rewards follow the table's reward probabilities, and {waits}."]
    if design.is_bandit and np.isnan(design.answer).all():
        return [
            "The study names no `table.reward_probabilities`, so a simulated choice is rewarded "
            "as often as that choice was on the real trials nearby."
        ]
    return []


def _name(n_states: int) -> str:
    return "GLM" if n_states == 1 else f"{n_states} states"


def _calibration(candidate: _Candidate, folds: Folds) -> xr.Dataset:
    """Held-out probabilities against frequencies: of the second of two choices, or else of all."""
    design, parameters = candidate
    n_choices = len(design.recipe.choices)
    shown = np.array([1]) if n_choices == 2 else np.arange(n_choices)
    samples = Samples.from_subjects(folds.cut(design).subject)
    probabilities, events, sources = [], [], []
    for fold in folds.labels[1:]:
        test = folds.held_out(design, fold).data
        probabilities.append(predict_choices(parameters[fold], test)[test.responded][:, shown])
        events.append(test.y[test.responded, None] == shown)
        sample = samples.of_session[folds.test(fold)].repeat(test.lengths)
        sources.append(sample[test.responded].repeat(len(shown)))
    predicted, happened = (np.concatenate(parts).ravel() for parts in (probabilities, events))
    bins = np.minimum(predicted * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(np.int64)
    counts = np.bincount(bins, minlength=_CALIBRATION_BINS)
    expected, observed = (means_by(bins, v, _CALIBRATION_BINS) for v in (predicted, happened))
    cells, shape = (np.concatenate(sources), bins), (samples.count, _CALIBRATION_BINS)
    gaps = mean_interval(tally(cells, shape, happened - predicted), tally(cells, shape))
    return xr.Dataset(
        {
            "calibration_gap": (("end", "bin"), gaps),
            "calibration_predicted": ("bin", expected),
            "calibration_observed": ("bin", observed),
            "calibration_count": ("bin", counts),
            "calibration_error": np.nansum(counts * np.abs(observed - expected)) / counts.sum(),
        }
    )


def _predictive(
    design: Design, candidates: Sequence[_Candidate], block: Floats | None, seed: int, n_jobs: int
) -> xr.Dataset:
    statistics = Statistics(design, block)

    def replicate(key: tuple[int, int]) -> dict[str, Floats]:
        given, parameters = candidates[key[0]]
        simulated = simulate(parameters[ALL], given, seeded(seed, "checks", *key)).design
        assert simulated is not None
        return statistics.measure(simulated)

    shape = len(candidates), _N_SIMULATIONS
    replicates = thread_map(replicate, np.ndindex(shape), n_jobs)
    summary = xr.Dataset(
        coords={
            "choice": design.recipe.choices,
            "stimulus": statistics.stimulus,
            "run_length": RUN_LENGTHS,
            "lag": LAGS,
            "history": HISTORIES,
        },
        attrs={
            "stimulus_name": statistics.stimulus_name,
            "weak_only": int(statistics.weak_only),
            "n_simulations": _N_SIMULATIONS,
        },
    )
    for name, observed in statistics.measure(design).items():
        values = np.reshape([one[name] for one in replicates], shape + observed.shape)
        summary[f"observed_{name}"] = _DIMS[name], observed
        summary[f"simulated_{name}"] = ("candidate", *_DIMS[name]), values.mean(axis=1)
        summary[f"spread_{name}"] = ("candidate", *_DIMS[name]), values.std(axis=1, ddof=1)
    return summary
