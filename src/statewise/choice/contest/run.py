"""The contest, as users meet it."""

from collections.abc import Sequence

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from statewise.choice.cohort.folds import Folds, with_scores
from statewise.choice.contest.decision import decide
from statewise.choice.contest.one_fold import Fold, Scores
from statewise.choice.contest.suspects import usual_suspects
from statewise.choice.covariates.design import Design, require_design
from statewise.choice.limits import MAX_PARAMETERS
from statewise.choice.model import ChoiceGLMHMM
from statewise.errors import InputError
from statewise.support.arrays import Floats
from statewise.support.parallel import seeded, thread_map
from statewise.validation.folds import ALL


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
        n_states: The numbers of states to try. If none is above 1, two states are tried.
        folds: How many. With fewer sessions, contiguous blocks take their place: see `Folds`.
        seed: Fixes the folds and the initialisations.
        n_jobs: Threads, which do not change the result; −1 uses every core.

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
    counts = [1, *(sorted(set(tried) - {1}) or [2])]
    split = Folds(design, folds, seed)
    regressors = usual_suspects(design)
    if (
        size := counts[-1] * (len(design.recipe.choices) - 1) * len(regressors.group)
    ) > MAX_PARAMETERS:
        raise InputError(
            f"With {counts[-1]} states the contest has over {size:,} weights; the limit is "
            f"{MAX_PARAMETERS:,}. Try fewer states or, in a study, set `choice.verdict: false`."
        )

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
            "in_blocks": int(len(order) > len(design.session)),
            "tau": design.recipe.tau or np.nan,
        },
    )
    blank = np.full(len(order), np.nan)
    return decide(with_scores(contest, blank, design, split).drop_vars("heldout"))
