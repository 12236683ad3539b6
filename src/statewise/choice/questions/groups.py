"""Do groups of subjects differ, in their weights or in the time they spend in each state?"""

from itertools import combinations

import numpy as np
import xarray as xr
from scipy.special import stdtr, stdtrit

from statewise.arrays import Array, Floats
from statewise.choice.design import Design
from statewise.choice.likelihood import inference
from statewise.choice.questions.common import answer, folds_of, pooled_model
from statewise.findings import Finding
from statewise.p_values import holm

LEVEL = 0.05


def welch(values: Floats, groups: Array) -> xr.Dataset:
    """Compare every two groups on each column of `values` (subject, measure).

    Returns:
        Each group's `mean` with the `margin` of its 95% interval; and for each pair the
        `difference` (second less first), `difference_margin`, `p` and `p_corrected` over all pairs
        and measures. A group of one subject has no interval and no test.
    """
    names, sizes = np.unique(groups, return_counts=True)
    freedom = np.where(sizes > 1, sizes - 1, np.nan)[:, None]
    mean = np.array([values[groups == name].mean(axis=0) for name in names])
    scatter = np.array([values[groups == name].var(axis=0) for name in names])
    variance = scatter / freedom  # of the mean
    a, b = np.array(list(combinations(range(len(names)), 2))).T
    difference, total = mean[b] - mean[a], variance[a] + variance[b]
    total[total < 1e-24] = np.nan  # no subject differs from its group: there is nothing to test
    shares = variance**2 / freedom
    pair_freedom = total**2 / (shares[a] + shares[b])
    p = 2 * stdtr(pair_freedom, -np.abs(difference) / np.sqrt(total))
    by_group, by_pair, quantile = ("group", "measure"), ("pair", "measure"), 1 - LEVEL / 2
    return xr.Dataset(
        {
            "n_subjects": ("group", sizes),
            "mean": (by_group, mean),
            "margin": (by_group, stdtrit(freedom, quantile) * np.sqrt(variance)),
            "difference": (by_pair, difference),
            "difference_margin": (by_pair, stdtrit(pair_freedom, quantile) * np.sqrt(total)),
            "p": (by_pair, p),
            "p_corrected": (by_pair, holm(p)),
        },
        {"group": names, "first": ("pair", names[a]), "second": ("pair", names[b])},
    )


def compare_groups(design: Design, pooled_fits: xr.Dataset, subject_fits: xr.Dataset) -> xr.Dataset:
    """`welch`'s comparison of the groups, with the subjects as the samples.

    A subject's own fit leans on its group's mean, which would make any two groups look different.
    So weights are the `unshrunk_*` ones, and occupancy is under the one pooled model, which knows
    nothing of groups. Each `measure` is a `quantity` in one state, and `value` is each subject's.
    """
    model, design, _ = pooled_model(pooled_fits, design)
    folds_of(subject_fits, design)
    everyone = {name: design.group[design.sessions_of(name)[0]] for name in design.subjects}
    groups = {name: group for name, group in everyone.items() if group}
    notes = []
    if n_without := len(everyone) - len(groups):
        notes.append(f"Subjects without a group are left out: {n_without} of {len(everyone)}.")
    if len(set(groups.values())) < 2:
        notes.append("There are fewer than two groups, so nothing is compared.")
        return answer(xr.Dataset(), design.simulated, notes=notes)

    fits, quantities = subject_fits.sel(subject=list(groups)), []  # each (subject, state)
    if model.n_states > 1:
        own = (design.data.subset(design.sessions_of(name)) for name in groups)
        shares = [inference(model.parameters_, data).occupancy() for data in own]
        quantities.append(("Occupancy", np.array(shares)))
    else:
        notes.append("The model has one state, so only its weights are compared.")
    for c, d in np.ndindex(model.parameters_.weights.shape[1:]):
        choice = f" on {model.choices_[c + 1]}" * (len(model.choices_) > 2)
        weights = fits["unshrunk_weights"].values[..., c, d]
        quantities.append((f"Weight{choice}: {model.covariates_[d]}", weights))
    for m, name in enumerate(model.inputs_ if model.n_states > 1 else []):
        weights = fits["unshrunk_transition_weights"].values[..., m]
        quantities.append((f"Transition weight: {name}", weights))

    values, members = np.hstack([v for _, v in quantities]), np.array(list(groups.values()))
    summary = welch(values, members).assign(value=(("subject", "measure"), values))
    summary = summary.assign_coords(
        subject=list(groups),
        subject_group=("subject", members),
        quantity=("measure", np.repeat([name for name, _ in quantities], model.n_states)),
        state_name=("measure", np.tile(model.state_names_, len(quantities))),
    )
    if alone := summary["group"].values[summary["n_subjects"] == 1].tolist():
        notes.append(f"A group of one subject has no interval and no test: {', '.join(alone)}.")
    n_tests = int(summary["p"].count())
    finding = Finding(
        "n_group_differences",
        f"Of {n_tests} comparisons between groups, those with p < {LEVEL} after Holm's correction",
        int((summary["p_corrected"] < LEVEL).sum()),
    )
    return answer(summary, design.simulated, [finding] * bool(n_tests), notes)
