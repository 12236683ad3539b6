# The choice paper, as published. Without `trials` it downloads the IBL's release.
name: ibl
title: Hidden states in the choices of IBL mice
description: >-
  An approximate replication of Mohammadi et al., "Identifying the factors governing internal
  state switches during nonstationary sensory decision-making". Data: International Brain
  Laboratory.

choice:
  download: {tag: 2023_Q1_Mohammadi_et_al}
  table: {format: ibl, min_sessions: 30}

  covariates:
    stimulus: {difference: [contrastRight, contrastLeft], missing: 0, scale: sd}
    previous_choice: {role: choice, lag: 1}
    previous_reward: {role: outcome, lag: 1}
    previous_side: {product: [previous_choice, previous_reward]}
    filtered_choice: {of: previous_choice, filter: tau}
    filtered_side: {of: previous_side, filter: tau}
    filtered_reward: {of: previous_reward, filter: tau}
    warm_up_1: {bump: {centre: 0, half_width: 100, last: 100}}
    warm_up_2: {bump: {centre: 50, half_width: 100, last: 100}}
    warm_up_3: {bump: {centre: 100, half_width: 100, last: 100}}
  choice_inputs: [stimulus, previous_choice, previous_side, bias]
  transition_inputs: [filtered_choice, filtered_side, filtered_reward, warm_up_1, warm_up_2, warm_up_3]

  state_counts: [1, 2, 3, 4, 5]
  taus: [2, 4, 8, 16]
  n_states: 4
  tau: 4
  also_show: [5]
  pooled_starts: 20
  subject_starts: 50
  prior_sd: 4
  pooling: none
  prior_sds: [0.25, 0.5, 1, 2, 4, 8, 16]
  recovery: true
  pairwise: true  # the paper's check that only a transition's destination matters
  checks: false

published:
  n_subjects: 37
  gain_over_fixed: 0.015
  share_subjects_beating_glm: 1
  best_tau: 4
  best_prior_sd: 4
  reward_weight_gap: "> 0"
  matching_occupancy: 0.72
  first_switch_median: 9
  dwell_median_Engaged-L: 15
  dwell_median_Engaged-R: 10
  dwell_median_Biased-L: 10
  dwell_median_Biased-R: 12
  share_slower_disengaged: 1
  synthetic_gain_driven: 0.009
  synthetic_gain_fixed: about 0
