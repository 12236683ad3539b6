"""Every contestant, fitted to one fold's training sessions and scored on the others."""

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
_NONE = np.empty(0, np.int64)


class Scores(NamedTuple):
    """Log-likelihoods in nats, whose last axis is the fold's held-out sessions."""

    drifting: Floats  # (the cohort's fit or the subject's, session)
    switching: Floats  # (n_states, fixed or driven, the cohort's fit or the subject's, session)
    glms: dict[str, Floats]  # with the study's covariates, and each thing that they may lack


def _size(data: ChoiceData) -> float:
    return float(data.responded.sum())


def _sample(lengths: Ints) -> Ints:
    """Positions of sessions, spread evenly, that hold at most about `_SAMPLE` trials."""
    sessions = np.arange(len(lengths))
    return sessions[sessions // _RUN % (1 + lengths.sum() // _SAMPLE) == 0]


def _subset(sessions: Sessions, positions: Ints) -> Sessions:
    if len(positions) == len(sessions.subject):
        return sessions
    return Sessions(sessions.data.subset(positions), sessions.subject[positions])


def _by_subject(sessions: Sessions) -> dict[str, Ints]:
    names = dict.fromkeys(sessions.subject.tolist())
    return {name: np.flatnonzero(sessions.subject == name) for name in names}


def _with_columns(data: ChoiceData, columns: Floats) -> ChoiceData:
    return replace(data, X=np.hstack([data.X, columns]))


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
        self.sampled = _sample(data.lengths[train])
        sample = train[self.sampled]
        glm, flat = _fit_glm(plain.subset(sample), self.n_choices, regressors.group)
        self.terms = make_terms(regressors, plain, glm.shared_weights(flat), data.rows_of(sample))
        self.everything = Sessions(self.terms.data, design.subject)
        self.training = _subset(self.everything, train)
        self.sample = _subset(self.training, self.sampled)
        self.subjects = _by_subject(self.training)
        responses = self.training.data.session_sums(self.training.data.responded)
        self.sizes = np.array([responses[own].sum() for own in self.subjects.values()])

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
        data, held_out = self.everything.data, _subset(self.everything, test)
        rival, size = Rival(self.terms, self.sample), _size(self.sample.data)
        cohort = climb_cohort(rival.likelihood(self.sample), rival.space, rival.start, size)
        likelihoods = [
            rival.likelihood(_subset(self.training, one)) for one in self.subjects.values()
        ]
        fits = climb_subjects(likelihoods, self.sizes, rival.space, cohort)
        del likelihoods  # each holds a copy of its trials
        flats = dict(zip(self.subjects, fits, strict=True))
        drifting = np.full(len(data.lengths), np.nan)
        for name, sessions in _by_subject(self.everything).items():
            if name in held_out.subject:
                own = _subset(self.everything, sessions)
                filtered = rival.filtered(own, flats.get(name, cohort.flat))
                drifting[sessions] = own.data.session_sums(filtered.log_likelihoods())

        # The training sessions' drift is filtered apart, so that it knows no held-out choice.
        slow = rival.slow_drift(rival.filtered(self.training, cohort.flat))
        training = _with_columns(self.training.data, slow)
        filtered = rival.filtered(self.everything, cohort.flat)
        slow = rival.slow_drift(filtered)[data.rows_of(test)]
        scored = Sessions(_with_columns(held_out.data, slow), held_out.subject)
        return Scores(
            np.array([data.session_sums(filtered.log_likelihoods()), drifting])[:, test],
            self._score_states(training, scored, n_states, rng),
            self._score_glms(held_out.data, test),
        )

    def _score_glms(self, held_out: ChoiceData, test: Ints) -> dict[str, Floats]:
        group, scores = self.terms.group, {}
        for name in dict.fromkeys(group[group != ""].tolist()):
            columns = np.flatnonzero(np.isin(group, (STUDY, name)))
            glm, flat = _fit_glm(_only(self.sample.data, columns), self.n_choices, group[columns])
            scores[name] = glm.session_log_likelihoods(flat, _only(held_out, columns))
        model, flat, trials = self._plain_drift()
        drifting = trials.data.session_sums(model.filtered(trials, flat).log_likelihoods())[test]
        # The drifting model also has the stimulus's shape, whose gain is not the drift's.
        return scores | {DRIFT: drifting - scores.get(SHAPE, scores[STUDY]) + scores[STUDY]}

    def _score_states(
        self,
        training: ChoiceData,
        held_out: Sessions,
        n_states: Sequence[int],
        rng: np.random.Generator,
    ) -> Floats:
        terms, tested = self.terms, _by_subject(held_out)
        n_drifts = training.X.shape[1] - len(terms.group)
        group = np.append(terms.group, [SLOW_DRIFT] * n_drifts)
        scores = np.full((len(n_states), 2, 2, len(held_out.subject)), np.nan)
        parts = [training.subset(one) for one in (self.sampled, *self.subjects.values())]
        tests = [held_out.data.subset(one) for one in tested.values()]
        fixed: dict[int, tuple[Switching, Floats]] = {}
        for driven in range(2 if training.U.shape[1] else 1):
            sample, *own = parts if driven else map(without_inputs, parts)
            cohort, subjects = Likelihood(sample), [Likelihood(one) for one in own]
            for n in range(driven, len(n_states)):  # one state has no transitions
                model = Switching(sample, n_states[n], self.n_choices, group, terms.changing)
                if driven:
                    start = model.start_from(*fixed[n])
                elif n:
                    start = model.grow(cohort, *fixed[n - 1], len(terms.curves), rng)
                else:
                    start = model.start_at(np.pad(terms.start, ((0, 0), (0, n_drifts))))
                fit = climb_cohort(model.likelihood(cohort), model.space, start, _size(sample))
                fixed.setdefault(n, (model, fit.flat))
                likelihoods = [model.likelihood(one) for one in subjects]
                fits = climb_subjects(likelihoods, self.sizes, model.space, fit)
                flats = dict(zip(self.subjects, fits, strict=True))
                for (name, sessions), test in zip(tested.items(), tests, strict=True):
                    flat = flats.get(name, fit.flat)
                    scores[n, driven, 1, sessions] = model.session_log_likelihoods(flat, test)
                scores[n, driven, 0] = model.session_log_likelihoods(fit.flat, held_out.data)
        return scores
