from statewise.analyses.spikes.across.figure_settings import figures_for
from statewise.io.recordings.reading import Reading, check_readings
from statewise.pipeline.job import running
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.store import load_dataset

with running(snakemake) as job:
    readings, refusals = [], []
    for stored in map(load_dataset, job.input):
        readings.append(Reading.stored_in(stored))
        if not readings[-1].left_out:
            refusals.append(figures_for(SpikeDesign.from_dataset(stored), job.params.figures)[1])
    check_readings(readings)
    if all(refusals):  # settings that suit no recording are a mistake
        raise refusals[0]
