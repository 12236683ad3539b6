"""What a signal is compared with: each state's probability, or the weights that drift.

Both are inferred from the choices. So a signal that merely follows the choices, the rewards or
their recent history goes with them too. What sets a signal of the state apart is that it knows more
than the choices so far: it foretells how the later choices will revise the estimate,

    revision[t] = E[state[t] | the whole session] − E[state[t] | the trials up to t].

Under the model, that is uncorrelated with any function of the trials up to t. Since no model is
exact, the tests also regress out the present trial, its history and the time in the session.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr
from scipy.signal import lfilter

from statewise.choice.covariates.design import Design, require_design
from statewise.choice.model import ChoiceGLMHMM
from statewise.errors import InputError
from statewise.support.arrays import Floats, first_rows
from statewise.validation.verdict import Verdict

Models = ChoiceGLMHMM | Mapping[str, ChoiceGLMHMM]

_MEMORIES = (1, 3, 10, 40)  # trials
_WARM_UPS = (10, 40)  # trials
_TREND_DEGREE = 3
_MOST_STIMULI = 3


@dataclass(frozen=True)
class HiddenSeries:
    """The states' probabilities, if there are several, and then any drifting weights."""

    design: Design
    names: list[str]
    n_states: int  # how many of the series are states
    smoothed: Floats  # (trial, series): from the whole session
    causal: Floats  # (trial, series): from no later trial

    @classmethod
    def of(
        cls, design: Design, models: Models | None, contest: xr.Dataset | None
    ) -> "HiddenSeries":
        """The weights of `contest`'s rival are taken unless there are states that it supports."""
        require_design(design)
        names, paths = _states(design, models) if models is not None else ([], [])
        n_states = len(names)
        # A study whose contest was too large to run stores an empty one.
        if contest and not (names and contest["verdict"].item() == Verdict.SUPPORTED):
            for name, path in _weights(design, contest):
                names, paths = [*names, name], [*paths, path]
        smoothed, causal = np.stack(paths, -1) if paths else np.empty((2, len(design.data.y), 0))
        return cls(design, names, n_states, smoothed, causal)

    @property
    def tested(self) -> list[int]:
        """Of two states, the second's probability says nothing that the first's does not."""
        return [n for n in range(len(self.names)) if (self.n_states, n) != (2, 1)]

    @property
    def notes(self) -> list[str]:
        if not 0 < self.n_states < len(self.names):
            return []
        return ["The verdict does not support the states, so the drifting weights are tested too."]

    @property
    def kinds(self) -> str:
        """What the series are, in a question."""
        present = {"the states": self.n_states, "the drifting weights": self.names[self.n_states :]}
        return " or ".join(words for words, series in present.items() if series)

    def is_state(self, tested: int) -> bool:
        return self.tested[tested] < self.n_states

    def describe(self, series: int) -> str:
        name = self.names[series]
        return f"the probability of {name}" if series < self.n_states else f"the {name.lower()}"

    @cached_property
    def rows(self) -> list[slice]:
        """Of each session."""
        lengths = self.design.data.lengths
        return [slice(a, a + n) for a, n in zip(first_rows(lengths), lengths, strict=True)]

    def revision(self, session: int) -> Floats:
        """(trial, tested series)."""
        rows = self.rows[session]
        return (self.smoothed[rows] - self.causal[rows])[:, self.tested]

    @cached_property
    def _events(self) -> Floats:
        """(trial, regressor): what happened on each trial."""
        design, made = self.design, self.design.made
        n_choices, missed = len(design.recipe.choices), np.isnan(made)
        sides = (made[:, None] == np.arange(1, n_choices)) - ~missed[:, None] / n_choices
        stimuli = design.data.X[:, design.recipe.current_stimulus[:_MOST_STIMULI]]
        stimuli, outcome = stimuli - stimuli.mean(axis=0), np.nan_to_num(design.outcome)[:, None]
        if not outcome.any():  # then agreeing with the stimulus stands for being right
            outcome = sides[:, :1] * np.sign(stimuli[:, :1]).sum(axis=1, keepdims=True)
        return np.column_stack([sides, outcome, sides * outcome, missed, stimuli])

    def present(self, session: int) -> Floats:
        """(trial, regressor): a constant, and the trial's stimulus, choice and outcome."""
        rows, design = self.rows[session], self.design
        stimuli = design.data.X[rows][:, design.recipe.current_stimulus]
        events, strength = self._events[rows], np.abs(stimuli[:, :_MOST_STIMULI])
        return np.column_stack([np.ones(len(events)), events, stimuli, strength])

    def nuisance(self, session: int) -> Floats:
        """(trial, regressor): all that the tests account for, which is fitted to each session."""
        rows, data = self.rows[session], self.design.data
        events = self._events[rows]
        history = [lfilter([0, 1 / n], [1, 1 / n - 1], events, axis=0) for n in _MEMORIES]
        trial = np.arange(len(events))[:, None]
        trend = (2 * trial / len(trial) - 1) ** np.arange(1, _TREND_DEGREE + 1)
        fitted = data.X[rows], data.U[rows], self.causal[rows]
        return np.hstack(
            [self.present(session), *history, trend, np.exp(-trial / _WARM_UPS), *fitted]
        )


def subject_models(subject_fits: xr.Dataset) -> dict[str, ChoiceGLMHMM]:
    names = subject_fits["subject"].values.tolist()
    return {name: ChoiceGLMHMM.from_dataset(subject_fits, subject=name) for name in names}


def _states(design: Design, models: Models) -> tuple[list[str], list[Floats]]:
    """The states' names, and each one's (smoothed or causal, trial) probability."""
    own = models if isinstance(models, Mapping) else dict.fromkeys(design.subjects, models)
    for subject in design.subjects:
        ChoiceGLMHMM.require_fitted(own.get(subject), f"The model of {subject!r}")
    names = own[design.subjects[0]].state_names_
    if len(names) == 1:
        return [], []
    paths = np.empty((len(names), 2, len(design.data.y)))
    for subject in design.subjects:
        model, sessions = own[subject], design.sessions_of(subject)
        if model.n_states != len(names):
            raise InputError("The subjects' models must have the same states: see `fit_subjects`.")
        part, rows = design.subset(sessions), design.data.rows_of(sessions)
        paths[:, 0, rows], paths[:, 1, rows] = (
            model.posterior(part).T,
            model.filtered_states(part).T,
        )
    return list(names), list(paths)


def _weights(design: Design, contest: xr.Dataset) -> Iterator[tuple[str, Floats]]:
    if contest.sizes["trial"] != len(design.data.y):
        raise InputError("The contest was not run on the trials of this design.")
    choices = contest["choice"].values.tolist()
    for variable, name in (("bias", "Drifting bias"), ("stimulus_gain", "Drifting stimulus gain")):
        for choice in choices:
            path = contest[variable].sel(path=["smoothed", "causal"], choice=choice).values
            if np.isfinite(path).all():
                yield name + (f" for {choice}" if len(choices) > 1 else ""), path.astype(float)
