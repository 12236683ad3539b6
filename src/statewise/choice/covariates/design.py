"""The labelled design: arrays for the model, with their sessions and their recipe."""

from dataclasses import dataclass, field, replace

import numpy as np

from statewise.choice.covariates.recipe import PARTS, DataSeries, Recipe, Term
from statewise.choice.covariates.trial_by_trial import Program, fill_design
from statewise.choice.inference.arrays import ChoiceData
from statewise.errors import InputError, suggest
from statewise.support.arrays import Array, Floats, Ints


@dataclass(frozen=True, repr=False)
class Design:
    """What `build_design` makes of a trial table. The model's methods take it in place of arrays.

    Attributes:
        subject, session, group: (session,) labels.
        sources: The series that the covariates read, each (trial,), for a simulation to replay.
        answer: (trial,) the rewarded choice, or NaN where that is not known.
        outcome: (trial,) ±1, or NaN where that is not known.
        forced: (trial,) the choice of a forced trial, where `data.y` is NaN, and NaN elsewhere.
        reward_probabilities, baited: As in `Trials`.
        first_trials: (session,) the number of each one's first trial, if sessions were cut up.
        known_rates: The rates that `fitted_rates` has found, by a digest of what it was given.
            Designs that are made from this one share them.
    """

    data: ChoiceData
    recipe: Recipe
    subject: Array
    session: Array
    group: Array
    sources: dict[DataSeries, Floats]
    answer: Floats
    outcome: Floats
    simulated: bool = False
    forced: Floats | None = None
    reward_probabilities: Floats | None = None
    baited: bool = False
    first_trials: Ints | None = None
    known_rates: dict[str, dict[str, float]] = field(default_factory=dict)

    @property
    def made(self) -> Floats:
        """(trial,): the choices, free or forced."""
        return self.data.y if self.forced is None else np.fmax(self.data.y, self.forced)

    @property
    def responses(self) -> Floats:
        """(trial,): `made` as history sees it, with NaN for a miss even if that is a choice."""
        if not self.recipe.miss:
            return self.made
        return np.where(self.made == len(self.recipe.responses), np.nan, self.made)

    @property
    def starts(self) -> Ints:
        return np.zeros_like(self.data.lengths) if self.first_trials is None else self.first_trials

    @property
    def subjects(self) -> list[str]:
        return list(dict.fromkeys(self.subject.tolist()))

    def sessions_of(self, subject: str) -> Ints:
        sessions = np.flatnonzero(self.subject == subject)
        if not len(sessions):
            raise InputError(f"There is no subject {subject!r}. {suggest(subject, self.subjects)}")
        return sessions

    def subset(self, sessions: Ints) -> "Design":
        """The sessions at these positions, with the same scaling."""
        rows, chances = self.data.rows_of(sessions), self.reward_probabilities
        return replace(
            self,
            data=self.data.subset(sessions),
            subject=self.subject[sessions],
            session=self.session[sessions],
            group=self.group[sessions],
            sources={source: series[rows] for source, series in self.sources.items()},
            answer=self.answer[rows],
            outcome=self.outcome[rows],
            forced=None if self.forced is None else self.forced[rows],
            reward_probabilities=None if chances is None else chances[rows],
            first_trials=None if self.first_trials is None else self.first_trials[sessions],
        )

    def without_inputs(self) -> "Design":
        """For fixed transitions."""
        inputs = self.recipe.inputs.only_inputs(transitions=False).plain()
        recipe = self.recipe.replaced(
            inputs=inputs, tau=None, scaling=self.recipe.scaling | {"U": []}
        )
        data = replace(self.data, U=np.empty((len(self.data.y), 0)))
        return replace(self, data=data, recipe=recipe)

    def as_made_by(self, recipe: Recipe) -> "Design":
        """These sessions with the scaling and filters of `recipe`, whose covariates they have."""
        design = self
        if self.recipe.inputs.transition_inputs and not recipe.inputs.transition_inputs:
            design = self.without_inputs()
        own = design.recipe
        differences = {
            "covariates": ([own.names(p) for p in PARTS], [recipe.names(p) for p in PARTS]),
            "choices": (own.choices, recipe.choices),
            "tau": (own.tau, recipe.tau),
            "declarations": (_computations(own), _computations(recipe)),
            "levels": ([own.levels.get(name) for name in recipe.levels], [*recipe.levels.values()]),
        }
        for what, (given, fitted) in differences.items():
            if given != fitted:
                raise InputError(
                    f"The design does not match the model in its {what}: it has {given}, and the "
                    f"model {fitted}. Pass the trials themselves, and the model builds its design."
                )
        learned = ("scaling", "factor_centres", "saturations", "rates", "filters_skip_misses")
        if all(getattr(own, name) == getattr(recipe, name) for name in learned):
            return design
        return design.computed_by(recipe)

    def computed_by(self, recipe: Recipe) -> "Design":
        """With X, U and Z computed afresh."""
        design = replace(self, recipe=recipe)
        X, U, Z = design._run(recipe.program(), [len(recipe.names(part)) for part in PARTS])
        return replace(design, data=replace(self.data, X=X, U=U, Z=Z))

    def at_rates(self, rates: dict[str, float]) -> "Design":
        if rates == self.recipe.rates:
            return self
        return self.computed_by(self.recipe.replaced(rates=rates))

    def evaluate(self, terms: list[Term]) -> Floats:
        """(trial, term): any of the series that the recipe's program computes, unscaled."""
        outputs, n = np.array([term.value for term in terms], np.int64), len(terms)
        program = self.recipe.program()._replace(
            outputs=outputs, centre=np.zeros(n), scale=np.ones(n)
        )
        return self._run(program, [n, 0, 0])[0]

    def _run(self, program: Program, widths: list[int]) -> list[Floats]:
        matrices = [np.empty((len(self.data.y), width)) for width in widths]
        columns, lengths = self.source_matrix(), self.data.lengths
        fill_design(program, columns, lengths, self.starts, self.responses, self.outcome, *matrices)
        return matrices

    def source_matrix(self) -> Floats:
        """(trial, source), in the order that the recipe's program reads them."""
        series = [self.sources[source] for source in self.recipe.compiled.sources]
        return np.column_stack(series) if series else np.empty((len(self.data.y), 0))

    @property
    def is_bandit(self) -> bool:
        """Whether the choices earn rewards with no stimulus to go by."""
        return not self.recipe.current_stimulus and not np.isnan(self.outcome).all()

    def replayed(self) -> list[str]:
        """The covariates that a closed-loop simulation takes, wholly or partly, from the data."""
        scheduled = self.reward_probabilities is not None or not np.isnan(self.answer).all()
        follows = {"choice", "outcome"} if scheduled or self.is_bandit else {"choice"}
        return [name for name, reads in self.recipe.reading(*PARTS).items() if reads - follows]

    def __repr__(self) -> str:
        return (
            f"<{'Simulated design' if self.simulated else 'Design'}: {len(self.subjects)} "
            f"subjects, {len(self.session):,} sessions, {len(self.data.y):,} trials\n"
            f"  choices: {', '.join(self.recipe.choices)}\n"
            f"  choice inputs: {', '.join(self.recipe.names('X'))}\n"
            f"  transition inputs: {', '.join(self.recipe.names('U')) or 'none'}>"
        )


def _computations(recipe: Recipe) -> dict[str, object]:
    """The declarations, less what has no bearing on the values."""
    return {
        name: covariate.model_dump(exclude_defaults=True, exclude={"known_before"})
        for name, covariate in recipe.inputs.covariates.items()
    }


def require_design(given: object) -> None:
    if not isinstance(given, Design):
        raise InputError(f"This takes what build_design returns, not {type(given).__name__}.")
