from statewise.io.store import load_dataset
from statewise.jobs import job
from statewise.plots.questions.figures import write_figure

with job(snakemake.log[0]):
    for name, file in snakemake.input.items():
        outputs = (snakemake.output[f"{name}_{kind}"] for kind in ("png", "pdf", "section"))
        write_figure(name, load_dataset(file), *outputs)
