"""The contest, as users meet it."""

import os
from collections.abc import Sequence

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from statewise.choice.cohort.folds import Folds, with_scores
from statewise.choice.contest.decision import decide
from statewise.choice.contest.one_fold import Fold, Scores
from statewise.choice.contest.suspects import usual_suspects
from statewise.choice.covariates.design import Design, require_design
from statewise.choice.model import ChoiceGLMHMM
from statewise.errors import InputError
from statewise.support.arrays import Floats
from statewise.support.parallel import seeded, thread_map
from statewise.validation.folds import ALL

_MOST_WEIGHTS = 3_000  # of all states together. The time grows as the cube of their number
_MOST_VALUES = 90_000_000  # of regressors, in all the folds that run at once: about 3 GB


class ContestTooLarge(InputError):
    """Even two states have too many weights. A study goes on without its verdict."""


def _affordable(counts: list[int], n_weights: int) -> list[int]:
    """Those of `counts` that can be fitted with `n_weights` in each state, or else 1 and 2."""
    if 2 * n_weights > _MOST_WEIGHTS:
        raise ContestTooLarge(
            f"There are too many choices or covariates for the contest: two states would have "
            f"{2 * n_weights:,} weights, and the limit is {_MOST_WEIGHTS:,}."
        )
    fewer = [count for count in counts if count * n_weights <= _MOST_WEIGHTS]
    return fewer if len(fewer) > 1 else [1, 2]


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
    asked = [1, *(sorted(set(tried) - {1}) or [2])]
    split = Folds(design, folds, seed)
    regressors = usual_suspects(design)
    counts = _affordable(asked, (len(design.recipe.choices) - 1) * len(regressors.group))
    cores = (os.cpu_count() or 1) if n_jobs == -1 else n_jobs
    n_jobs = min(cores, max(_MOST_VALUES // regressors.X.size, 1))

    def fit(label: str) -> Scores | tuple[Floats, Floats]:
        seen = split.seen_by(design, label)
        training = np.arange(len(design.session)) if label == ALL else split.train(label)
        fold = Fold(seen, regressors if seen is design else usual_suspects(seen), training)
        if label == ALL:
            return fold.paths()
        return fold.score(split.test(label), counts, seeded(seed, "contest", label))

    *by_fold, paths = thread_map(fit, [*split.labels[1:], ALL], n_jobs)
    scores = [one for one in by_fold if isinstance(one, Scores)]
    order = np.argsort(np.concatenate([split.test(label) for label in split.labels[1:]]))

    def gathered(dims: list[str], parts: Sequence[ArrayLike]) -> tuple[object, ...]:
        return [*dims, "session"], np.concatenate(parts, axis=-1)[..., order], {"units": "nats"}

    drifting, mixture, switching, glms = zip(*scores, strict=True)
    added = [name for name in glms[0] if all(name in one for one in glms)]
    along = ("path", "trial", "choice")
    contest = xr.Dataset(
        {
            "heldout_drifting": gathered(["fit"], drifting),
            "heldout_mixture": gathered(["fit"], mixture),
            "heldout_switching": gathered(["n_states", "transitions", "fit"], switching),
            "heldout_glm": gathered(["added"], [[one[name] for name in added] for one in glms]),
            "bias": (along, paths[0], {"units": "logits"}),
            "stimulus_gain": (along, paths[1], {"units": "logits"}),
        },
        {
            "n_states": counts,
            "transitions": ["fixed", "driven"],
            "fit": ["cohort", "subject"],
            "added": added,
            "path": ["causal", "smoothed"],
            "choice": design.recipe.choices[1:],
        },
        {
            "simulated": int(design.simulated),
            "has_stimulus": int(regressors.stimulus.any()),
            "has_outcome": int(not np.isnan(design.outcome).all()),
            "has_inputs": int(design.data.U.shape[1] > 0),
            "most_states_asked": asked[-1],
            "in_blocks": int(len(order) > len(design.session)),
            "tau": design.recipe.tau or np.nan,
        },
    )
    blank = np.full(len(order), np.nan)
    return decide(with_scores(contest, blank, design, split).drop_vars("heldout"))
