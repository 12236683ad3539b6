from contextlib import nullcontext

from statewise.io.recordings.reading import Reading
from statewise.pipeline.job import running
from statewise.spikes.contest.scores import fit_and_score_folds
from statewise.spikes.contest.stored_fits import fits_from_dataset, fits_to_dataset
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.fitting.settings import Fitting

with running(snakemake) as job:
    stored, settings = job.load("design"), job.settings
    reading = Reading.stored_in(stored) if job.wildcards.get("recording") else None
    if reading and reading.left_out:
        scores = common = reading.attached_to()
    else:
        with reading.naming_errors() if reading else nullcontext():
            scores, fits = fit_and_score_folds(
                SpikeDesign.from_dataset(stored),
                settings["state_counts"],
                Fitting.parse(settings["fitting"]),
                settings["folds"],
                settings["seed"],
                job.share,
                fits_from_dataset(job.load("common")) if job.input.get("common") else None,
            )
        common = fits_to_dataset(fits)
    job.save(scores, "scores")
    job.save(common, "common")
