from statewise.analyses.choice.signals.columns import signal_values
from statewise.analyses.choice.signals.settings import SignalColumn
from statewise.choice.covariates.build import checked_design
from statewise.io.trials.store import load_trials
from statewise.pipeline.job import running

ANY_TAU = 8.0  # the study's is not chosen yet

with running(snakemake) as job:
    trials = load_trials(job.input[0])
    for inputs in job.params.sets:
        checked_design(trials, inputs, ANY_TAU, response_time=False)
    for signal in job.params.signals:
        signal_values(trials, SignalColumn.parse(signal))
    times = trials.response_time  # without them, the report says that the question is left out
    if job.params.timed and times is not None and (times[trials.choice >= 0] > 0).any():
        checked_design(trials, job.params.timed, ANY_TAU, response_time=True)
