"""The stored results that a question about choices may need, and how each is read from a file."""

from collections.abc import Callable

from statewise.choice.storage import design_from
from statewise.io.trials.store import load_trials
from statewise.store import load_dataset

READERS: dict[str, Callable[[str], object]] = {
    "trials": load_trials,
    "block": lambda file: load_trials(file, table=False).block,
    "condition": lambda file: load_trials(file, table=False).condition,
    "design": lambda file: design_from(load_dataset(file)),  # of the reported model
    "pooled": load_dataset,  # its cross-validated fits to the cohort
    "subjects": load_dataset,  # and to each subject
    "states": load_dataset,  # each trial's posterior, as in states.nc
    "contest": load_dataset,  # `run_contest`'s verdicts, and each trial's drifting bias and gain
    "pooled_grid": load_dataset,  # a list: `pooled` for each number of states
    "set_fits": load_dataset,  # a list: `fit_covariate_set`'s result for each of `covariate_sets`
    "synthetic": load_dataset,  # a list: `fit_synthetic`'s result for each kind of transitions
}
