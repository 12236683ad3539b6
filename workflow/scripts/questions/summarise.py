from statewise.pipeline.asking import ask, read_needs
from statewise.pipeline.job import running

with running(snakemake) as job:
    stored = read_needs(job.input, job.params.readers) | {"n_jobs": job.threads}
    for name, summary, settings in ask(job.params.questions, stored):
        job.save(summary, name, settings=settings)
