from statewise.io.recordings.adapt import adapted_design
from statewise.io.recordings.discovery import Listed
from statewise.io.recordings.list_settings import RecordingInclusion
from statewise.pipeline.job import running
from statewise.pipeline.job_log import log
from statewise.spikes.design.settings import Regressors

with running(snakemake) as job:
    params, listed = job.params, Listed(**job.params.listed)
    needs = RecordingInclusion.parse(params.needs)
    design, reading = adapted_design(
        listed, Regressors.parse(params.design), needs, params.min_rate
    )
    if design is None:
        log.info("%s is left out. %s", listed.label, reading.left_out)
    else:
        log.debug("\n".join([repr(design), *design.notes]))
    stored = reading.attached_to(design and design.to_dataset())
    settings = reading.settings or {"source": listed.source, "design": params.design}
    job.save(stored, settings=settings, inputs=listed.files)
