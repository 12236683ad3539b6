"""The stored results that a question about spikes may need, and how each is read from a file."""

from collections.abc import Callable

from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.model import SpikeGLMHMM
from statewise.store import load_dataset


def _model(file: str) -> SpikeGLMHMM:
    return SpikeGLMHMM.from_dataset(load_dataset(file))


READERS: dict[str, Callable[[str], object]] = {
    "design": lambda file: SpikeDesign.from_dataset(load_dataset(file)),
    "model": _model,  # the reported fit to all the data
    "glm": _model,  # the one-state fit to all the data
    "models": _model,  # a list: the same for each number of states, in rising order
    # Lists, with the share of each job that the stage was split into.
    "held_out": load_dataset,  # empty, unless the study leaves out one trial at a time
    "folds": load_dataset,
    "ablations": load_dataset,
}
