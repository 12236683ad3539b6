# Applies to every run. Snakemake looks for it beside the Snakefile, hence the link `profiles`.
# Its keys override those of --profile, so resources and executors do not belong here.
rerun-incomplete: true  # after a kill, redo the jobs that were running
scheduler: greedy  # strictly by priority, and with no solver to start for each job
