"""Only the job's own questions are imported, so an edit to another does not rerun it."""

from importlib import import_module
from pkgutil import resolve_name

from statewise.pipeline.job import running

with running(snakemake) as job:
    readers, stored = import_module(job.params.readers).READERS, {"n_jobs": job.threads}
    for need, files in job.input.items():
        read = readers[need]
        stored[need] = read(files) if isinstance(files, str) else [read(file) for file in files]
    for name, (module, needs, settings) in job.params.questions.items():
        given = {need: stored[need] for need in needs}
        job.save(import_module(module).summarise(**given, **settings), name, settings=settings)
    for writer, needs in job.params.writers.items():
        resolve_name(writer)(**{need: stored[need] for need in needs}, folder=job.params.folder)
