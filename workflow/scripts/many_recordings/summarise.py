import shutil
from pathlib import Path

from statewise.analyses.spikes.across.export import write_recordings
from statewise.analyses.spikes.across.figure import sheet
from statewise.analyses.spikes.across.summary import summarise
from statewise.pipeline.job import running
from statewise.plots.section import Section
from statewise.plots.sheet import write_sheet
from statewise.store import load_dataset

with running(snakemake) as job:
    folders = {Path(file).parent.name: Path(file).parent for file in job.input.overviews}
    overviews = {name: load_dataset(folder / "overview.nc") for name, folder in folders.items()}
    summary = summarise(overviews, job.params.notes, job.params.example)
    job.save(summary, "summary")
    write_recordings(summary, job.output.table)
    simulated = bool(summary.attrs["simulated"])
    write_sheet(sheet(summary), *job.output.spike_recordings, simulated=simulated)

    example = folders[summary.attrs["example"]]
    for copy, name in job.params.examples.items():
        *pictures, section_file = job.output[copy]
        section = Section.load(example / f"sections/{name}.json")
        for picture in map(Path, pictures if section.figure else ()):
            shutil.copyfile(example / f"figures/{name}{picture.suffix}", picture)
        section.title = f"{section.title} (example: {summary.attrs['example_label']})"
        section.figure = section.figure and copy
        section.save(section_file)
