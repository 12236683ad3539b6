from statewise.io.ibl_download import download_ibl
from statewise.pipeline.jobs import job

with job(snakemake.log[0]):
    download_ibl(snakemake.params.download, snakemake.output[0])
