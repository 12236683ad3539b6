"""Every contestant, fitted to one fold's training sessions and scored on the others."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from statewise.choice.contest.climbing import climb, climb_cohort, climb_subjects
from statewise.choice.contest.rival import Rival
from statewise.choice.contest.suspects import BIAS, DRIFT, SHAPE, SLOW_DRIFT, STUDY, Regressors
from statewise.choice.contest.switching import Switching, without_inputs
from statewise.choice.contest.terms import Terms, make_terms
from statewise.choice.covariates.design import Design
from statewise.choice.drift.inference import Sessions
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.likelihood import Likelihood
from statewise.support.arrays import Array, Floats, Ints

_SAMPLE = 100_000  # trials, for the cohort's fits. Each subject's fit sees all of its own
_RUN = 4  # sessions that are sampled together, so that the drift between them shows
_MOST_MIXED = 3  # GLMs in the mixture: say the task, a guess and a habit
_NONE = np.empty(0, np.int64)


class Scores(NamedTuple):
    """Log-likelihoods in nats, whose last axis is the fold's held-out sessions."""

    drifting: Floats  # (the cohort's fit or the subject's, session)
    mixture: Floats  # the same
    switching: Floats  # (n_states, fixed or driven, the cohort's fit or the subject's, session)
    glms: dict[str, Floats]  # with the study's covariates, and each thing that they may lack


def _size(data: ChoiceData) -> float:
    return float(data.responded.sum())


def _sample(lengths: Ints) -> Ints:
    """Positions of sessions, spread evenly, that hold at most about `_SAMPLE` trials."""
    sessions = np.arange(len(lengths))
    return np.flatnonzero(sessions // _RUN % (1 + lengths.sum() // _SAMPLE) == 0)


def _by_subject(subject: Array, sessions: Ints) -> dict[str, Ints]:
    names = subject[sessions]
    return {name: sessions[names == name] for name in dict.fromkeys(names.tolist())}


def _only(data: ChoiceData, columns: Ints) -> ChoiceData:
    return without_inputs(replace(data, X=data.X.take(columns, axis=1)))


def _fit_glm(data: ChoiceData, n_choices: int, group: Array) -> tuple[Switching, Floats]:
    glm = Switching(data, 1, n_choices, group, _NONE)
    return glm, climb(glm.likelihood(Likelihood(data)), glm.space, glm.space.prior.mean).flat


class Fold:
    """The terms, learned from the sessions `train` of `design` alone."""

    def __init__(self, design: Design, regressors: Regressors, train: Ints) -> None:
        self.regressors, self.n_choices = regressors, len(design.recipe.choices)
        data = design.data
        plain = ChoiceData(regressors.X, data.y, data.U[:, :0], data.lengths, data.Z[:, :0])
        self.sampled = train[_sample(data.lengths[train])]
        glm, flat = _fit_glm(plain.subset(self.sampled), self.n_choices, regressors.group)
        weights = glm.shared_weights(flat)
        self.terms = make_terms(regressors, plain, weights, data.rows_of(self.sampled))
        self.everything = Sessions(self.terms.data, design.subject)
        self.sample = self._sessions(self.sampled)
        self.training = _by_subject(design.subject, train)
        responses = data.session_sums(data.responded)
        self.sizes = np.array([responses[own].sum() for own in self.training.values()])

    def _sessions(self, positions: Ints) -> Sessions:
        return Sessions(self.terms.data.subset(positions), self.everything.subject[positions])

    def _plain_drift(self) -> tuple[Rival, Floats, Sessions]:
        """A fit of the study's covariates, with a bias and a gain that drift; and its trials.

        Beside the suspects a drift would show less than its size, since a bias that lasts for a
        while looks like a habit.
        """
        terms, n_curves = self.terms, len(self.terms.curves)
        own = np.isin(self.regressors.group, (STUDY, BIAS)) & ~self.regressors.stimulus
        own[self.regressors.bias] = False
        columns = np.r_[self.regressors.bias, terms.curves, np.flatnonzero(own)]
        sample, everything = (
            one._replace(data=_only(one.data, columns)) for one in (self.sample, self.everything)
        )
        group, changing = terms.group[columns], np.arange(1 + n_curves)
        glm, flat = _fit_glm(sample.data, self.n_choices, group)
        few = Terms(everything.data, group, changing, changing[1:], glm.shared_weights(flat))
        model = Rival(few, sample)
        return model, climb(model.likelihood(sample), model.space, model.start).flat, everything

    def paths(self) -> tuple[Floats, Floats]:
        """The bias and the stimulus gain, each (causal or smoothed, trial, choice − 1)."""
        model, flat, trials = self._plain_drift()
        weights = model.paths(trials, flat)
        if not len(self.terms.curves):
            return weights[..., 0], np.full_like(weights[..., 0], np.nan)
        return weights[..., 0], np.einsum("ptcc->ptc", weights[..., 1:]).copy()

    def score(self, test: Ints, n_states: Sequence[int], rng: np.random.Generator) -> Scores:
        """`n_states` begins with 1. A subject with no training session gets the cohort's fits."""
        drifting, slow = self._score_rival(test)
        switching, mixture = self._score_states(test, slow, n_states, rng)
        glms = self._score_glms(test)
        return Scores(drifting[:, test], mixture[:, test], switching[..., test], glms)

    def _score_rival(self, test: Ints) -> tuple[Floats, Floats]:
        """The scores of the tested subjects' sessions, and each trial's `slow_drift`."""
        data, subject = self.everything.data, self.everything.subject
        rival, size = Rival(self.terms, self.sample), _size(self.sample.data)
        cohort = climb_cohort(rival.likelihood(self.sample), rival.space, rival.start, size)
        likelihoods = [rival.likelihood(self._sessions(own)) for own in self.training.values()]
        fits = climb_subjects(likelihoods, self.sizes, rival.space, cohort)
        flats = dict(zip(self.training, fits, strict=True))
        del likelihoods  # they hold a copy of the training trials

        scores = np.full((2, len(subject)), np.nan)
        slow = np.zeros((len(data.y), 2 * (self.n_choices - 1)))
        for name in set(subject[test].tolist()):
            positions = np.flatnonzero(subject == name)
            own = self._sessions(positions)
            fitted = [
                rival.filtered(own, one) for one in (cohort.flat, flats.get(name, cohort.flat))
            ]
            scores[:, positions] = [own.data.session_sums(one.log_likelihoods()) for one in fitted]
            slow[data.rows_of(positions)] = rival.slow_drift(fitted[0])
        # The training sessions are filtered again apart, so that they know no held-out choice.
        for positions in self.training.values():
            filtered = rival.filtered(self._sessions(positions), cohort.flat)
            slow[data.rows_of(positions)] = rival.slow_drift(filtered)
        return scores, slow

    def _score_glms(self, test: Ints) -> dict[str, Floats]:
        group, held_out, scores = self.terms.group, self.terms.data.subset(test), {}
        for name in dict.fromkeys(group[group != ""].tolist()):
            columns = np.flatnonzero(np.isin(group, (STUDY, name)))
            glm, flat = _fit_glm(_only(self.sample.data, columns), self.n_choices, group[columns])
            scores[name] = glm.session_log_likelihoods(flat, _only(held_out, columns))
        model, flat, trials = self._plain_drift()
        drifting = trials.data.session_sums(model.filtered(trials, flat).log_likelihoods())[test]
        # The drifting model also has the stimulus's shape, whose gain is not the drift's.
        return scores | {DRIFT: drifting - scores.get(SHAPE, scores[STUDY]) + scores[STUDY]}

    def _score_states(
        self, test: Ints, slow: Floats, n_states: Sequence[int], rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """The scores of the models with states, and of the mixture, for all sessions."""
        terms, data = self.terms, self.terms.data

        def with_drift(positions: Ints) -> ChoiceData:
            own = data.subset(positions)
            return replace(own, X=np.hstack([own.X, slow[data.rows_of(positions)]]))

        n_drifts, tested = slow.shape[1], _by_subject(self.everything.subject, test)
        columns = np.append(terms.group, [SLOW_DRIFT] * n_drifts), terms.changing
        parts = [with_drift(one) for one in (self.sampled, *self.training.values())]
        tests = [with_drift(one) for one in tested.values()]

        def fit(model: Switching, start: Floats, trials: list[Likelihood]) -> tuple[Floats, Floats]:
            """The cohort's parameters, and the scores (the cohort's fit or its own, session)."""
            of_cohort, *of_subjects = map(model.likelihood, trials)
            cohort = climb_cohort(of_cohort, model.space, start, _size(parts[0]))
            fits = climb_subjects(of_subjects, self.sizes, model.space, cohort)
            flats = dict(zip(self.training, fits, strict=True))
            scores = np.full((2, len(data.lengths)), np.nan)
            for (name, sessions), held_out in zip(tested.items(), tests, strict=True):
                scores[:, sessions] = [
                    model.session_log_likelihoods(flat, held_out)
                    for flat in (cohort.flat, flats.get(name, cohort.flat))
                ]
            return cohort.flat, scores

        switching = np.full((len(n_states), 2, 2, len(data.lengths)), np.nan)
        fixed: dict[int, tuple[Switching, Floats]] = {}
        for driven in range(2 if data.U.shape[1] else 1):
            given = parts if driven else list(map(without_inputs, parts))
            trials = list(map(Likelihood, given))
            for n in range(driven, len(n_states)):  # one state has no transitions
                model = Switching(given[0], n_states[n], self.n_choices, *columns)
                if driven:
                    start = model.start_from(*fixed[n])
                elif n:
                    start = model.grow(trials[0], *fixed[n - 1], len(terms.curves), rng)
                else:
                    start = model.start_at(np.pad(terms.start, ((0, 0), (0, n_drifts))))
                flat, switching[n, driven] = fit(model, start, trials)
                fixed.setdefault(n, (model, flat))

        # The mixture starts from the states, so it finds whatever they found that needs no memory.
        n = max(1, bisect(n_states, _MOST_MIXED) - 1)
        mixture = Switching(given[0], n_states[n], self.n_choices, *columns, memory=False)
        return switching, fit(mixture, mixture.start_from(*fixed[n]), trials)[1]
