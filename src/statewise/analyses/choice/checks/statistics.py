"""Statistics of behaviour that no fit aims at, computed alike for real and simulated sessions."""

import numpy as np

from statewise.analyses.choice.runs import runs
from statewise.analyses.choice.stimulus import stimulus_column
from statewise.choice.covariates.design import Design
from statewise.support.arrays import Array, Bools, Floats, Ints, first_rows
from statewise.validation.intervals import ratio

RUN_LENGTHS = np.arange(1, 101)
LAGS = np.arange(-5, 21)  # trials since a block switch
HISTORIES = ["− −", "+ −", "− +", "+ +"]  # the last two outcomes, the later one second
_MAX_LEVELS = 13  # a stimulus with more values than this is binned
_RARE = 0.005  # a level with a smaller share of the trials joins the nearest one


def means_by(labels: Ints, values: Array, n_labels: int) -> Floats:
    """(label,): the mean of the `values` with each label, or NaN if there are none."""
    return ratio(np.bincount(labels, values, n_labels), np.bincount(labels, minlength=n_labels))


def run_survival(values: Array, session: Ints, counted: Bools | None = None) -> Floats:
    """The share of runs of equal `values`, within a session, that reach each of `RUN_LENGTHS`.

    `counted` (trial,) keeps only the runs that it marks.
    """
    first, lengths = runs(values, np.bincount(session))
    lengths = np.sort(lengths if counted is None else lengths[counted[first]])
    return (len(lengths) - np.searchsorted(lengths, RUN_LENGTHS)) / max(len(lengths), 1)


def staying(design: Design) -> Floats:
    """(history,): how often a free choice repeats the one before, after each of `HISTORIES`."""
    lengths = design.data.lengths
    rows = np.flatnonzero(~np.isnan(design.responses + design.outcome))
    made, won = design.made[rows], design.outcome[rows] > 0
    session = np.arange(len(lengths)).repeat(lengths)[rows]
    counted = (session[2:] == session[:-2]) & design.data.responded[rows[2:]]
    history, stays = won[:-2] + 2 * won[1:-1], made[2:] == made[1:-1]
    return means_by(history[counted], stays[counted], len(HISTORIES))


class Statistics:
    """The statistics that `design` allows. `measure` takes any design of the same trials.

    Attributes:
        stimulus_name: Empty if the stimulus does not vary.
        stimulus: (level,) its levels, or the means of its bins, before scaling.
        weak_only: Whether adaptation is measured on the weaker half of the stimuli, since strong
            ones decide the choice whatever the block.
    """

    def __init__(self, design: Design, block: Floats | None) -> None:
        data = design.data
        self.n_choices, self.rows = len(design.recipe.choices), np.flatnonzero(data.responded)
        session = np.repeat(np.arange(len(data.lengths)), data.lengths)
        self.session, self.answer = session[self.rows], design.answer[self.rows]
        self.scored = ~np.isnan(self.answer)

        self.column = stimulus_column(design.recipe)
        varies = np.ptp(data.X[:, self.column]) > 0
        self.stimulus_name = design.recipe.names("X")[self.column] if varies else ""
        self.centre, self.scale = design.recipe.scaling["X"][self.column]
        stimulus = self._stimulus(design)
        levels, counts = np.unique(stimulus.round(12), return_counts=True)
        common = counts >= _RARE * len(stimulus)
        levels = levels[common]
        if len(levels) > _MAX_LEVELS or counts[common].sum() < 0.9 * len(stimulus):
            quantiles = (np.arange(9) + 0.5) / 9
            levels = np.unique(np.quantile(stimulus, quantiles, method="nearest"))
        self.edges = (levels[1:] + levels[:-1]) / 2
        self.stimulus = means_by(np.searchsorted(self.edges, stimulus), stimulus, len(levels))

        signed = len(design.recipe.responses) == 2 and stimulus.min() < 0 < stimulus.max()
        self.weak_only = signed and bool(design.recipe.current_stimulus)
        self.weak = np.median(np.abs(stimulus)) * (1 + 1e-9) if self.weak_only else np.inf
        places = np.full(len(data.y), -1)
        places[self.rows] = np.arange(len(self.rows))
        near, lags, favoured = _around_switches(block, data.lengths)
        kept = places[near] >= 0
        self.near, self.lags, self.favoured = places[near[kept]], lags[kept], favoured[kept]

    def _stimulus(self, design: Design) -> Floats:
        return np.asarray(design.data.X[self.rows, self.column] * self.scale + self.centre)

    def measure(self, design: Design) -> dict[str, Floats]:
        """`psychometric` (choice, level), `repeats` and `errors` (run,), `adaptation` (lag,).

        A task with no stimulus also has `staying` (history,).
        """
        y, stimulus = design.data.y[self.rows], self._stimulus(design)
        measured = {"repeats": run_survival(y, self.session)}
        if self.stimulus_name:
            level, n_levels = np.searchsorted(self.edges, stimulus), len(self.stimulus)
            shares = [means_by(level, y == c, n_levels) for c in range(self.n_choices)]
            measured["psychometric"] = np.array(shares)
        if design.is_bandit:
            measured["staying"] = staying(design)
        if self.scored.any():
            scored = self.scored & (y < len(design.recipe.responses))  # a miss is no error
            wrong = (y != self.answer)[scored]
            measured["errors"] = run_survival(wrong, self.session[scored], wrong)
        if len(self.near):
            weak, follows = np.abs(stimulus[self.near]) <= self.weak, y[self.near] == self.favoured
            measured["adaptation"] = means_by(self.lags[weak], follows[weak], len(LAGS))
        return measured


def _around_switches(block: Floats | None, lengths: Ints) -> tuple[Ints, Ints, Floats]:
    """The trials near each switch between biased blocks, as far as they lie in those two blocks.

    Returns their rows, their places in `LAGS`, and the choice that the new block favours.
    """
    side = np.full(lengths.sum(), -1.0) if block is None else np.nan_to_num(block, nan=-1.0)
    opens = np.zeros(len(side), bool)
    opens[first_rows(lengths)] = True
    changes = side != np.roll(side, 1)
    switches = np.flatnonzero(changes & ~opens & (side >= 0) & (np.roll(side, 1) >= 0))
    number, rows = np.cumsum(changes | opens), switches[:, None] + LAGS
    inside = number.take(rows, mode="clip") == number[switches, None] - (LAGS < 0)
    switch, lag = np.nonzero(inside & (rows >= 0) & (rows < len(side)))
    return rows[switch, lag], lag, side[switches[switch]]
