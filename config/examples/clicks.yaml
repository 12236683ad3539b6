# Do a rat's frontal neurons tell its behavioural state? See docs/examples/clicks.md.
#   statewise run config/examples/clicks.yaml --config trials=FOLDER/all_trials.parquet recordings=FOLDER
name: clicks
title: Frontal neurons and the behaviour of a rat that counts clicks
description: >-
  Data: Luo, Kim et al. (2025), Brody-Lab/decision_dynamics_commitment; Apache-2.0 licence.

choice:
  table:
    subject: subject
    session: session
    order: trial
    choice: choice
    choices: [left, right]
    answer: {column: click_diff, positive: right}

  covariates:
    stimulus: {column: click_diff, scale: sd}
    saturation: {of: stimulus, transform: saturation}
    previous_choice: {role: choice, lag: 1}
    recent_choices: {of: previous_choice, filter: 10}
  choice_inputs: [stimulus, saturation, previous_choice, recent_choices, bias]
  state_counts: [1, 2, 3, 4]

spikes:
  design:
    bin_width: 0.05
    basis: {duration: 1}
    events:
      - {name: clicks_on, by: choice, codes: {left: -1, right: 1}}
      - {name: movement, windows: [before], by: choice, codes: {left: -1, right: 1}}
  n_states: 2

neurons:
  event: clicks_on
  window: [0, 0.2]  # these data have no spikes from before the clicks
