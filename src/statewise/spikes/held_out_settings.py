"""The config's `spikes.held_out` block."""

from typing import Annotated

from pydantic import Field

from statewise.support.settings import Condition, Settings


class HeldOut(Settings):
    """The trials of the paper's leave-one-trial-out test. Each fit trains on the rest of them."""

    where: Condition = Field(default_factory=dict)
    """Use only trials with these values."""
    first: Annotated[int, Field(ge=2)] | None = 40
    """Use only this many, from the first; `null` uses all. Each costs two fits."""
