# How the Snakemake workflow catalogue presents this workflow.
usage:
  mandatory-flags:
    desc: >-
      No flag is needed, but the rules import the statewise package, so install it in Snakemake's
      environment first (see docs/installing.md).
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
