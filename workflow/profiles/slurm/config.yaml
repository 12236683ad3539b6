# snakemake --profile workflow/profiles/slurm --configfile config/ibl.yaml
executor: slurm
jobs: 100
latency-wait: 60  # seconds for a shared file system to show a new file
slurm-init-seconds-before-status-checks: 10
retries: 2  # each with more memory and three times the run time

# Memory is in MB and run time in minutes. These suit a rule that reads its inputs and fits nothing.
default-resources:
  # slurm_account: mylab
  # slurm_partition: short
  mem_mb: attempt * int(2000 + 15 * input.size_mb)
  runtime: 3 ** (attempt - 1) * int(15 + input.size_mb / 20)

set-resources:
  # Trials are far smaller on disk than in memory, and a download's only input is its manifest.
  # NWB files do not count: their trials are a tiny part of them.
  read_trials: &tables
    mem_mb: >-
      attempt * int(4000 + 15 * sum(mb for file, mb in zip(input, input.size_files_mb)
      if not file.lower().endswith(".nwb")))
    runtime: >-
      3 ** (attempt - 1) * int(15 + sum(mb / (3000 if file.lower().endswith(".nwb") else 20)
      for file, mb in zip(input, input.size_files_mb)))
  export_trials: *tables

  # The recursion's work grows as K².
  fit_pooled: &choice_grid
    runtime: 3 ** (attempt - 1) * int(15 + input.size_mb * int(wildcards.n_states) ** 2 / 100)
  fit_pooled_piece: *choice_grid
  fit_subjects: *choice_grid
  fit_preferred_fixed: &choice_fit
    runtime: 3 ** (attempt - 1) * int(20 + input.size_mb / 2)
  fit_subjects_piece: *choice_fit
  judge_piece: *choice_fit
  judge_preferred: *choice_fit
  search_priors: *choice_fit
  run_contest: &contest  # each thread holds a fold of a batch, with some 80 regressors a trial
    mem_mb: attempt * int(2000 + min(100 * input.size_mb, 6000 + 3 * input.size_mb))
    runtime: 3 ** (attempt - 1) * int(20 + input.size_mb / 2)
  run_contest_piece: *contest
  check_states: *choice_fit
  compare_across_days: *choice_fit
  compare_pairwise: *choice_fit
  compare_response_time: *choice_fit
  fit_covariate_set: *choice_fit
  fit_synthetic: *choice_fit

  # Spike counts are stored compressed. spike_design sizes itself, by the recording's spikes.
  spike_glm: &spike_fit
    mem_mb: attempt * int(2000 + 100 * input.size_mb)
    runtime: 3 ** (attempt - 1) * int(20 + 4 * input.size_mb)
  spike_fit: *spike_fit
  spike_folds: *spike_fit
  spike_verdict: *spike_fit
  spike_held_out: *spike_fit
  spike_ablations: *spike_fit

  # One job fits a recording's reported model and its verdict. recording_design sizes itself.
  recording_fits:
    mem_mb: attempt * int(2000 + 100 * input.size_mb)
    runtime: 3 ** (attempt - 1) * int(30 + 20 * input.size_mb)
  recording_figures: *spike_fit
  check_recordings:  # it holds one design at a time
    mem_mb: attempt * int(2000 + 15 * max(input.size_files_mb, default=0))

set-threads:
  fit_pooled: 4
  fit_subjects: 4
  fit_pooled_piece: 4
  fit_subjects_piece: 4
  judge_piece: 4
  run_contest_piece: 4
  fit_preferred_fixed: 4
  judge_preferred: 4
  search_priors: 4
  run_contest: 4
  check_states: 4
  compare_across_days: 4
  compare_pairwise: 4
  compare_response_time: 4
  fit_covariate_set: 4
  fit_synthetic: 4

# Short jobs that are ready together share one submission, so they wait in the queue once.
groups:
  read_trials: setup
  simulate_trials: setup
  compile_choice_kernels: setup
  spike_design: setup
  spike_kernels: setup
  build_design: designs
  check_covariates: designs
  draw_choice_models: outputs
  draw_choice_states: outputs
  question_figures: outputs
  spike_figures: outputs
  record_fits: outputs
  write_findings: outputs
group-components:
  setup: 4
  designs: 8
  outputs: 6
