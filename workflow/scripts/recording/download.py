from statewise.io.fetch import fetch
from statewise.pipeline.job_log import logged

with logged(snakemake.log[0]):
    fetch(snakemake.params.url, snakemake.output[0], f"sha256:{snakemake.params.sha256}")
