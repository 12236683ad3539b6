from statewise.choice.datasets import model_from
from statewise.choice.trial_states import trial_states
from statewise.io.choice_fits import load_design
from statewise.io.store import load_dataset, save_dataset
from statewise.jobs import job

with job(snakemake.log[0]):
    given, design = snakemake.input, load_design(snakemake.input.design)
    model = model_from(load_dataset(given.pooled))
    model.standard_errors(design)
    save_dataset(
        model.to_dataset(), snakemake.output.model, settings=model.settings(), inputs=given
    )
    states = trial_states(design, load_dataset(given.subjects))
    save_dataset(states, snakemake.output.states, inputs=given)
