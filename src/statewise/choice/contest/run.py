"""The contest, as users meet it."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from statewise.choice.cohort.folds import Folds
from statewise.choice.contest.decision import decide
from statewise.choice.contest.scoring import join_scores, score_contestants
from statewise.choice.covariates.design import Design, require_design
from statewise.choice.model import ChoiceGLMHMM
from statewise.errors import InputError


def run_contest(
    design: Design,
    n_states: Sequence[int] = (2, 3, 4),
    folds: int = 5,
    *,
    seed: int = 0,
    n_jobs: int = 1,
) -> xr.Dataset:
    """Do hidden states predict held-out sessions better than the best account without them?

    Both sides get the design's covariates, the usual suspects that it lacks, slow and daily drift,
    and a fit to each subject. On one side some weights jump between states, and on the other the
    same weights glide, or else are drawn afresh on each trial.

    Args:
        design: From `build_design`. Its transition inputs, if it has any, are tested too.
        n_states: The numbers of states to try. If none is above 1, two states are tried. Any
            that would have over 3,000 weights are left out.
        folds: How many. With fewer sessions, contiguous blocks take their place: see `Folds`.
        seed: Fixes the folds and the initialisations.
        n_jobs: Threads, which do not change the result; −1 uses every core. Large designs get
            fewer, to save memory.

    Returns:
        `verdict`: "supported", "rival wins" or "cannot tell". `gain` (estimate,): the states' gain
        in bits a held-out trial, with its 95% interval. `best_n_states`, which is 1 unless states
        are supported. `subject_verdict` and `subject_gain`, for each subject.
        `transition_inputs_supported` and `input_gain`. `bias` and `stimulus_gain`
        (path, trial, choice) are the weights of a GLM with the design's covariates in which these
        two drift. The path is "causal" (from earlier trials only) or "smoothed". The gain is in
        logits for one standard deviation of the stimulus's effect, or NaN if there is no stimulus.
        The variables `heldout_…` hold each session's log-likelihood in nats.

    Example:
        >>> import statewise as sw
        >>> from statewise.choice.example_mice import example_design
        >>> contest = sw.run_contest(example_design(), n_states=[2], folds=2)
        >>> contest["verdict"].item() in ("supported", "rival wins", "cannot tell")
        True
        >>> contest["bias"].dims
        ('path', 'trial', 'choice')
    """
    require_design(design)
    design.data.choices_made()  # refuses a design with fewer than two
    tried = np.atleast_1d(n_states).tolist()
    for count in tried or [2]:
        ChoiceGLMHMM(count, seed=seed, n_jobs=n_jobs).check_settings()
    if not isinstance(folds, int | np.integer):
        raise InputError(f"folds must be a whole number, not {folds!r}.")
    scores = score_contestants(design, tried, Folds(design, folds, seed), seed, n_jobs)
    return decide(join_scores([scores]))
