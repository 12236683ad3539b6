from dataclasses import replace

from statewise.analyses.choice.behaviour.chosen_example import describe_example
from statewise.analyses.choice.behaviour.cohort_states import CohortStates
from statewise.analyses.choice.behaviour.fixed_comparison import with_fixed_transitions
from statewise.choice.storage import design_from
from statewise.io.trials.store import load_trials
from statewise.pipeline.job import running
from statewise.store import load_dataset
from statewise.support.parallel import single_threaded_blas

with running(snakemake) as job, single_threaded_blas():
    block, design = (
        load_trials(job.input.trials, table=False).block,
        design_from(job.load("design")),
    )
    for name, (own, fixed) in job.params.fits.items():
        cohort = replace(CohortStates.from_fits(design, *map(load_dataset, own)), block=block)
        if fixed:
            other = CohortStates.from_fits(design, *map(load_dataset, fixed))
            cohort = with_fixed_transitions(cohort, other)
        job.save(describe_example(cohort, job.params.subject), name, inputs=own + fixed)
