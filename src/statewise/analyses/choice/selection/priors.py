"""What cross-validation says about σ, the width of the prior."""

from collections.abc import Mapping, Sequence

import xarray as xr

from statewise.choice.cohort.folds import Folds
from statewise.choice.cohort.scores import heldout_bits, score_grid
from statewise.choice.cohort.subject_fits import cross_validate_subjects
from statewise.choice.covariates.design import Design
from statewise.choice.model import ChoiceGLMHMM
from statewise.support.parallel import thread_map
from statewise.validation.convergence import Stage, with_stages
from statewise.validation.findings import Finding, with_findings


def search_priors(
    model: ChoiceGLMHMM, design: Design, folds: Folds, pooled: xr.Dataset, widths: Sequence[float]
) -> xr.Dataset:
    """Fit each subject alone at each of the `widths`, from the `pooled` fits, and score them."""

    def at_width(sd: float) -> xr.Dataset:
        narrowed = model.unfitted_copy(prior_sd=sd, weight_prior_sd=None, transition_prior_sd=None)
        return cross_validate_subjects(
            narrowed, design, folds, pooled, partial_pooling=False, judge=False
        )

    fits = dict(zip(widths, thread_map(at_width, widths, progress="Prior widths"), strict=True))
    stages = (Stage.of(f"Unpooled, σ = {sd:g}", one) for sd, one in fits.items())
    return with_stages(score_priors(fits), stages)


def score_priors(fits: Mapping[float, xr.Dataset]) -> xr.Dataset:
    """The held-out `bits` and `fold_bits` of the subjects' own fits at each `prior_sd`."""
    scores = score_grid({(sd,): fits[sd] for sd in fits}, {"prior_sd": sorted(fits)})
    bits = heldout_bits(scores)
    best = float(bits.idxmax("prior_sd"))
    summary = scores.drop_vars("log_likelihood").assign(
        bits=bits, fold_bits=heldout_bits(scores, "session_fold").rename(session_fold="fold")
    )
    meaning = "The σ with the best held-out score in unpooled fits to each subject"
    return with_findings(summary, [Finding("best_prior_sd", meaning, best)])
