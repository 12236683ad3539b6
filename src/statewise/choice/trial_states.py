"""Each trial's state, under its subject's own fit to all of its sessions."""

import numpy as np
import xarray as xr

from statewise.choice.datasets import model_from, session_labels
from statewise.choice.design import Design


def trial_states(design: Design, subject_fits: xr.Dataset) -> xr.Dataset:
    """`posterior` (trial, state), `viterbi` (trial,) and `choice_probability` (trial, choice).

    The last uses earlier trials only, though the parameters were fitted to them all.
    """
    n_trials, choices = len(design.data.y), design.recipe.choices
    posterior = np.empty((n_trials, subject_fits.sizes["state"]))
    path, predicted = np.empty(n_trials, np.int64), np.empty((n_trials, len(choices)))
    for subject in design.subjects:
        model, sessions = model_from(subject_fits, subject=subject), design.sessions_of(subject)
        own, rows = design.subset(sessions), design.data.rows_of(sessions)
        posterior[rows], path[rows] = model.posterior(own), model.viterbi(own)
        predicted[rows] = model.predict_proba(own)
    variables = {
        "posterior": (("trial", "state"), posterior),
        "viterbi": (("trial",), path.astype(np.int8)),
        "choice_probability": (("trial", "choice"), predicted),
    }
    labels = {"state": model.state_names_, "choice": choices}
    return xr.Dataset(
        variables | session_labels(design), labels, {"simulated": int(design.simulated)}
    )
