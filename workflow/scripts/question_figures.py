from statewise.analyses.choice.question_figures import write_figure
from statewise.pipeline.jobs import job
from statewise.store import load_dataset

with job(snakemake.log[0]):
    for name, file in snakemake.input.items():
        outputs = (snakemake.output[f"{name}_{kind}"] for kind in ("png", "pdf", "section"))
        write_figure(name, load_dataset(file), *outputs)
