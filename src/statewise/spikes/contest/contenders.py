"""The models that take part in the contest, fitted to one fold's training trials."""

import warnings
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from statewise.errors import FitWarning
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.fitted import PAPER_MODEL
from statewise.spikes.fitting.settings import USUAL_STATE_COUNTS, Fitting
from statewise.spikes.latents.model import SpikeLatents
from statewise.spikes.model import SpikeGLMHMM

ONE_STATE, LATENTS, RATES, WEIGHTS = "one state", "latents", "rates", "weights"
STATES = [RATES, WEIGHTS]  # the kinds of contender that have states; the rest are rivals

# The contest always uses the default model, or else bursts and drift would pass for states.
ROBUST = {name: getattr(Fitting(), name) for name in PAPER_MODEL}
# Nats a spike at which the states' EM stops. Later iterations hardly move a held-out score.
_TOLERANCE = 5e-5

Model = SpikeGLMHMM | SpikeLatents


class Contender(NamedTuple):
    kind: str
    size: int  # its states or latents

    @property
    def description(self) -> str:
        return {
            ONE_STATE: "the one-state model",
            LATENTS: f"{self.size} continuous latent{'s' * (self.size > 1)}",
            RATES: f"{self.size} states that differ in their rates alone",
            WEIGHTS: f"{self.size} states with their own kernels",
        }[self.kind]


def is_robust(settings: Fitting | SpikeGLMHMM) -> bool:
    return all(getattr(settings, name) == value for name, value in ROBUST.items())


def latent_counts(n_states: int) -> list[int]:
    """1, 2, 4, … and as many latents as it takes to span the rates of `n_states` states."""
    most = n_states - 1
    return sorted({most, *(2**power for power in range(most.bit_length()))})


def fit_latents(
    design: SpikeDesign, glm: SpikeGLMHMM, counts: Iterable[int]
) -> dict[int, SpikeLatents]:
    """For each of the rising `counts`, from the one before; the first from the one-state model."""
    fits: dict[int, SpikeLatents] = {}
    start: Model = glm
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FitWarning)  # the summaries report how the fits ended
        for count in counts:
            start = fits[count] = SpikeLatents(count).fit(design, start=start)
    return fits


def fit_contenders(
    training: SpikeDesign, glm: SpikeGLMHMM, state_counts: Iterable[int]
) -> dict[Contender, Model]:
    """All of them, from the one-state model `glm`, whose settings the states take.

    In `glm`, a neuron's history stands in for whatever is slow in the population, and its
    dispersion for whatever is fast. The latents' fit takes that out, which suits states that
    explain as much. So states that differ in rates try the kernels of both, and keep those
    that fit the training trials better. States with their own kernels go on from there. The usual
    counts always take part in rates, so that a study's short list does not lose the contest.
    """
    own_kernels = set(state_counts) - {1}
    counts = sorted({*own_kernels, *USUAL_STATE_COUNTS})
    latents = fit_latents(training, glm, latent_counts(counts[-1]))
    models: dict[Contender, Model] = {Contender(ONE_STATE, 1): glm}
    models |= {Contender(LATENTS, count): model for count, model in latents.items()}
    starts = [glm, latents[max(latents)].baseline_]
    template = glm.unfitted_copy(tolerance=max(glm.tolerance, _TOLERANCE))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FitWarning)
        for count in counts:
            unfitted = template.unfitted_copy(n_states=count, states_differ_in=RATES)
            tries = [unfitted.unfitted_copy().fit(training, start=start) for start in starts]
            best = int(np.argmax([fit.log_likelihood_ for fit in tries]))
            rates = models[Contender(RATES, count)] = tries[best]
            starts = starts[best:]  # once the latents' kernels are better, they are for more states
            if count in own_kernels:
                weights = rates.unfitted_copy(states_differ_in=WEIGHTS)
                models[Contender(WEIGHTS, count)] = weights.fit(training, start=rates)
    return models
