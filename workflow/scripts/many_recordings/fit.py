from statewise.io.recordings.reading import Reading
from statewise.pipeline.job import running
from statewise.pipeline.one_recording import analyse_recording
from statewise.pipeline.spike_study import SpikeStudy
from statewise.spikes.design.spike_design import SpikeDesign

with running(snakemake) as job:
    stored = job.load("design")
    reading = Reading.stored_in(stored)
    if reading.left_out:
        for place in range(len(job.output)):
            job.save(reading.attached_to(), place)
    else:
        design, study = SpikeDesign.from_dataset(stored), SpikeStudy.parse(job.settings["spikes"])
        with reading.naming_errors():
            results = analyse_recording(
                design, study, job.settings["seed"], folds=job.load_all("folds"), paths=True
            )
        job.save_model(results.model, "model", data_settings=stored.attrs["settings"])
        job.save(results.scores, "scores")
        job.save(results.verdict, "spike_verdict")
        job.save(results.validation, "spike_validation")
