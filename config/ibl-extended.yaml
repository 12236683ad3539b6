# The choice paper's model with better covariates, all from the stimulus and earlier trials.
name: ibl-extended
title: A better model of the IBL mice
description: >-
  The model of Mohammadi et al. with a saturating stimulus, a longer memory of sides and choices,
  and slow inputs to the transitions. Data: International Brain Laboratory.

choice:
  download: {tag: 2023_Q1_Mohammadi_et_al}
  table: {format: ibl, min_sessions: 30}

  covariates:
    contrast: {difference: [contrastRight, contrastLeft], missing: 0}
    stimulus: {of: contrast, gain: 5, transform: tanh, scale: sd}
    previous_choice: {role: choice, lag: 1}
    previous_reward: {role: outcome, lag: 1}
    previous_side: {product: [previous_choice, previous_reward]}
    filtered_choice: {of: previous_choice, filter: tau}
    filtered_side: {of: previous_side, filter: tau}
    filtered_reward: {of: previous_reward, filter: tau}
    warm_up_1: {bump: {centre: 0, half_width: 100, last: 100}}
    warm_up_2: {bump: {centre: 50, half_width: 100, last: 100}}
    warm_up_3: {bump: {centre: 100, half_width: 100, last: 100}}
    recent_choice: {of: previous_choice, filter: 10}
    recent_side: {of: previous_side, filter: 10}
    slow_reward: {of: previous_reward, filter: 30}
    time: {time: trial, scale: sd}
  choice_inputs: [stimulus, previous_choice, previous_side, recent_choice, recent_side, bias]
  transition_inputs:
    [filtered_choice, filtered_side, filtered_reward, slow_reward, time, warm_up_1, warm_up_2, warm_up_3]

  state_counts: [1, 4]
  taus: [4]
  n_states: 4
  tau: 4
  subject_starts: 10
  response_time: true
