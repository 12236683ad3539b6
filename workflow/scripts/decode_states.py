from statewise.analyses.choice.stored_fits import folds_of
from statewise.choice.cohort.trial_states import heldout_predictions, trial_states
from statewise.choice.model import ChoiceGLMHMM
from statewise.pipeline.choice_files import load_design
from statewise.pipeline.jobs import job
from statewise.store import load_dataset, save_dataset

with job(snakemake.log[0]):
    given, design = snakemake.input, load_design(snakemake.input.design)
    pooled, subjects = load_dataset(given.pooled), load_dataset(given.subjects)
    model = ChoiceGLMHMM.from_dataset(pooled)
    model.standard_errors(design)
    save_dataset(
        model.to_dataset(), snakemake.output.model, settings=model.settings(), inputs=given
    )
    states = trial_states(design, subjects)
    folds = folds_of(pooled, design)
    states["choice_probability"] = heldout_predictions(design, folds, pooled, subjects)
    save_dataset(states, snakemake.output.states, inputs=given)
