from statewise.pipeline.job import running
from statewise.pipeline.job_log import log
from statewise.spikes.design.binning import bin_recording

with running(snakemake) as job:
    params = job.params
    if params.recording is None:
        from statewise.spikes.example_recording import simulate_recording

        recording, _ = simulate_recording(params.source["simulate"], params.seed)
    else:
        from statewise.io.recordings.read import read_recording

        recording = read_recording(params.recording, params.source)
    design = bin_recording(recording, params.design)
    log.info("\n".join([repr(design), *design.notes]))
    settings = {"source": params.source, "design": params.design}
    job.save(design.to_dataset(), settings=settings, inputs=params.files)
