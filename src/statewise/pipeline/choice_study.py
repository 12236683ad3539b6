"""The `choice` block of a study's config."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from statewise.analyses.choice.signals.settings import SignalColumns, fitted_columns, why_refused
from statewise.choice.covariates.sets import MAX_SETS, CovariateSet, inputs_of_sets
from statewise.choice.covariates.settings import Inputs, Span
from statewise.choice.example_settings import CohortSettings
from statewise.choice.limits import MAX_STARTS, MAX_STATES
from statewise.io.trials.settings import DownloadSettings, TableSettings
from statewise.support.settings import Name

StateCount = Annotated[int, Field(ge=1, le=MAX_STATES)]
StartCount = Annotated[int, Field(ge=1, le=MAX_STARTS)]
Width = Annotated[float, Field(ge=1e-6, le=1e6)]


class ChoiceStudy(Inputs):
    """Where the trials come from, which models to fit, and which analyses to run."""

    table: TableSettings = Field(default_factory=TableSettings)
    """How to read the files that `trials` names."""
    download: DownloadSettings | None = None
    """Download the trials from the IBL, unless `trials` is set."""
    simulate: CohortSettings | None = None
    """Simulate the trials."""

    state_counts: Annotated[list[StateCount], Field(min_length=1)] = [1, 2, 3, 4]
    """The numbers of states, K, to compare. 1 and the reported K are always included."""
    taus: Annotated[list[Span], Field(min_length=1, max_length=100)] = [2, 4, 8, 16]
    """The spans τ, in trials, to compare for the moving averages that have `filter: tau`. The
    reported τ is always included."""
    n_states: StateCount | Literal["auto"] = "auto"
    """The number of states to report. If [the verdict](verdict.md) supports states, `auto` takes
    its number, and otherwise the number that describes the choices best in cross-validation."""
    tau: Span | Literal["auto"] = "auto"
    """The τ to report. `auto` takes the one that cross-validation prefers."""
    also_show: list[StateCount] = []
    """Other numbers of states to draw the figures for."""
    folds: Annotated[int, Field(ge=2, le=100)] = 5
    """The number of cross-validation folds. They hold whole sessions, balanced within each subject,
    or contiguous blocks of trials if there are fewer sessions than folds."""

    method: Literal["quasi-newton", "em"] = "quasi-newton"
    """The optimiser. `em`, expectation-maximisation, is the paper's algorithm, and is slower."""
    pooled_starts: StartCount = 20
    """The number of initialisations for each fit to the whole cohort (a pooled fit)."""
    subject_starts: StartCount = 50
    """The number of initialisations, around the pooled fit, for each fit to one subject."""
    prior_sd: Width = 4.0
    """The standard deviation σ of the Gaussian prior on every parameter."""
    weight_prior_sd: Width | None = None
    """A separate σ for the choice weights."""
    transition_prior_sd: Width | None = None
    """A separate σ for the transition weights."""
    pooling: Literal["partial", "none"] = "partial"
    """`partial` centres each subject's prior on the population, with a spread learned from
    training data. `none` gives each subject the zero-centred prior, as in the paper."""
    jobs: Annotated[int, Field(ge=1, le=1000)] | Literal["auto"] = "auto"
    """The number of jobs that share each slow stage. `auto` [sizes them to the
    data](clusters.md#how-the-work-is-split). It changes no result."""

    prior_sds: Annotated[list[Width], Field(max_length=100)] = []
    """Values of σ to compare by cross-validation, in unpooled fits to each subject."""
    recovery: bool = False
    """Simulate each subject from its fit, refit, and compare with the truth."""
    recovery_starts: StartCount = 5
    """The number of initialisations for each fit to one simulated subject."""
    verdict: bool = True
    """Compare the states with the best model that has none, and open the report with [the
    result](verdict.md)."""
    checks: bool = True
    """Compare with the lapse model; draw posterior predictive checks and calibration."""
    covariate_sets: dict[Name, CovariateSet] = Field(default_factory=dict, max_length=MAX_SETS)
    """Other sets of inputs by name, to compare with the study's own on held-out choices."""
    across_days: bool = False
    """Let each state's weights change from session to session, and compare with static states."""
    pairwise: bool = False
    """Compare with a model whose transition weights also depend on the state that is left."""
    response_time: bool = False
    """Compare with a model that also explains the response time."""
    signals: SignalColumns = Field(default_factory=list)
    """Columns that are not fitted, such as `[pupil, response_time]`, to [compare with the
    states](signals.md). An entry is a column's name, or has the keys below."""

    @model_validator(mode="before")
    @classmethod
    def _downloads_are_the_ibls(cls, given: Any) -> Any:
        downloads = isinstance(given, dict) and given.get("download") is not None
        return {"table": {"format": "ibl"}} | given if downloads else given

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        if self.download and self.simulate:
            raise ValueError("give `download` or `simulate`, not both.")
        if self.simulate and self.table != TableSettings():
            raise ValueError("`table` has no effect on simulated trials. Remove it.")
        if self.pairwise and not self.transition_inputs:
            raise ValueError("`pairwise` needs `transition_inputs`.")
        outcome = self.table.outcome.column if self.table.outcome else None
        fitted = [*fitted_columns(self), *filter(None, [self.table.choice, outcome])]
        if reason := why_refused(self.signals, fitted):
            raise ValueError(reason)
        inputs_of_sets(self, self.covariate_sets)
        return self

    @property
    def state_grid(self) -> list[int]:
        reported = [] if self.n_states == "auto" else [self.n_states]
        return sorted({1, *self.state_counts, *self.also_show, *reported})

    @property
    def tau_grid(self) -> list[float]:
        """Empty if no covariate uses τ."""
        reported = [] if self.tau == "auto" else [self.tau]
        return sorted({*self.taus, *reported}) if self.uses_tau else []

    @property
    def contest_tau(self) -> float | None:
        """The τ of the contest, which comes before τ is chosen: for `auto`, the middle one."""
        if not (grid := self.tau_grid):
            return None
        return grid[len(grid) // 2] if self.tau == "auto" else self.tau

    def contest_options(self, seed: int) -> dict[str, Any]:
        """Arguments for `run_contest`."""
        return {"n_states": self.state_grid, "folds": self.folds, "seed": seed}

    def model_options(self, n_starts: int, seed: int) -> dict[str, Any]:
        """Arguments for `ChoiceGLMHMM`, all but the number of states."""
        keys = {"method", "prior_sd", "weight_prior_sd", "transition_prior_sd"}
        return self.model_dump(include=keys) | {"n_starts": n_starts, "seed": seed}
