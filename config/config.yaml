# The demo: simulated data, offline. It runs when no other study is named.
name: demo
title: The statewise demo
description: Simulated mice on the IBL's biased-block task, and simulated neurons. No animal was recorded.

choice:
  simulate: {subjects: 6, sessions: 10, trials: 600}

  covariates:
    stimulus: {difference: [contrastRight, contrastLeft], missing: 0, scale: sd}
    previous_choice: {role: choice, lag: 1}
    previous_reward: {role: outcome, lag: 1}
    previous_side: {product: [previous_choice, previous_reward]}
    filtered_choice: {of: previous_choice, filter: tau}
    filtered_side: {of: previous_side, filter: tau}
    filtered_reward: {of: previous_reward, filter: tau}
  choice_inputs: [stimulus, previous_choice, previous_side, bias]
  transition_inputs: [filtered_choice, filtered_side, filtered_reward]

  state_counts: [1, 2, 3, 4]
  taus: [4, 16]
  n_states: 4
  tau: 4
  pooled_starts: 10
  subject_starts: 5

spikes:
  source:
    simulate: {neurons: 12, trials: 20, trial_duration: 15, states: 2}
  design:
    events: [{name: cue, by: side}]
  n_states: 2
  compare_states: [3]
  ablations: [random_start, no_penalty, large_noise, newton_large_noise]
  ablation_iterations: 30
  figures: {group_by: side}
