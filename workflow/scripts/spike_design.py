from statewise.pipeline.jobs import job, log
from statewise.spikes.design.binning import bin_recording
from statewise.store import save_dataset

with job(snakemake.log[0]):
    params = snakemake.params
    if params.recording is None:
        from statewise.spikes.example_recording import simulate_recording

        recording, _ = simulate_recording(params.source["simulate"], params.seed)
    else:
        from statewise.io.recordings.read import read_recording

        recording = read_recording(params.recording, params.source)
    design = bin_recording(recording, params.design)
    log.info("\n".join([repr(design), *design.notes]))
    settings = {"source": params.source, "design": params.design}
    save_dataset(design.to_dataset(), snakemake.output[0], settings=settings, inputs=params.files)
