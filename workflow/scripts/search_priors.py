from statewise.analyses.choice.selection.priors import score_priors
from statewise.choice.cohort.folds import Folds
from statewise.choice.cohort.subject_fits import cross_validate_subjects
from statewise.choice.model import ChoiceGLMHMM
from statewise.pipeline.choice_files import load_design
from statewise.pipeline.jobs import job
from statewise.store import load_dataset, save_dataset
from statewise.support.parallel import thread_map
from statewise.validation.convergence import Stage, with_stages

with job(snakemake.log[0]):
    settings, design = snakemake.params.settings, load_design(snakemake.input.design)
    folds, widths = Folds(design, settings["folds"], settings["seed"]), settings["prior_sds"]
    model = ChoiceGLMHMM(n_jobs=snakemake.threads, **settings["model"])
    pooled = load_dataset(snakemake.input.pooled)

    def at_width(sd):
        narrowed = model.unfitted_copy(prior_sd=sd, weight_prior_sd=None, transition_prior_sd=None)
        return cross_validate_subjects(
            narrowed, design, folds, pooled, partial_pooling=False, judge=False
        )

    fits = dict(zip(widths, thread_map(at_width, widths, progress="Prior widths"), strict=True))
    stages = (Stage.of(f"Unpooled, σ = {sd:g}", one) for sd, one in fits.items())
    summary = with_stages(score_priors(fits), stages)
    save_dataset(summary, snakemake.output[0], settings=settings, inputs=snakemake.input)
