from statewise.analyses.choice.behaviour.scores import Scores, summarise_scores
from statewise.analyses.choice.behaviour.summary import summarise_behaviour
from statewise.analyses.choice.behaviour.task import summarise_task
from statewise.io.trials.store import load_trials
from statewise.pipeline.choice_files import load_design
from statewise.pipeline.jobs import job
from statewise.store import load_dataset, save_dataset
from statewise.support.parallel import single_threaded_blas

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
