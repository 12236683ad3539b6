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
    Folds(design, job.params.folds)
    design.data.choices_made()
    job.save(design_dataset(design))
