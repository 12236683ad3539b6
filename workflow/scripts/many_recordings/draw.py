from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

from statewise.analyses.spikes.across.figure_settings import figures_for
from statewise.analyses.spikes.across.overview import overview
from statewise.io.recordings.reading import Reading
from statewise.pipeline.asking import ask
from statewise.pipeline.job import running
from statewise.plots.marks import as_written
from statewise.plots.relabel import as_shown
from statewise.plots.section import Section
from statewise.plots.settings import Looks
from statewise.plots.sheet import write_sheet
from statewise.report.findings_table import findings_table, write_findings
from statewise.report.page import write_report
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.model import SpikeGLMHMM
from statewise.store import save_dataset


def summarise(job, design, folder):
    """Every summary of the recording, by name, and why its figures' settings were not used."""
    figures, refusal = figures_for(design, job.params.study["spikes"]["figures"])
    for _, _, settings in job.params.questions.values():
        settings.update({"figures": figures} if "figures" in settings else {})
    stored = {"design": design, "model": SpikeGLMHMM.from_dataset(job.load("model"))}
    made = {}
    for name, summary, settings in ask(job.params.questions, stored):
        inputs = job.input.design, job.input.model
        save_dataset(summary, folder / f"summaries/{name}.nc", settings=settings, inputs=inputs)
        made[name] = summary
    for writer, needs in job.params.writers.items():
        resolve_name(writer)(**{need: stored[need] for need in needs}, folder=folder)
    return {
        name: made[name] if name in made else job.load(name) for name in job.params.drawn
    }, refusal


def draw(job, summaries, folder):
    sections, looks = [], Looks.parse(job.params.study["figures"])
    summaries = {name: as_shown(summary, looks, "spikes") for name, summary in summaries.items()}
    for name, summary in summaries.items():
        files = [folder / f"figures/{name}.{kind}" for kind in looks.suffixes]
        files.append(folder / f"sections/{name}.json")
        with as_written(looks.own_texts):
            sheet = import_module(job.params.drawn[name]).sheet(summary)
            write_sheet(sheet, *files, simulated=bool(summary.attrs["simulated"]))
        sections.append(Section.load(files[-1]))
    write_findings(findings_table(summaries.values(), {}), folder / "findings.csv")
    write_report(folder / "report.html", job.params.study, summaries, sections, folder / "figures")


with running(snakemake) as job:
    stored, folder = job.load("design"), Path(job.output[0]).parent
    reading = Reading.stored_in(stored)
    if reading.left_out:
        job.save(reading.attached_to())
    else:
        with reading.naming_errors():
            summaries, refusal = summarise(job, SpikeDesign.from_dataset(stored), folder)
            draw(job, summaries, folder)
        warnings = [f"Its figures use the default settings: {refusal}"] if refusal else []
        job.save(overview(reading, job.load("scores"), summaries, warnings))
