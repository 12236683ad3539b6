from statewise.analyses.choice.selection.summary import score_subjects
from statewise.pipeline.jobs import job
from statewise.store import load_dataset, save_dataset

with job(snakemake.log[0]):
    fits = {one.sizes["state"]: one for one in map(load_dataset, snakemake.input.fits)}
    n_states = load_dataset(snakemake.input.reported).sizes["state"]
    scores = score_subjects(fits, n_states)
    save_dataset(scores, snakemake.output[0], inputs=snakemake.input)
