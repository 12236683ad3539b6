"""Synthetic recovery: would the study's procedure find its own fits, if they were the truth?"""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from statewise.analyses.choice.recovery.synthetic_fits import TRUTHS
from statewise.analyses.parts import as_summary
from statewise.choice.cohort.scores import gain_finding, heldout_bits
from statewise.validation.convergence import stages_in, with_stages
from statewise.validation.findings import Finding, notes_in


def summarise(synthetic: Sequence[xr.Dataset]) -> xr.Dataset:
    return summarise_recovery(*synthetic)


def summarise_recovery(*synthetic_fits: xr.Dataset) -> xr.Dataset:
    """The findings of `fit_synthetic`'s results, for either kind of transitions or for both.

    Parameters and states are compared on the input-driven set, if there is one. The `deviation`
    of a subject's weights is from the pooled fit to the same data, times the covariate's spread:
    raw weights would correlate highly even if the subjects were never fitted.

    Returns:
        What `fit_synthetic` compared, with `weights_deviation` (source, subject, state, choice,
        covariate) and, if there are transition inputs, their held-out `gain` (level, truth, end).

    Example:
        >>> import statewise as sw
        >>> from statewise.choice.example_mice import example_design
        >>> design = example_design()
        >>> model, folds = sw.ChoiceGLMHMM(1), sw.Folds(design, 2)
        >>> pooled = sw.fit_pooled(model, design, folds)
        >>> own = sw.cross_validate_subjects(model, design, folds, pooled, partial_pooling=False)
        >>> summary = sw.summarise_recovery(sw.fit_synthetic(design, pooled, own))
        >>> summary["finding_name"].values.tolist()
        ['recovery_choice_weights']
    """
    sets = {one.attrs["truth"]: one for one in synthetic_fits}
    main = sets.get("driven", synthetic_fits[0])
    compared = main.drop_dims(["session", "finding"], errors="ignore").drop_attrs()
    summary = with_stages(compared, [stage for one in sets.values() for stage in stages_in(one)])
    notes = list(dict.fromkeys(n for one in sets.values() for n in notes_in(one)))
    findings = []

    if "driven" in main["model"]:
        scores = xr.concat([one["heldout"] for one in sets.values()], "truth")
        scores = scores.assign_coords(truth=list(sets))
        gains = scores.sel(model="driven", drop=True) - scores.sel(model="fixed", drop=True)
        # Subjects differ, so a pooled model is wrong for both sets, and inputs can help it in
        # either. Only the subjects' own fits have nothing to gain from the fixed set.
        levels = {"subject": ("", "subjects' own fits"), "pooled": ("pooled_", "pooled fits")}
        findings += [
            gain_finding(
                f"synthetic_{prefix}gain_{truth}",
                f"On data simulated with {TRUTHS[truth]} transitions, the held-out gain of "
                f"input-driven over fixed transitions in the {fits}",
                gains.sel(truth=truth, level=level),
                sets[truth],
            )
            for level, (prefix, fits) in levels.items()
            for truth in sets
        ]
        intervals = np.reshape([finding[2:] for finding in findings], (2, len(sets), 3))
        summary["gain"] = xr.DataArray(
            intervals, {"level": list(levels), "truth": list(sets), "end": ["value", "low", "high"]}
        )
        by_subject = [heldout_bits(one, "session_subject") for one in sets.values()]
        stacked = xr.concat(by_subject, "truth").assign_coords(truth=list(sets))
        summary["bits"] = stacked.rename(session_subject="subject")
    else:
        notes.append("The model has no input-driven transitions, so no gain is measured.")

    for part, name in (("choice", "weights"), ("transition", "transition_weights")):
        if main[name].size and main.sizes["subject"] > 1:
            deviation = (main[name] - main[f"pooled_{name}"]) * main[f"{name}_scale"]
            summary[f"{name}_deviation"] = deviation
            true, fitted = deviation.values.reshape(2, -1)
            varied = true.std() > 0 and fitted.std() > 0
            r = float(np.corrcoef(true, fitted)[0, 1]) if varied else np.nan
            meaning = (
                f"The correlation of true and recovered deviations of the subjects' {part} "
                "weights from the pooled fit, each scaled by its covariate's spread"
            )
            findings.append(Finding(f"recovery_{part}_weights", meaning, r))
    if main.sizes["subject"] == 1:
        notes.append("One subject has no deviation from the pooled fit, so none is compared.")

    if main.sizes["state"] > 1:
        for source, suffix in (("fitted", ""), ("true", "_ceiling")):
            counts = main["confusion"].sel(source=source).values
            meaning = f"The share of simulated trials whose state the {source} parameters find"
            accuracy = float(np.trace(counts) / counts.sum())
            findings.append(Finding(f"recovery_state_accuracy{suffix}", meaning, accuracy))
    else:
        notes.append("The model has one state, so there are no states to recover.")
    return as_summary(summary, True, findings, notes).assign_attrs(synthetic=1)
