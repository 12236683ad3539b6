from statewise.io.ibl_download import download_ibl
from statewise.pipeline.job_log import logged

with logged(snakemake.log[0]):
    download_ibl(snakemake.params.download, snakemake.output[0])
