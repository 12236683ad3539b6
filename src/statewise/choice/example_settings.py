"""The settings of `example_mice`, apart from it so that reading a config loads no kernels."""

from typing import Annotated

from pydantic import Field

from statewise.support.settings import Settings


class CohortSettings(Settings):
    """A simulated cohort of mice on the IBL's biased-block task."""

    subjects: Annotated[int, Field(ge=1, le=1_000)] = 6
    """The number of mice."""
    sessions: Annotated[int, Field(ge=1, le=1_000)] = 10
    """The number of sessions per mouse."""
    trials: Annotated[int, Field(ge=10, le=10_000)] = 600
    """The mean number of trials per session."""
