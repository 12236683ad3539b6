"""One-state GLMs with fitted rates, and with fixed filters in their place, on the same folds.

A value whose learning and forgetting rates are both 2 / (span + 1) is an exponential filter of the
rewarded choices. So fixed filters are the design's own covariates, with rates from a grid.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from statewise.choice.cohort.folds import Folds
from statewise.choice.covariates.design import Design
from statewise.choice.covariates.recipe import covariate_of, is_span
from statewise.choice.fitting.search import Search, fit
from statewise.choice.fitting.starts import blank
from statewise.choice.inference.likelihood import choice_log_likelihoods
from statewise.choice.model import ChoiceGLMHMM
from statewise.support.arrays import Bools, Floats

SPANS = (1, 2, 4, 8, 16, 32, 64)


class Comparison:
    """Each public method gives (session,) held-out log-likelihoods, in nats."""

    def __init__(self, design: Design, folds: Folds) -> None:
        self.design, self.folds, self.labels = design, folds, folds.labels[1:]
        self.cut = folds.cut(design)
        self.owners = list(dict.fromkeys(map(covariate_of, design.recipe.rates)))

    def _score(self, X: Floats, fold: str) -> tuple[float, Floats]:
        """The log-likelihood of the fold's training sessions, and of each held-out one."""
        nothing = np.empty((len(X), 0))
        data = replace(self.cut.data, X=X, U=nothing, Z=nothing, response_time=None)
        train, test = data.subset(self.folds.train(fold)), data.subset(self.folds.test(fold))
        start = blank(train, 1, len(self.cut.recipe.choices))
        found = fit(train, [start], ChoiceGLMHMM().default_prior(start), Search())
        heldout = test.session_sums(choice_log_likelihoods(found.parameters, test))
        return found.best.log_likelihood, heldout

    def _by_session(self, by_fold: Sequence[Floats]) -> Floats:
        heldout = np.empty(len(self.folds.of_session))
        for fold, values in zip(self.labels, by_fold, strict=True):
            heldout[self.folds.test(fold)] = values
        return heldout

    def _filtered(self, spans: Sequence[float]) -> Floats:
        """X with one span for each covariate that has rates."""
        own = {n: spans[self.owners.index(covariate_of(n))] for n in self.design.recipe.rates}
        rates = {name: span if is_span(name) else 2 / (span + 1) for name, span in own.items()}
        return self.cut.at_rates(rates).data.X

    def _made_from(self, owners: Sequence[str]) -> Bools:
        """(covariate,): the columns of X that the rates of these covariates move."""
        moved = self._filtered([2 if owner in owners else 8 for owner in self.owners])
        return np.asarray((moved != self._filtered([8] * len(self.owners))).any(axis=0))

    def fitted(self, without: Sequence[str] = ()) -> Floats:
        """With each fold's own rates, and `without` the columns made from these covariates."""
        kept = ~self._made_from(without)

        def score(fold: str) -> Floats:
            X = self.folds.seen_by(self.design, fold).data.X
            return self._score(X * kept, fold)[1]

        return self._by_session([score(fold) for fold in self.labels])

    def best_filters(self) -> Floats:
        """Each fold takes the spans that suit its training sessions, changing one at a time."""

        @cache
        def scores(spans: tuple[int, ...]) -> dict[str, tuple[float, Floats]]:
            X = self._filtered(spans)
            return {fold: self._score(X, fold) for fold in self.labels}

        def search(fold: str) -> Floats:
            best, before = (8,) * len(self.owners), None
            while best != before:
                before = best
                for n in range(len(best)):
                    options = [best, *((*best[:n], span, *best[n + 1 :]) for span in SPANS)]
                    best = max(options, key=lambda spans: scores(spans)[fold][0])
            return scores(best)[fold][1]

        return self._by_session([search(fold) for fold in self.labels])

    def filter_bank(self) -> Floats:
        """Every span at once, each with a weight of its own."""
        moved = self._made_from(self.owners)
        bank = [self._filtered([span] * len(self.owners))[:, moved] for span in SPANS]
        X = np.ascontiguousarray(np.column_stack([self.cut.data.X[:, ~moved], *bank]))
        return self._by_session([self._score(X, fold)[1] for fold in self.labels])
