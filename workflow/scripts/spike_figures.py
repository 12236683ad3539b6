from statewise.analyses.spikes.figures import FIGURES
from statewise.pipeline.jobs import job
from statewise.plots.style import paper_style, save_figure
from statewise.store import load_dataset

with job(snakemake.log[0]), paper_style():
    for name, file in snakemake.input.items():
        summary = load_dataset(file)
        figure, section = FIGURES[name](summary)
        pictures = [snakemake.output[f"{name}_{kind}"] for kind in ("png", "pdf")]
        save_figure(figure, pictures, simulated=bool(summary.attrs["simulated"]))
        section.figure = f"spike_{name}"
        section.save(snakemake.output[f"{name}_section"])
