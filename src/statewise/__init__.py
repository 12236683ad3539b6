"""Find an animal's hidden states, in its choices and in its spikes."""

from importlib import import_module
from typing import Any

from statewise.version import __version__

# Imported on first use, so that a job pays only for the libraries that it needs.
_HOMES = {
    "ChoiceGLMHMM": "statewise.choice.model",
    "SpikeGLMHMM": "statewise.spikes.model",
    "read_recording": "statewise.io.recordings.read",
    "bin_recording": "statewise.spikes.binning",
    "from_counts": "statewise.spikes.binning",
    "build_design": "statewise.choice.building",
    "cross_validate": "statewise.choice.pooled",
    "fit_subjects": "statewise.choice.subjects",
    "Folds": "statewise.choice.folds",
    "fit_pooled": "statewise.choice.pooled",
    "cross_validate_subjects": "statewise.choice.subjects",
    "check_states": "statewise.choice.questions.checks",
    "compare_groups": "statewise.choice.questions.groups",
    "compare_pairwise": "statewise.choice.questions.pairwise",
    "compare_response_time": "statewise.choice.questions.response_time",
    "fit_synthetic": "statewise.choice.questions.recovery",
    "summarise_recovery": "statewise.choice.questions.recovery",
    "FitWarning": "statewise.errors",
    "InputError": "statewise.errors",
    "read_trials": "statewise.io.trials.read",
    "load": "statewise.io.models",
}

__all__ = ["__version__"]
__all__.extend(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'statewise' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
