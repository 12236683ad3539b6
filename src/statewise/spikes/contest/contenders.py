"""The models that take part in the contest, fitted to one fold's training trials."""

import warnings
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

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
_COMMON_LATENTS = (1, 2, 4)  # enough for up to five states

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


Fits = dict[Contender, Model]


def contenders_in(scores: xr.Dataset) -> list[Contender]:
    return list(map(Contender, scores["kind"].values.tolist(), scores["size"].values.tolist()))


def is_robust(settings: Fitting | SpikeGLMHMM) -> bool:
    return all(getattr(settings, name) == value for name, value in ROBUST.items())


def latent_counts(n_states: int) -> list[int]:
    """1, 2, 4, … and as many latents as it takes to span the rates of `n_states` states."""
    most = n_states - 1
    return sorted({most, *(2**power for power in range(most.bit_length()))})


def fit_latents(
    design: SpikeDesign, start: Model, counts: Iterable[int]
) -> dict[int, SpikeLatents]:
    """For each of the rising `counts`, from the one before; the first from `start`."""
    fits: dict[int, SpikeLatents] = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FitWarning)  # the summaries report how the fits ended
        for count in counts:
            start = fits[count] = SpikeLatents(count).fit(design, start=start)
    return fits


def _fit_rates(
    training: SpikeDesign, starts: Sequence[SpikeGLMHMM], count: int
) -> tuple[SpikeGLMHMM, int]:
    """States on the kernels of whichever start fits better, and that start's position."""
    glm = starts[0]
    unfitted = glm.unfitted_copy(
        n_states=count, states_differ_in=RATES, tolerance=max(glm.tolerance, _TOLERANCE)
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FitWarning)
        tries = [unfitted.unfitted_copy().fit(training, start=start) for start in starts]
    best = int(np.argmax([fit.log_likelihood_ for fit in tries]))
    return tries[best], best


def fit_common(training: SpikeDesign, glm: SpikeGLMHMM) -> Fits:
    """The contenders of every study, from the one-state model `glm`, whose settings states take.

    In `glm`, a neuron's history stands in for whatever is slow in the population, and its
    dispersion for whatever is fast. The latents' fit takes that out, which suits states that
    explain as much. So states that differ in rates try the kernels of both, and keep those
    that fit the training trials better. The usual counts always take part in rates, so that a
    study's short list does not lose the contest.
    """
    latents = fit_latents(training, glm, _COMMON_LATENTS)
    fits: Fits = {Contender(ONE_STATE, 1): glm}
    fits |= {Contender(LATENTS, count): model for count, model in latents.items()}
    starts = [glm, latents[_COMMON_LATENTS[-1]].baseline_]
    for count in USUAL_STATE_COUNTS:
        fits[Contender(RATES, count)], best = _fit_rates(training, starts, count)
        starts = starts[best:]  # once the latents' kernels are better, they are for more states
    return fits


def with_state_count(training: SpikeDesign, fits: Fits, count: int) -> Fits:
    """`fits`, and what `count` states add to the common ones. No other count changes that.

    They bring enough latents to match them, and go on from their rates to kernels of their own.
    """
    fits, latents = dict(fits), fits[Contender(LATENTS, _COMMON_LATENTS[-1])]
    for size in [size for size in latent_counts(count) if size > _COMMON_LATENTS[-1]]:
        if (rival := Contender(LATENTS, size)) not in fits:
            fits[rival] = fit_latents(training, latents, [size])[size]
        latents = fits[rival]
    glm, rates = fits[Contender(ONE_STATE, 1)], fits.get(Contender(RATES, count))
    assert isinstance(glm, SpikeGLMHMM)
    assert isinstance(latents, SpikeLatents)
    if not isinstance(rates, SpikeGLMHMM):
        rates, _ = _fit_rates(training, [glm, latents.baseline_], count)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FitWarning)
        weights = rates.unfitted_copy(states_differ_in=WEIGHTS).fit(training, start=rates)
    return fits | {Contender(RATES, count): rates, Contender(WEIGHTS, count): weights}
