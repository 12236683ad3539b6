"""The `spikes` block of a study's config. Each block within it lives with what it sets."""

from typing import Annotated, Literal

from pydantic import Field

from statewise.analyses.spikes.states.settings import Figures
from statewise.io.recordings.settings import RecordingSource
from statewise.spikes.design.settings import Regressors
from statewise.spikes.fitting.settings import USUAL_STATE_COUNTS, Fitting, FoldCount, StateCount
from statewise.spikes.held_out_settings import HeldOut
from statewise.support.settings import Count, Settings

Ablation = Literal[
    "staged_start",
    "unpenalised_start",
    "random_start",
    "no_penalty",
    "large_noise",
    "newton",
    "newton_large_noise",
]


class SpikeStudy(Settings):
    """A study of a population's spikes."""

    source: RecordingSource = Field(default_factory=RecordingSource)
    """Where the recording comes from, and how to read it."""
    design: Regressors = Field(default_factory=Regressors)
    """How spikes are binned, and what predicts them."""
    n_states: Annotated[int, Field(ge=2, le=32)] | Literal["auto"] = 3
    """The number of states that is reported and drawn. `auto` takes the fewest, from 2 up, that no
    other number in `compare_states` clearly beats on held-out trials."""
    compare_states: list[StateCount] = Field(default_factory=list)
    """Other numbers of states to compare with. For `auto`, they are 2, 3 and 4 by default. The
    one-state model is always included."""
    folds: FoldCount = 5
    """The number of cross-validation folds, of whole trials. They serve the verdict, the held-out
    scores and the choice of the number of states."""
    fitting: Fitting = Field(default_factory=Fitting)
    """How each model is fitted."""
    held_out: HeldOut | None = None
    """Set this to take the held-out scores from the paper's test, which leaves out one trial at a
    time and adds a shuffle. By default they come from the `folds` of all the trials."""
    ablations: list[Ablation] = Field(default_factory=list)
    """Variants of the fitting method, which each change one part of it. Each is run from one
    initialisation, with plain EM."""
    ablation_iterations: Count = 100
    """The most EM iterations that an ablation runs."""
    figures: Figures = Field(default_factory=Figures)
    """What the figures of the states show."""
    jobs: Annotated[int, Field(ge=1, le=1000)] | Literal["auto"] = "auto"
    """The most jobs into which a recording's folds, held-out trials or ablations are each split,
    which changes no result. `auto` means 8, but the folds and the ablations of a recording of
    under 2 MB are not split."""

    @property
    def state_counts(self) -> list[int]:
        if self.n_states != "auto":
            return sorted({1, self.n_states, *self.compare_states})
        return [1, *sorted(set(self.compare_states) - {1} or USUAL_STATE_COUNTS)]
