import json

from statewise.analyses.choice.stored_fits import folds_of
from statewise.choice.cohort.trial_states import heldout_predictions, trial_states
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.storage import design_from
from statewise.pipeline.job import running

with running(snakemake) as job:
    design = design_from(job.load("design"))
    pooled, subjects = job.load("pooled"), job.load("subjects")
    model = ChoiceGLMHMM.from_dataset(pooled)
    model.standard_errors(design)
    table = job.params.table  # simulated trials have none
    job.save_model(model, "model", data_settings=table and json.dumps({"table": table}))
    states = trial_states(design, subjects)
    folds = folds_of(pooled, design)
    states["choice_probability"] = heldout_predictions(design, folds, pooled, subjects)
    job.save(states, "states")
