"""The recipe of a design, and its compilation to the instructions of `trial_by_trial`."""

import math
from functools import cached_property, partial, reduce
from itertools import product
from typing import NamedTuple

import numpy as np
from pydantic import Field

from statewise.choice.covariates import trial_by_trial as op
from statewise.choice.covariates.settings import Covariate, Inputs, QLearning
from statewise.choice.limits import MAX_COVARIATES, MAX_OPERATIONS
from statewise.errors import InputError, suggest
from statewise.support.settings import Settings

PARTS = ("X", "U", "Z")
_USUAL_RATE, _USUAL_SPAN = 0.3, 6.0  # until they are fitted; the scaling is learned with these
_OTHER_WAYS = {
    "choice": "A missed trial is `{role: no_response, lag: 1}`.",
    "outcome": "A separate cue that announces the reward needs `known_before: true`.",
}


def is_span(rate: str) -> bool:
    """From a name in `Recipe.rates`."""
    return rate.endswith(".span")


def covariate_of(rate: str) -> str:
    return rate.rpartition(".")[0]


class DataSeries(NamedTuple):
    """A series that is read from the data, and that a simulation replays."""

    column: str | None  # None is the rewarded choice
    level: str | None = None  # if given, the series is 1 where the column has this value
    missing: float | None = None


class Term(NamedTuple):
    """One computed series."""

    suffix: str  # tells apart the terms of one covariate, as in "[left]"
    value: int  # its number in the program
    late: bool  # it depends on this trial's choice
    reads: frozenset[str]  # the columns and roles behind it
    current: frozenset[DataSeries] = frozenset()  # those of its sources that are read with no lag
    by_response: bool = False  # a trial with no response brings it no new value


class Column(NamedTuple):
    """One column of X, U or Z."""

    name: str
    covariate: Covariate
    term: Term


class Saturation(NamedTuple):
    """The constants of one `transform: saturation`: see saturation.py."""

    centre: float
    width: float
    intercept: float
    slope: float


class Recipe(Settings):
    """The declarations, and all that was learned from the data to build the same columns again."""

    inputs: Inputs
    tau: float | None = None
    choices: list[str]
    miss: str | None = None
    """The last choice, if that stands for no response. Covariates still take it for none."""
    go: str | None = None
    """In a detection task, the choice that reports the signal."""
    timed: bool = False
    """Whether response times are modelled."""
    levels: dict[str, list[str]] = Field(default_factory=dict)
    """The values of each categorical column; the first is the reference."""
    role_columns: dict[str, str] = Field(default_factory=dict)
    """The role of each column that is not known before the choice."""
    scaling: dict[str, list[tuple[float, float]]] = Field(default_factory=dict)
    """The centre and scale of each column of X, U and Z."""
    factor_centres: dict[str, dict[str, list[float]]] = Field(default_factory=dict)
    """For the products among the columns of X, U and Z: what each factor is counted from."""
    saturations: dict[str, Saturation | None] = Field(default_factory=dict)
    """The shape of each saturation, or None if its source has too few levels to bend."""
    rates: dict[str, float] = Field(default_factory=dict)
    """What was declared as `fit`, under names such as "value.learning_rate" and "habit.span"."""
    filters_skip_misses: bool = False
    """False only in recipes from files of format 1, whose filters step on every trial."""

    @cached_property
    def compiled(self) -> "CompiledRecipe":
        return CompiledRecipe(self)

    @property
    def responses(self) -> list[str]:
        """The choices, but for the `miss`."""
        return self.choices[:-1] if self.miss else self.choices

    def names(self, part: str) -> list[str]:
        return [column.name for column in self.compiled.columns[part]]

    def replaced(self, **changes: object) -> "Recipe":
        return Recipe.parse(self.plain() | changes)

    def program(self) -> op.Program:
        terms = [column.term for part in PARTS for column in self.compiled.columns[part]]
        pairs = [pair for part in PARTS for pair in self.scaling.get(part, [])]
        centre, scale = np.array(pairs or [(0.0, 1.0)] * len(terms)).T.copy()
        early_first = sorted(self.compiled.steps, key=lambda step: step[0])
        late, rows, constants = zip(*early_first, strict=True)
        instructions = np.array(rows, np.int64)
        return op.Program(
            instructions,
            np.array(constants, np.float64),
            late.count(False),
            np.flatnonzero(np.isin(instructions[:, 0], (op.DELAY, op.FILTER, op.VALUE))),
            np.array([term.value for term in terms], np.int64),
            centre,
            scale,
        )

    def reading(self, *parts: str) -> dict[str, frozenset[str]]:
        """What each column of X, U or Z reads: "column <name>", "choice", "outcome", "answer"."""
        return {c.name: c.term.reads for part in parts for c in self.compiled.columns[part]}

    @property
    def stimulus(self) -> list[int]:
        """The columns of X that the first choice input makes, constants apart."""
        declared = [column.covariate for column in self.compiled.columns["X"]]
        first = next((covariate for covariate in declared if covariate.constant is None), None)
        return [n for n, covariate in enumerate(declared) if covariate == first]

    @property
    def current_stimulus(self) -> list[int]:
        """`stimulus`, or nothing if that is only history, as in a bandit task."""
        return [n for n in self.stimulus if self.compiled.columns["X"][n].term.current]

    @property
    def stimulus_saturation(self) -> list[int]:
        """The further columns of X through which the `current_stimulus` acts."""
        columns, stimulus = self.compiled.columns["X"], self.current_stimulus
        sources = [columns[n].term.current for n in stimulus]
        return [
            n
            for n, (_, covariate, term) in enumerate(columns)
            if covariate.transform == "saturation" and term.current in sources and n not in stimulus
        ]

    @property
    def guides(self) -> list[int]:
        """The columns of X that an engaged state follows: the stimulus, or else learned values."""
        columns = self.compiled.columns["X"]
        values = [n for n in self.stimulus if columns[n].covariate.q_learning]
        return self.current_stimulus + self.stimulus_saturation + values

    @property
    def past_choice(self) -> list[int]:
        """The columns of X that are the previous choice."""
        declared = (column.covariate for column in self.compiled.columns["X"])
        return [
            n for n, c in enumerate(declared) if (c.role, c.lag, c.filter) == ("choice", 1, None)
        ]


class CompiledRecipe:
    """A recipe as instructions. `_source` starts each covariate, and `_shape` finishes it."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, inputs = recipe, recipe.inputs
        self.steps: list[tuple[bool, list[int], list[float]]] = []  # late, row, constants
        self.sources: list[DataSeries] = []
        self.lagged_by_response: set[DataSeries] = set()
        self.known_before: set[DataSeries] = set()
        self.saturated: dict[str, Term] = {}  # what each saturation reshapes
        self.rates: dict[str, list[tuple[int, int]]] = {}  # each one's values, and its constant
        self.factors: dict[str, dict[str, tuple[Column, ...]]] = {part: {} for part in PARTS}
        self._terms: dict[str, list[Term]] = {}
        timing = ["bias", *(name for name in inputs.response_time_inputs if name != "bias")]
        listed = inputs.choice_inputs, inputs.transition_inputs, timing if recipe.timed else []
        self.columns = dict(zip(PARTS, map(self._columns, PARTS, listed), strict=True))

    def _declared(self, name: str, missing: float | None = None) -> Covariate:
        if name in self.recipe.inputs.covariates:
            return self.recipe.inputs.covariates[name]
        return Covariate(constant=1) if name == "bias" else Covariate(column=name, missing=missing)

    def _columns(self, part: str, names: list[str]) -> list[Column]:
        columns = [column for name in names for column in self._input(part, name)]
        _refuse_too_many(len(columns), ", ".join(names[:5]))
        if part == "X" and not columns:
            raise InputError(f"The choice input {names[0]!r} has too few levels to saturate.")
        for name, _, term in columns:
            if term.late:
                raise InputError(
                    f"Covariate {name!r} uses the current trial's choice, outcome or response "
                    "time, which the model is to predict. Give it `lag: 1`."
                )
        return columns

    def _expanded(self, name: str, missing: float | None = None) -> list[Column]:
        declared = self._declared(name, missing)
        return [Column(name + term.suffix, declared, term) for term in self._named(name, missing)]

    def _input(self, part: str, name: str) -> list[Column]:
        """The columns of one input. Those of a product are of centred factors, where any are."""
        columns = self._expanded(name)
        if not self._declared(name).is_plain_product:
            return columns
        for n, factors in enumerate(product(*self._factors(name))):
            label = columns[n].name
            self.factors[part][label] = factors
            if centres := self.recipe.factor_centres.get(part, {}).get(label):
                terms = [
                    self._with_number(op.SUBTRACT, term, centre)
                    for (_, _, term), centre in zip(factors, centres, strict=True)
                ]
                multiplied = reduce(partial(self._emit, op.MULTIPLY), terms)
                columns[n] = columns[n]._replace(term=multiplied)
        return columns

    def _factors(self, name: str, missing: float | None = None) -> list[list[Column]]:
        """The columns of each factor, with products of products multiplied out."""
        covariate = self._declared(name, missing)
        if not covariate.is_plain_product:
            return [self._expanded(name, missing)]
        factors = [f for one in covariate.operands for f in self._factors(one, covariate.missing)]
        _refuse_too_many(len(factors), name)
        return factors

    def _emit(self, operation: int, *operands: Term, constants: tuple[float, ...] = ()) -> Term:
        if len(self.steps) > MAX_OPERATIONS:
            raise InputError(f"The covariates take over {MAX_OPERATIONS:,} operations a trial.")
        late = operation != op.DELAY and any(term.late for term in operands)
        late |= operation in (op.CHOICE, op.OUTCOME, op.NO_RESPONSE)
        values = [len(self.steps), *(term.value for term in operands), 0, 0]
        self.steps.append((late, [operation, *values[:3]], [*constants, 0, 0, 0][:3]))
        suffix = "".join(dict.fromkeys(term.suffix for term in operands))
        reads = frozenset().union(*(term.reads for term in operands))
        current = frozenset().union(*(term.current for term in operands))
        by_response = operation in (op.CHOICE, op.OUTCOME) or any(t.by_response for t in operands)
        return Term(suffix, values[0], late, reads, current, by_response)

    def _read(self, source: DataSeries, reads: str, late: bool = False) -> Term:
        if source not in self.sources:
            self.sources.append(source)
        value = len(self.steps)
        self.steps.append((late, [op.COLUMN, value, self.sources.index(source), 0], [0, 0, 0]))
        return Term("", value, late, frozenset([reads]), frozenset([source]))

    def _named(self, name: str, missing: float | None = None) -> list[Term]:
        if name not in self.recipe.inputs.covariates:
            return self._source(name, self._declared(name, missing))
        if name not in self._terms:
            covariate = self._declared(name)
            shaped = (self._shape(name, term, covariate) for term in self._source(name, covariate))
            self._terms[name] = [term for term in shaped if term is not None]
            if covariate.known_before:
                self.known_before.update(*(term.current for term in self._terms[name]))
        return self._terms[name]

    def _source(self, name: str, covariate: Covariate) -> list[Term]:
        if covariate.column is not None:
            return self._column(name, covariate.column, covariate)
        if covariate.role in ("outcome", "no_response"):
            operation = op.OUTCOME if covariate.role == "outcome" else op.NO_RESPONSE
            return [self._emit(operation)._replace(reads=frozenset([covariate.role]))]
        if covariate.role is not None:
            return self._side(name, covariate)
        if covariate.q_learning is not None:
            return self._values(name, covariate.q_learning, covariate.level)
        if covariate.constant is not None:
            return [self._emit(op.CONSTANT, constants=(covariate.constant,))]
        if covariate.time is not None:
            return [self._emit(op.TRIAL)]
        if (bump := covariate.bump) is not None:
            last = math.inf if bump.last is None else bump.last
            return [self._emit(op.BUMP, constants=(bump.centre, bump.half_width, last))]
        terms, *others = (self._named(operand, covariate.missing) for operand in covariate.operands)
        for other in others:
            _refuse_too_many(len(terms) * len(other), name)
            operation = op.SUBTRACT if covariate.difference else op.MULTIPLY
            terms = [self._emit(operation, a, b) for a, b in product(terms, other)]
        return terms

    def _column(self, name: str, column: str, covariate: Covariate) -> list[Term]:
        role = self.recipe.role_columns.get(column)
        if role in ("choice", "outcome"):
            raise InputError(
                f"Covariate {name!r} reads column {column!r}, which holds the {role}. Declare it "
                f"as `{{role: {role}, lag: 1}}`: the current trial's {role} cannot be a covariate. "
                + _OTHER_WAYS[role]
            )
        several = covariate.categorical and covariate.level is None
        levels = self.recipe.levels[column][1:] if several else [covariate.level]
        _refuse_too_many(len(levels), name)
        return [
            self._read(
                DataSeries(column, level, covariate.missing), f"column {column}", bool(role)
            )._replace(suffix=f"[{level}]" if several else "")
            for level in levels
        ]

    def _require_choice(self, name: str, level: str | None) -> None:
        if level is not None and level == self.recipe.miss:
            raise InputError(f"Covariate {name!r} cannot take {level!r}. {_OTHER_WAYS['choice']}")
        if level is not None and level not in (choices := self.recipe.responses):
            raise InputError(f"Covariate {name!r}: no choice {level!r}. {suggest(level, choices)}")

    def _rate(self, name: str, declared: float | str, slot: int) -> float:
        """Constant number `slot` of the step that is emitted next."""
        if not isinstance(declared, str):
            return declared
        self.rates.setdefault(name, []).append((len(self.steps), slot))
        return self.recipe.rates.get(name, _USUAL_SPAN if is_span(name) else _USUAL_RATE)

    def _values(self, name: str, rule: QLearning, level: str | None) -> list[Term]:
        """One choice's value, or each choice's less the first's."""
        choices = self.recipe.responses
        self._require_choice(name, level)

        def value(choice: str) -> Term:
            learning = self._rate(f"{name}.learning_rate", rule.learning_rate, 0)
            forgetting = self._rate(f"{name}.forgetting_rate", rule.forgetting_rate, 1)
            term = self._emit(op.VALUE, constants=(learning, forgetting, choices.index(choice)))
            return term._replace(reads=frozenset(["choice", "outcome"]), by_response=True)

        if level is not None:
            return [value(level)]
        first, *others = map(value, choices)
        suffixes = [f"[{choice}]" for choice in choices[1:]] if len(others) > 1 else [""]
        return [
            self._emit(op.SUBTRACT, own, first)._replace(suffix=suffix)
            for own, suffix in zip(others, suffixes, strict=True)
        ]

    def _side(self, name: str, covariate: Covariate) -> list[Term]:
        """The choice or the answer: ±1 for two choices, and otherwise indicators."""
        choices, level = self.recipe.responses, covariate.level
        self._require_choice(name, level)
        signed, terms = level is None and len(choices) == 2, []
        for choice in choices[1:] if level is None else [level]:
            if covariate.role == "choice":
                otherwise = -1.0 if signed else 0.0
                term = self._emit(op.CHOICE, constants=(choices.index(choice), otherwise))
                term = term._replace(reads=frozenset(["choice"]))
            else:
                term = self._read(DataSeries(None, choice), "answer")
                if signed:
                    first = self._read(DataSeries(None, choices[0]), "answer")
                    term = self._emit(op.SUBTRACT, term, first)
            terms.append(term._replace(suffix="" if signed or level else f"[{choice}]"))
        return terms

    def _with_number(self, operation: int, term: Term, number: float) -> Term:
        return self._emit(operation, term, self._emit(op.CONSTANT, constants=(number,)))

    def _saturate(self, term: Term, shape: Saturation) -> Term:
        x = self._with_number(op.SUBTRACT, term, shape.centre)
        curve = self._emit(op.TANH, self._with_number(op.MULTIPLY, x, 1 / shape.width))
        bend = self._emit(op.SUBTRACT, curve, self._with_number(op.MULTIPLY, x, shape.slope))
        return self._with_number(op.SUBTRACT, bend, shape.intercept)

    def _shape(self, name: str, term: Term, covariate: Covariate) -> Term | None:
        if covariate.gain != 1:
            term = self._with_number(op.MULTIPLY, term, covariate.gain)
        if covariate.transform == "saturation":
            self.saturated[label := name + term.suffix] = term
            if label in self.recipe.saturations:  # until its shape is learned, it changes nothing
                if (shape := self.recipe.saturations[label]) is None:
                    return None
                term = self._saturate(term, shape)
        elif covariate.transform == "square":
            term = self._emit(op.MULTIPLY, term, term)
        elif covariate.transform is not None:
            term = self._emit(getattr(op, covariate.transform.upper()), term)
        skips = covariate.lag_counts == "responses" and "no_response" not in term.reads
        for _ in range(covariate.lag):
            if skips:
                self.lagged_by_response |= term.current
            term = self._emit(op.DELAY, term, constants=(0, skips))
            term = term._replace(current=frozenset(), by_response=skips)
        if covariate.filter is not None:
            span = self.recipe.tau if covariate.filter == "tau" else covariate.filter
            if span is None:
                raise InputError("A covariate has `filter: tau`, so `tau` must be given.")
            span = self._rate(f"{name}.span", span, 0)
            skips = term.by_response and self.recipe.filters_skip_misses
            term = self._emit(op.FILTER, term, constants=(1 - 2 / (span + 1), skips))
        return term


def _refuse_too_many(n_terms: int, name: str) -> None:
    if n_terms > MAX_COVARIATES:
        raise InputError(f"{name} makes {n_terms:,} covariates; the limit is {MAX_COVARIATES}.")
