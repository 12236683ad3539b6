from statewise.choice.summaries.behaviour import summarise_behaviour
from statewise.choice.summaries.scores import Scores, summarise_scores
from statewise.choice.summaries.task import summarise_task
from statewise.io.choice_fits import load_design
from statewise.io.store import load_dataset, save_dataset
from statewise.io.trials.store import load_trials
from statewise.jobs import job
from statewise.parallel import single_threaded_blas

with job(snakemake.log[0]), single_threaded_blas():
    given, made = snakemake.input, snakemake.output
    trials, design = load_trials(given.trials, table=False), load_design(given.design)

    def read(files):
        return [load_dataset(file) for file in files]

    def save(summary, path, *inputs):
        save_dataset(summary, path, inputs=inputs)

    save(summarise_task(trials), made.task, given.trials)
    save(summarise_scores(Scores(*read(given.scores))), made.scores, *given.scores)
    for path, (own, fixed) in zip(made.behaviour, snakemake.params.fits, strict=True):
        summary = summarise_behaviour(trials, design, read(own), read(fixed) or None)
        save(summary, path, *own, *fixed)
