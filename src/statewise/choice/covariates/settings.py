"""How covariates are declared."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from statewise.choice.limits import MAX_COVARIATES, MAX_LAG
from statewise.support.settings import Name, Positive, Settings

Names = Annotated[list[Name], Field(max_length=MAX_COVARIATES)]
Span = Annotated[float, Field(ge=1)]
Rate = Annotated[float, Field(ge=0, le=1)]

_SOURCES = (
    *("column", "role", "of", "difference", "product"),
    *("constant", "time", "bump", "q_learning"),
)


class Bump(Settings):
    """(1 + cos(π (t − centre) / half_width)) / 2 near the centre, and 0 elsewhere."""

    centre: float
    """The trial at its peak; a session's first trial is 0."""
    half_width: Positive
    """The trials from the peak to zero."""
    last: float | None = None
    """It is 0 after this trial."""


class QLearning(Settings):
    """Each choice has a value, which is 0 at the start of a session and is not updated on a
    miss."""

    learning_rate: Rate | Literal["fit"] = "fit"
    """The share of the way that the chosen value moves: to 1 after a reward, and otherwise to 0."""
    forgetting_rate: Rate | Literal["fit"] = "fit"
    """The share of their values that the other choices lose."""


class Covariate(Settings):
    """Give exactly one of the keys marked "Source". Its values then pass through `gain`,
    `transform`, `lag`, `filter` and `scale`, in that order."""

    column: Name | None = None
    """Source: a column of the trial table."""
    role: Literal["choice", "outcome", "answer", "no_response"] | None = None
    """Source: the choice, the outcome (±1), the rewarded choice, or whether there was no response
    (0/1). Of two choices the first is −1 and the second +1; more choices give a 0/1 covariate for
    each but the first."""
    of: Name | None = None
    """Source: another covariate, before its `scale`."""
    difference: Annotated[Names, Field(min_length=2, max_length=2)] | None = None
    """Source: the first of two covariates or columns, minus the second."""
    product: Annotated[Names, Field(min_length=2)] | None = None
    """Source: the product of covariates or columns."""
    constant: float | None = None
    """Source: one number. `bias` is the constant 1 and needs no declaration."""
    time: Literal["trial"] | None = None
    """Source: the number of earlier trials in the session."""
    bump: Bump | None = None
    """Source: a raised cosine over the trial number."""
    q_learning: QLearning | None = None
    """Source: the value that each choice has earned on earlier trials, less the first choice's."""
    categorical: bool = False
    """Give a `column` a 0/1 covariate for each of its values but the first in sorted order."""
    level: Name | None = None
    """Give a single 0/1 covariate: whether the column, choice or answer has this value. With
    `q_learning`, give this choice's own value."""
    missing: float | None = None
    """What an empty cell counts as in the columns named here. By default it is an error."""
    gain: float = 1.0
    """A factor by which the values are multiplied."""
    transform: Literal["tanh", "abs", "sign", "log1p", "square", "saturation"] | None = None
    """A function to apply. `log1p` keeps the sign: sign(x) ln(1 + abs(x)). List a `saturation`
    beside its source, to [let that source's effect level off](choices.md#the-stimulus). It adds no
    covariate if the source cannot level off, as with two levels."""
    lag: Annotated[int, Field(ge=0, le=MAX_LAG)] = 0
    """Take the value from this many responses earlier in the session, or 0 if there is none."""
    lag_counts: Literal["responses", "trials"] = "responses"
    """With `trials`, a lag also counts the trials with no response, as a lag of `role: no_response`
    always does."""
    filter: Span | Literal["tau", "fit"] | None = None
    """The span, in trials, of an exponential moving average within the session, as in pandas'
    `ewm(span=...).mean()`. For a choice input, `fit` fits the span. For a transition input, `tau`
    takes it from `taus`. A filter of choices, outcomes or lagged values is not updated on the
    trials that the lag skips."""
    scale: Literal["auto", "none", "sd", "standard"] = "auto"
    """`sd` divides by the cohort's standard deviation, and `standard` also subtracts the mean.
    `auto` acts as `sd` if the values only reach under 0.5, or reach over 20, since the prior would
    not suit such units. In a model with a constant, `auto` and `sd` also centre values that lie
    over 5 standard deviations from 0. A plain `product` with `auto` takes the scales of its
    factors, so that their weights can be compared."""
    known_before: bool = False
    """Declares that its columns are known before the choice. Without this, a covariate that [gives
    away its own trial's choice or outcome](choices.md#leaks) is refused."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(getattr(self, source) is not None for source in _SOURCES) != 1:
            raise ValueError(f"give exactly one of {', '.join(_SOURCES)}.")
        if self.categorical and self.column is None:
            raise ValueError("`categorical` goes with `column`.")
        has_levels = self.column or self.q_learning or self.role in ("choice", "answer")
        if self.level is not None and not has_levels:
            raise ValueError(
                "`level` goes with `column`, `role: choice`, `role: answer` or `q_learning`."
            )
        if self.missing is not None and not (self.column or self.operands):
            raise ValueError("`missing` goes with a source that names columns.")
        return self

    @property
    def operands(self) -> list[str]:
        return self.difference or self.product or ([self.of] if self.of else [])

    @property
    def fits_rates(self) -> bool:
        return "fit" in (
            self.filter,
            *(self.q_learning.plain().values() if self.q_learning else ()),
        )

    @property
    def is_plain_product(self) -> bool:
        shaping = self.gain, self.transform, self.lag, self.filter, self.scale
        return self.product is not None and shaping == (1, None, 0, None, "auto")


class Inputs(Settings):
    """The covariates, and which part of the model each one enters."""

    covariates: Annotated[dict[Name, Covariate], Field(max_length=4 * MAX_COVARIATES)] = Field(
        default_factory=dict
    )
    """The regressors' definitions, by name. An input that is not defined here must be a numeric
    column of the table."""
    choice_inputs: Annotated[Names, Field(min_length=1)]
    """The covariates that predict the choice. State names and figures take the first as the
    stimulus."""
    transition_inputs: Names = Field(default_factory=list)
    """The covariates that predict the switches between states, each centred over the cohort. With
    none, the transition probabilities are fixed."""
    response_time_inputs: Names = Field(default_factory=list)
    """With `response_time: true`, the covariates that predict the log response time, besides a
    constant."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for key in ("choice_inputs", "transition_inputs", "response_time_inputs"):
            names = getattr(self, key)
            if repeated := sorted({name for name in names if names.count(name) > 1}):
                raise ValueError(f"{key} lists {repeated[0]!r} twice.")
            if self._filter_by_tau(names) and key != "transition_inputs":
                raise ValueError(
                    f"`filter: tau` is for transition_inputs; give {key} a number, or `fit`."
                )
            for name, covariate in self.needed_for(names).items():
                if covariate.fits_rates and name not in self.needed_for(self.choice_inputs):
                    raise ValueError(
                        f"the rates of {name!r} are fitted to the choices, so it must be among the "
                        "choice_inputs too. Otherwise give it numbers, or `filter: tau`."
                    )
        return self

    def needed_for(self, names: list[str]) -> dict[str, Covariate]:
        """The declarations that `names` rest on, each after those that it uses."""
        found: dict[str, Covariate] = {}

        def visit(name: str, path: tuple[str, ...]) -> None:
            if name in path:
                loop = " → ".join((*path, name))
                raise ValueError(f"covariates refer to themselves: {loop}. Use `column:`.")
            if name in self.covariates and name not in found:
                for operand in self.covariates[name].operands:
                    visit(operand, (*path, name))
                found[name] = self.covariates[name]

        for name in names:
            visit(name, ())
        return found

    def columns(self) -> list[str]:
        """Every name that stands for a column, and `bias` if it is used but not declared."""
        declared = self.covariates.values()
        used = [*self.choice_inputs, *self.transition_inputs, *self.response_time_inputs]
        used += [name for covariate in declared for name in covariate.operands]
        undeclared = [name for name in used if name not in self.covariates]
        return [*undeclared, *(covariate.column for covariate in declared if covariate.column)]

    def _filter_by_tau(self, names: list[str]) -> bool:
        return any(covariate.filter == "tau" for covariate in self.needed_for(names).values())

    @property
    def uses_tau(self) -> bool:
        return self._filter_by_tau(self.transition_inputs)

    @property
    def fits_rates(self) -> bool:
        return any(c.fits_rates for c in self.needed_for(self.choice_inputs).values())

    def only_inputs(self, *, transitions: bool = True, response_time: bool = True) -> "Inputs":
        """Without other settings, unused declarations, or the parts that are switched off."""
        lists = {
            "choice_inputs": self.choice_inputs,
            "transition_inputs": self.transition_inputs if transitions else [],
            "response_time_inputs": self.response_time_inputs if response_time else [],
        }
        used = self.needed_for([name for names in lists.values() for name in names])
        return Inputs(covariates=used, **lists)
