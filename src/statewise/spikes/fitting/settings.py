"""The config's `spikes.fitting` block."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from statewise.spikes.distributions.base import distribution_name
from statewise.support.settings import Count, NonNegative, Positive, Settings

StateCount = Annotated[int, Field(ge=1, le=32)]
FoldCount = Annotated[int, Field(ge=2, le=32)]
USUAL_STATE_COUNTS = (2, 3, 4)


class Fitting(Settings):
    """How each model is fitted. `SpikeGLMHMM` takes the same keywords."""

    distribution: Annotated[str, BeforeValidator(distribution_name)] = "negative_binomial"
    """The distribution of a bin's count: `negative_binomial`, with a dispersion for each neuron,
    or `poisson`. In Python it may also be
    [one of your own](development.md#adding-a-count-distribution)."""
    history: Literal["saturating", "linear"] = "saturating"
    """How a neuron's own earlier spikes enter its log rate. `linear` can run away on a burst."""
    drift: bool = True
    """Give each neuron a slow change of rate over the session, which the states share."""
    states_differ_in: Literal["weights", "rates"] = "weights"
    """With `weights`, each state has its own kernels. With `rates`, a state only multiplies each
    neuron's rate in the one-state model, which needs far fewer spikes."""
    min_rate: NonNegative = 0.2
    """Neurons that fire less than this in the training bins, in Hz, are left out."""
    penalty: Literal["cv"] | NonNegative = "cv"
    """The ridge penalty: ρ in ρ‖w‖², which is added to the summed loss. `cv` chooses one for each
    neuron by cross-validation."""
    state_penalty: Positive | None = 200.0
    """How strongly the states' weights are pulled toward one another, while `penalty` applies to
    what they share. With `null`, `penalty` pulls each state's weights toward 0, as in the paper."""
    penalty_folds: FoldCount = 5
    """The number of folds, of whole trials, with which `penalty: cv` chooses."""
    n_starts: Annotated[int, Field(ge=1, le=1000)] = 3
    """The number of initialisations of a fit to all the data, of which the best is kept. Folds and
    ablations have one."""
    start_noise: Positive = 0.25
    """The size of the noise that makes the states differ at initialisation, as a share of ‖w‖."""
    tolerance: NonNegative = 1e-6
    """Stop once an iteration adds less than this to the penalised log-likelihood, in nats per
    spike."""
    max_iterations: Count = 500
    """Stop after this many iterations, with a warning."""
    full_m_step: bool = False
    """Take every M-step to its optimum. By default it is one trust-region step."""
    accelerate: bool = True
    """Extrapolate EM's steps wherever that raises the penalised likelihood."""
