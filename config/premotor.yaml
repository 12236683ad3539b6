# Lawrence et al.'s monkey premotor study. Get MM_S1_processed.mat of CRCNS pmd-1 (crcns.org, free
# account), then add: --config recording=path/to/MM_S1_processed.mat
# The reader follows the documented layout and has been tried only on simulated files.
name: premotor
title: Shared states in the monkey dorsal premotor cortex
description: Recording by Perich, Lawlor et al. (CRCNS pmd-1), in runs of four reaches.

spikes:
  source: {format: pmd1, only_in_trials: false}  # as published: no history before a run
  design:
    bin_width: 0.01
    basis: {bumps: 13, offset: 5, last_peak: 200}  # in bins, as published: 0.38 s
    events:
      - {name: target 1, times: onset, where: {reach: 1}}
      - {name: target 2, times: onset, where: {reach: 2}}
      - {name: target 3, times: onset, where: {reach: 3}}
      - {name: target 4, times: onset, where: {reach: 4}}
  # The paper's model.
  fitting: {distribution: poisson, history: linear, drift: false, state_penalty: null}
  n_states: 2
  compare_states: [3]
  held_out: {where: {reach: 2}, first: null}
  ablations:
    [newton, no_penalty, large_noise, unpenalised_start, random_start, staged_start, newton_large_noise]
  figures:
    align: onset
    window: [-1, 1]
    group_by: reach
    example_window: [-0.2, 3]
