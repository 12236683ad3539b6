from statewise.choice.cohort.folds import Folds
from statewise.choice.covariates.build import build_design
from statewise.choice.storage import design_dataset
from statewise.io.trials.store import load_trials
from statewise.pipeline.job import running

with running(snakemake) as job:
    _, _, tau = job.wildcards.transitions.partition("tau-")
    trials = load_trials(job.input[0])
    design = build_design(trials, job.params.inputs, tau=float(tau) if tau else None)
    # Refuse here, once, what every fit would refuse.
    folds = Folds(design, job.params.folds, job.params.seed)
    design.data.choices_made()
    for fold in folds.labels:  # the design keeps each fold's rates, so that no fit repeats this
        folds.seen_by(design, fold)
    job.save(design_dataset(design))
