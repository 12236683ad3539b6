"""Find an animal's hidden states, in its choices and in its spikes."""

import gc
import sys
from importlib import import_module
from typing import Any

from statewise.version import __version__

# A workflow job would spend a tenth of its short life searching new objects for garbage.
if hasattr(sys.modules.get("__main__"), "snakemake"):
    gc.set_threshold(200_000)

# Imported on first use, so that a job pays only for the libraries that it needs.
_HOMES = {
    "ChoiceGLMHMM": "statewise.choice.model",
    "DriftingGLM": "statewise.choice.drift.model",
    "DynamicGLMHMM": "statewise.choice.dynamic.model",
    "SpikeGLMHMM": "statewise.spikes.model",
    "SpikeLatents": "statewise.spikes.latents.model",
    "read_recording": "statewise.io.recordings.read",
    "bin_recording": "statewise.spikes.design.binning",
    "from_counts": "statewise.spikes.design.binning",
    "build_design": "statewise.choice.covariates.build",
    "cross_validate": "statewise.analyses.cross_validation",
    "run_contest": "statewise.choice.contest.run",
    "fit_subjects": "statewise.choice.cohort.subject_fits",
    "fit_rates": "statewise.choice.cohort.subject_rates",
    "compare_rates": "statewise.analyses.choice.rates.summary",
    "Folds": "statewise.choice.cohort.folds",
    "fit_pooled": "statewise.choice.cohort.pooled_fits",
    "cross_validate_subjects": "statewise.choice.cohort.subject_fits",
    "check_states": "statewise.analyses.choice.checks.summary",
    "compare_across_days": "statewise.analyses.choice.across_days.summary",
    "compare_conditions": "statewise.analyses.choice.conditions.summary",
    "compare_covariate_sets": "statewise.analyses.choice.covariate_sets.summary",
    "measure_detection": "statewise.analyses.choice.detection.summary",
    "compare_groups": "statewise.analyses.choice.groups.summary",
    "compare_pairwise": "statewise.analyses.choice.pairwise.summary",
    "compare_response_time": "statewise.analyses.choice.response_time.summary",
    "compare_signals": "statewise.analyses.choice.signals.summary",
    "compare_neurons": "statewise.analyses.joint.neurons.summary",
    "fit_synthetic": "statewise.analyses.choice.recovery.synthetic_fits",
    "summarise_recovery": "statewise.analyses.choice.recovery.summary",
    "FitWarning": "statewise.errors",
    "InputError": "statewise.errors",
    "read_trials": "statewise.io.trials.read",
    "load": "statewise.io.models",
    "apply_model": "statewise.io.apply",
}

__all__ = ["__version__"]
__all__.extend(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'statewise' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
