"""Refusing covariates that give away their own trial's choice or outcome.

A target (one choice against the rest, or the reward) is predicted by its rate among the other
trials of the same cell, and the loss is summed in nats. The cells are first made of what is fair
to know: the stimulus, the answer, and the covariate's value on the trial before. A slow signal,
such as pupil size or a block, says little more than that. A leak removes most of the loss left.
"""

from collections.abc import Iterator

import numpy as np

from statewise.choice.covariates.design import Design
from statewise.choice.covariates.recipe import PARTS, DataSeries
from statewise.choice.covariates.scaling import varies
from statewise.choice.inference.arrays import sampling_step
from statewise.errors import InputError
from statewise.support.arrays import Bools, Floats, Ints

_SAMPLE = 20_000  # trials
_RESOLUTIONS = (1, 2, 4, 8, 32)  # bins; few suit a short table
_MOST = 0.6  # of the loss, for a covariate to remove
_MOST_OF_OUTCOME = 0.4  # where the answer is known, so that only the choice can settle the reward
# Water in a go/no-go task settles the go trials alone: nearly all the loss of some of the cells.
_NEARLY_ALL, _SOME = 0.85, 1 / 3
_EVIDENCE = 15.0  # nats, so that a handful of trials is never refused by chance
_OUTCOME, _RIGHT = "the outcome", "the choice that the outcome shows to be right"


def refuse_leaks(design: Design) -> None:
    for name, (share, target) in _shares_given_away(design).items():
        settled = target == _OUTCOME and not np.isnan(design.answer).all()
        if share > (_MOST_OF_OUTCOME if settled else _MOST):
            hint = "name `table.answer`, or " if np.isnan(design.answer).all() else ""
            raise InputError(
                f"{name} all but gives away {target} on its own trial, beyond what the stimulus "
                "tells, so it seems to be set after the choice. Give it `lag: 1`. If it is truly "
                f"known beforehand, {hint}declare the covariate with `known_before: true`."
            )


def _shares_given_away(design: Design) -> dict[str, tuple[float, str]]:
    """For each suspect: the largest share of a target's loss that it removes, and that target."""
    data, recipe = design.data, design.recipe
    rows = np.flatnonzero(data.responded[1:]) + 1
    rows = rows[:: sampling_step(len(rows), _SAMPLE)]
    suspects = dict(_suspects(design, rows))
    if not len(rows):
        return {}
    answer = np.nan_to_num(design.answer[rows], nan=-1).astype(np.int64) + 1
    stimulus = _combined(data.X[rows][:, recipe.current_stimulus])
    y, rewarded = data.y[rows], design.outcome[rows] > 0
    chosen = [1] if len(recipe.choices) == 2 else range(len(recipe.choices))
    targets = {f"the choice {recipe.choices[c]!r}": y == c for c in chosen}
    found = _false_stimulus(design, stimulus, y, answer)
    if not suspects:
        return found
    targets[_OUTCOME] = rewarded
    targets["any repeat of the previous choice"] = y == data.y[rows - 1]
    if len(recipe.responses) == 2 and rewarded.any() and not answer.any():
        targets[_RIGHT] = y == rewarded
    fair = [answer, *(_crossed(answer, bins) for bins in _binnings(stimulus))]
    cells = {
        what: min(fair, key=lambda cells: _least_loss(target, [cells], [answer]).sum())
        for what, target in targets.items()
        if target.any() and not target.all()
    }
    for name, (now, before) in suspects.items():
        bins = _binnings(now), [answer, *_binnings(before)]
        told = {what: _told(targets[what], [answer, cells[what]], *bins) for what in cells}
        # A second stimulus tells the right choice at least as well as the one that was made.
        as_stimulus = told.pop(_RIGHT, (0.0, 0.0))[0]
        shares = [
            (share, what)
            for what, (nats, share) in told.items()
            if what == _OUTCOME or nats > as_stimulus
        ]
        found[name] = max(shares, default=(0.0, ""))
    return found


def _false_stimulus(
    design: Design, stimulus: Floats, y: Floats, answer: Ints
) -> dict[str, tuple[float, str]]:
    """The first input is trusted as the stimulus, unless it tells the choice and not the answer."""
    columns, compiled = design.recipe.current_stimulus, design.recipe.compiled
    if not columns or not answer.all() or compiled.columns["X"][columns[0]].covariate.known_before:
        return {}
    nothing, bins = [np.zeros_like(answer)], _binnings(stimulus)
    last = min(y.max(), len(design.recipe.responses) - 1)
    of_choice = _told(y == last, nothing, bins, nothing)[1]
    if of_choice < _NEARLY_ALL or _told(answer == last + 1, nothing, bins, nothing)[1] > _MOST:
        return {}
    return {f"Covariate {design.recipe.names('X')[columns[0]]!r}": (of_choice, "the choice")}


def _told(
    target: Bools, cells: list[Ints], now: list[Ints], before: list[Ints]
) -> tuple[float, float]:
    """The loss that a covariate removes, in nats and as a share. The finest `cells` are last."""
    left = _least_loss(target, cells, before)
    removed = left - _least_loss(target, cells, now)
    if (nats := float(removed.sum())) < _EVIDENCE:
        return 0.0, 0.0
    left_in, removed_in = (np.bincount(cells[-1], loss) for loss in (left, removed))
    settled = left_in[removed_in > _NEARLY_ALL * left_in].sum() > _SOME * left.sum()
    return nats, 1.0 if settled else nats / left.sum()


def _suspects(design: Design, rows: Ints) -> Iterator[tuple[str, Floats]]:
    """What is read from the current trial, the stimulus apart: (2, row), there and a trial before.

    Both are tried, as a filter dilutes a column's leak, and a difference can make one.
    """
    compiled, both = design.recipe.compiled, np.array([rows, rows - 1])
    stimulus = [compiled.columns["X"][n] for n in design.recipe.current_stimulus]
    known = compiled.known_before.union(*(column.term.current for column in stimulus))
    columns: dict[str, dict[DataSeries, Floats]] = {}
    covariates: dict[str, dict[str, Floats]] = {}
    for part in PARTS:
        for n, (name, covariate, term) in enumerate(compiled.columns[part]):
            sources = [s for s in design.sources if s in term.current - known and s.column]
            for source in sources:
                own = columns.setdefault(f"Column {source.column!r}", {})
                own[source] = design.sources[source][both]
            if sources and covariate.operands:
                terms = covariates.setdefault(f"Covariate {name.removesuffix(term.suffix)!r}", {})
                terms[name] = getattr(design.data, part)[both, n]
    for name, series in (columns | covariates).items():
        values = _combined(np.stack(list(series.values()), axis=-1))
        if values.size and varies(values):
            yield name, values


def _combined(columns: Floats) -> Floats:
    """The last axis as one number, which for a category's 0/1 columns is its level."""
    return columns @ np.arange(1.0, columns.shape[-1] + 1)


def _binnings(values: Floats) -> list[Ints]:
    """Bins of equal counts at each resolution. A value that many trials share gets its own."""
    ordered = np.sort(values)
    binnings = []
    for n_bins in _RESOLUTIONS:
        edges = np.unique(ordered[np.arange(n_bins + 1) * (len(values) - 1) // n_bins])
        binnings.append(np.searchsorted(edges, values) + np.searchsorted(edges, values, "right"))
    return binnings


def _crossed(a: Ints, b: Ints) -> Ints:
    return a * (int(b.max()) + 1) + b


def _rates(target: Bools, cells: Ints, prior: Floats | float) -> Floats:
    """(trial,): the rate among the other trials of its cell, and one more at the `prior` rate."""
    return (np.bincount(cells, target)[cells] - target + prior) / np.bincount(cells)[cells]


def _least_loss(target: Bools, coarse: list[Ints], fine: list[Ints]) -> Floats:
    """(trial,): nats lost under the best crossing of one of `coarse` with one of `fine`."""
    losses = []
    for cells in coarse:
        prior = _rates(target, cells, 0.5)
        for bins in fine:
            rates = _rates(target, _crossed(cells, bins), prior)
            losses.append(-np.log(np.where(target, rates, 1 - rates)))
    return min(losses, key=np.sum)
