from statewise.choice.cohort.folds import Folds
from statewise.choice.covariates.build import build_design
from statewise.choice.storage import design_dataset
from statewise.io.trials.store import load_trials
from statewise.pipeline.jobs import job
from statewise.store import save_dataset

with job(snakemake.log[0]):
    _, _, tau = snakemake.wildcards.transitions.partition("tau-")
    trials = load_trials(snakemake.input[0])
    design = build_design(trials, snakemake.params.inputs, tau=float(tau) if tau else None)
    # Refuse here, once, what every fit would refuse.
    Folds(design, snakemake.params.folds)
    design.data.choices_made()
    save_dataset(design_dataset(design), snakemake.output[0], inputs=snakemake.input)
