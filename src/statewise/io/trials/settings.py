"""The config's `choice.table` and `choice.download` blocks."""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from statewise.choice.limits import MAX_CHOICES
from statewise.data.cells import fold
from statewise.errors import suggest
from statewise.support.settings import Settings, written_as


def _listed(given: Any) -> list[Any]:
    values = given if isinstance(given, list | tuple) else [given]
    return [str(value) if isinstance(value, date) else value for value in values]


def _name(given: Any) -> Any:
    if isinstance(given, bool):
        raise ValueError("YAML takes yes, no, on, off, true and false for booleans: add quotes.")
    return str(given) if isinstance(given, int | float | date) else given


def _keys(given: Any) -> Any:
    return [] if given is None else _listed(given)


def _column_alone(given: Any) -> Any:
    return given if isinstance(given, Mapping | Settings) else {"column": given}


def _named_by_value(given: Any) -> Any:
    if not isinstance(given, list | tuple):
        return given
    return {str(_name(value)): value for value in given}


MAX_LEVELS = 12  # of a condition: each adds a copy of the parameters to every subject's fit

Value = bool | int | float | str | None
Values = Annotated[list[Value], BeforeValidator(_listed)]
Name = Annotated[str, BeforeValidator(_name), Field(min_length=1)]
Names = Annotated[list[Name], BeforeValidator(_keys)]


class SideColumn(Settings):
    """A column that points at one of the choices, by its values or by its sign."""

    column: Name
    """The column. Given alone, it has the same values as the choice column."""
    values: dict[Name, Values] | None = None
    """Each choice's values in this column."""
    neither: Values = Field(default_factory=list)
    """Values that point at no choice, as an empty cell does."""
    positive: Name | None = None
    """For two choices and a column of numbers: the choice that values above `zero` point at."""
    zero: float = 0.0
    """The value that points at neither choice, with `positive`."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.positive is not None and (self.values or self.neither):
            raise ValueError("give either `positive` or `values` and `neither`.")
        if self.positive is None and self.zero:
            raise ValueError("`zero` needs `positive`.")
        return self


class OutcomeColumn(Settings):
    """The column that says whether a trial was rewarded."""

    column: Name
    """The column."""
    rewarded: Values = [1]
    """The values of rewarded trials; 1 also matches true."""
    unrewarded: Values = [0, -1]
    """The values of the other trials; 0 also matches false."""
    above: float | None = None
    """For a column of amounts: rewarded if above this, in place of the two lists."""


class TimeColumn(Settings):
    """The column of response times."""

    column: Name
    """The column."""
    since: Name | None = None
    """A column to subtract, such as stimulus onset, if `column` is a clock time."""
    unit: Literal["s", "ms"] = "s"
    """The unit of both."""


class ConditionColumn(Settings):
    """A column that the experimenter varied within each subject, by session or by trial."""

    column: Name
    """The column. A trial whose cell is empty is fitted, but is not compared."""
    levels: dict[Name, Values] = Field(default_factory=dict, max_length=MAX_LEVELS)
    """Each level's name and values, as in `{saline: 0, drug: 1}`, or a list of the values. The
    others are compared with the first. By default that is a word such as control, saline or off,
    or else the lowest."""

    @field_validator("levels", mode="before")
    @classmethod
    def _name_by_value(cls, given: Any) -> Any:
        return _named_by_value(given)

    @model_validator(mode="after")
    def _has_two(self) -> Self:
        if len(self.levels) == 1:
            raise ValueError("`levels` must name at least two levels.")
        return self


class RowFilter(Settings):
    """Rows whose value in one column is among `values`, or else from `min` to `max`."""

    values: Values | None = None
    """The values; `null` is an empty cell."""
    min: float | None = None
    """The lowest value, included."""
    max: float | None = None
    """The highest value, included."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.values is None) == (self.min is None and self.max is None):
            raise ValueError("give either values, or `min`, `max` or both.")
        return self


def _values_alone(given: Any) -> Any:
    return given if isinstance(given, Mapping | Settings) else {"values": _listed(given)}


Filters = dict[Name, Annotated[RowFilter, BeforeValidator(_values_alone)]]

# The IBL's codes (+1 reports left), and the paper's rule for sessions.
_IBL = {
    "choices": {"left": 1, "right": -1},
    "no_response": [0],
    "answer": {"column": "rewarded_side", "values": {"left": "left", "right": "right"}},
    "outcome": "feedbackType",
    "block": {"column": "probabilityLeft", "positive": "left", "zero": 0.5},
    "required_blocks": [0.2, 0.5, 0.8],
    "max_no_response": 49,
}


class TableSettings(Settings):
    """What a trial table's columns and values mean, and which trials to keep."""

    format: Literal["table", "ibl"] = "table"
    """`ibl` knows the IBL's columns and file names, and applies the paper's rule for sessions."""
    sheet: Names = Field(default_factory=list)
    """The Excel sheets or NWB interval tables to read. Several make a column named `sheet`."""
    file_names: str | None = None
    """Makes columns from the end of each file's path, as in `<subject>/day_<session>_*`."""
    subject: Names = ["subject"]
    """The column or columns that name the subject; `null` if there is only one subject."""
    session: Names = ["session"]
    """The column or columns that tell a subject's sessions apart."""
    order: Names = Field(default_factory=list)
    """The column or columns that order a session's trials; by default, the file's order."""
    choice: Name | None = "choice"
    """The column of choices; `null` derives two choices from `answer` and `outcome`."""
    choices: dict[Name, Values] = Field(default_factory=dict, max_length=MAX_CHOICES)
    """Each choice's name and values, or a list of the values. The first is the reference."""
    no_response: Values = Field(default_factory=list)
    """Values that mean no response, as an empty cell does; `outcome`'s if `choice` is `null`."""
    no_response_as: Name | None = None
    """A name, such as `miss`, under which no response is fitted as a further choice. History
    covariates stay as they are without it."""
    go: Name | None = None
    """For a go/no-go or detection task: the choice that reports the signal, which is present where
    that choice is the `answer`. The study then reports hit rate, false alarms and d′ by state."""
    answer: Annotated[SideColumn, BeforeValidator(_column_alone)] | None = None
    """The choice that would have been rewarded."""
    one_correct: bool = False
    """Exactly one of two choices is rewarded on each trial, so `outcome` gives the answer. Not
    for probabilistic rewards, where that would pass the choice off as a stimulus."""
    outcome: Annotated[OutcomeColumn, BeforeValidator(_column_alone)] | None = None
    """Whether the trial was rewarded; by default, whether the choice was the `answer`."""
    block: Annotated[SideColumn, BeforeValidator(_column_alone)] | None = None
    """The choice that the current block favours; by default, the best by `reward_probabilities`."""
    reward_probabilities: dict[Name, Name | None] = Field(default_factory=dict)
    """For each choice, the column of its probability of reward, as in `{left: p_left, right:
    p_right}`; `null` for one that never pays. Simulated choices are rewarded by these."""
    baited: bool | Literal["auto"] = "auto"
    """Whether a reward waits until it is collected. `auto` tells that from the outcomes."""
    response_time: Annotated[TimeColumn, BeforeValidator(_column_alone)] | None = None
    """Response times."""
    group: Name | None = None
    """A column that is constant within a subject, such as genotype."""
    condition: Annotated[ConditionColumn, BeforeValidator(_column_alone)] | None = None
    """A column that changes within a subject, such as a drug or a laser, whose effect to test."""
    keep: Filters = Field(default_factory=dict)
    """Keep only the rows that pass all of these, as in `{phase: test, level: {min: 2}}`."""
    drop: Filters = Field(default_factory=dict)
    """Drop the rows that pass any of these."""
    forced: Filters = Field(default_factory=dict)
    """The rows that pass any of these are forced trials, as in `{trial_type: forced}`. Their
    choices and outcomes count as history, but are neither fitted nor scored."""
    subjects: Names = Field(default_factory=list)
    """Keep only these subjects."""
    required_blocks: Values = Field(default_factory=list)
    """Keep only sessions whose `block` column takes all of these values and no other."""
    max_no_response: Annotated[int, Field(ge=0)] | None = None
    """Drop sessions with more trials than this without a response."""
    min_sessions: Annotated[int, Field(ge=1)] = 1
    """Drop subjects who are left with fewer sessions than this."""
    max_sessions: Annotated[int, Field(ge=1)] | None = None
    """Drop subjects who are left with more sessions than this."""

    @model_validator(mode="before")
    @classmethod
    def _fill_in_the_ibl(cls, given: Any) -> Any:
        is_ibl = isinstance(given, Mapping) and given.get("format") == "ibl"
        return {**_IBL, **given} if is_ibl else given

    @field_validator("choices", mode="before")
    @classmethod
    def _name_by_value(cls, given: Any) -> Any:
        return _named_by_value(given)

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if len(self.choices) == 1:
            raise ValueError("`choices` must name at least two choices.")
        for key, side in (("answer", self.answer), ("block", self.block)):
            if side is None:
                continue
            for name in [side.positive] if side.positive else side.values or ():
                if name not in self.choices:
                    hint = suggest(name, self.choices)
                    raise ValueError(f"`{key}` names {name!r}, which is not in `choices`. {hint}")
            if side.positive and len(self.choices) != 2:
                raise ValueError(f"`{key}.positive` needs two choices; use `{key}.values`.")
        if self.choice is None and not (self.answer and self.outcome and len(self.choices) == 2):
            raise ValueError("`choice: null` needs `answer`, `outcome` and two `choices`.")
        if self.one_correct and not (self.outcome and len(self.choices) == 2):
            raise ValueError("`one_correct` needs `outcome` and two `choices`.")
        if self.reward_probabilities and self.reward_probabilities.keys() != self.choices.keys():
            raise ValueError(
                f"`reward_probabilities` needs a column for each of {', '.join(self.choices)}."
            )
        if self.reward_probabilities and self.outcome is None:
            raise ValueError("`reward_probabilities` needs `outcome`.")
        if self.baited is True and not self.reward_probabilities:
            raise ValueError("`baited` needs `reward_probabilities`.")
        if self.required_blocks and self.block is None:
            raise ValueError("`required_blocks` needs a `block` column.")
        if self.condition:
            taken = {"choice": self.choice, "group": self.group}
            taken["outcome"] = self.outcome.column if self.outcome else None
            for key, column in taken.items():
                if fold(column) == fold(self.condition.column):
                    raise ValueError(f"`condition` and `{key}` cannot both be {column!r}.")
        if self.min_sessions > (self.max_sessions or self.min_sessions):
            raise ValueError("`min_sessions` is above `max_sessions`.")
        return self

    @model_validator(mode="after")
    def _special_choices_exist(self) -> Self:
        if self.no_response_as and fold(self.no_response_as) in map(fold, self.choices):
            raise ValueError(
                f"`no_response_as` names a further choice, but `choices` has "
                f"{self.no_response_as!r} already. List its values in `no_response` instead."
            )
        if self.no_response_as and len(self.choices) == MAX_CHOICES:
            raise ValueError(f"`no_response_as` would make more than {MAX_CHOICES} choices.")
        if self.go and self.go not in self.choices:
            hint = suggest(self.go, self.choices)
            raise ValueError(f"`go` names {self.go!r}, which is not in `choices`. {hint}")
        if self.go and not (len(self.choices) == 2 and (self.answer or self.one_correct)):
            raise ValueError("`go` needs two `choices`, and `answer` to tell the signal trials.")
        return self

    def label_columns(self) -> list[str]:
        """The columns whose values are names."""
        condition = self.condition.column if self.condition else None
        return [*self.subject, *self.session, *filter(None, [self.group, condition])]

    def columns(self) -> list[str]:
        """Every column that these settings name."""
        roles = (self.answer, self.outcome, self.block, self.response_time)
        others = (self.choice, self.response_time.since if self.response_time else None)
        return [
            *self.label_columns(),
            *self.order,
            *(role.column for role in roles if role),
            *filter(None, others),
            *filter(None, self.reward_probabilities.values()),
            *self.keep,
            *self.drop,
            *self.forced,
        ]


_ADDRESS = written_as(
    r"https?://[^@]+", "must start with https:// or http://, and hold no user name or password."
)


class DownloadSettings(Settings):
    """A release of the IBL's trial tables. The login comes from ONE or the environment."""

    tag: str = "2023_Q1_Mohammadi_et_al"
    """The release's tag."""
    subjects: Names = Field(default_factory=list)
    """Download only these mice."""
    url: Annotated[str, _ADDRESS] = "https://openalyx.internationalbrainlab.org"
    """The Alyx database."""
