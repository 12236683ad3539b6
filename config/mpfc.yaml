# Lawrence et al.'s rat prefrontal study. Get session 150628 of CRCNS pfc-6 (crcns.org, free
# account), then add: --config recording=path/to/150628
# The reader follows the documented layout and has been tried only on simulated files.
name: mpfc
title: Shared states in the rat medial prefrontal cortex
description: Recording by Peyrache et al. (CRCNS pfc-6), session 150628, in a Y-maze.

spikes:
  source: {format: pfc6}
  design:
    bin_width: 0.05
    events:
      - {name: start, by: outcome, codes: {correct: 1, incorrect: -1}}
      - {name: end, windows: [before, after], by: outcome, codes: {correct: 1, incorrect: -1}}
  # The paper's model.
  fitting: {distribution: poisson, history: linear, drift: false, state_penalty: null}
  n_states: 4
  compare_states: [3, 5]
  held_out: {first: null}
  ablations:
    [newton, no_penalty, large_noise, unpenalised_start, random_start, staged_start, newton_large_noise]
  figures:
    align: start
    window: [-2.5, 15]
    group_by: outcome
    path_stop: end
    path_after: 3
