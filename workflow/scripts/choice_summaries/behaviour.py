from statewise.analyses.choice.behaviour.scores import Scores, summarise_scores
from statewise.analyses.choice.behaviour.summary import summarise_behaviour
from statewise.analyses.choice.behaviour.task import summarise_task
from statewise.choice.storage import design_from
from statewise.io.trials.store import load_trials
from statewise.pipeline.job import running
from statewise.store import load_dataset
from statewise.support.parallel import single_threaded_blas

with running(snakemake) as job, single_threaded_blas():
    trials, design = load_trials(job.input.trials, table=False), design_from(job.load("design"))
    job.save(summarise_task(trials), "task", inputs=[job.input.trials])
    job.save(summarise_scores(Scores(*job.load_all("scores"))), "scores", inputs=job.input.scores)
    for name, (own, fixed) in job.params.fits.items():
        fits, fixed_fits = ([load_dataset(file) for file in files] for files in (own, fixed))
        summary = summarise_behaviour(trials, design, fits, fixed_fits or None)
        job.save(summary, name, inputs=own + fixed)
