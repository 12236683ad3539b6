"""The config's `choice.signals`."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from statewise.choice.covariates.settings import Inputs
from statewise.support.settings import Bounds, Name, Settings

MAX_SIGNALS = 20


class SignalColumn(Settings):
    """A column of numbers that is compared with the states. Empty cells are gaps."""

    column: Name
    """The column. `response_time` also stands for `table.response_time`."""
    valid: Bounds | None = None
    """Values outside these bounds are gaps too. By default, a pupil's size of 0 is, unless the
    column also has negative values."""


def _listed(given: Any) -> list[Any]:
    entries = given if isinstance(given, list | tuple) else [given]
    return [one if isinstance(one, Mapping | Settings) else {"column": one} for one in entries]


SignalColumns = Annotated[
    list[SignalColumn], BeforeValidator(_listed), Field(max_length=MAX_SIGNALS)
]


class Signals(Settings):
    """`choice.signals` by itself, as the library takes it."""

    signals: SignalColumns


def fitted_columns(inputs: Inputs) -> list[str]:
    """The columns that the choices or the transitions depend on."""
    return inputs.only_inputs(response_time=False).columns()


def why_refused(signals: list[SignalColumn], fitted: list[str]) -> str:
    """What is wrong with these signals, given the columns that the model sees, or ""."""
    names = [signal.column.strip().casefold() for signal in signals]
    for signal, name in zip(signals, names, strict=True):
        if names.count(name) > 1:
            return f"`signals` lists {signal.column!r} twice."
        if name in (column.strip().casefold() for column in fitted):
            return (
                f"the signal {signal.column!r} is also fitted. The states are inferred from it, so "
                "they would follow it whatever the truth. Take it out of `signals`, or out of the "
                "model."
            )
    return ""
