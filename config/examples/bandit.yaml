# What `statewise init` drafts for these data: see docs/examples/bandit.md.
# Run it with: statewise run config/examples/bandit.yaml --config trials=mice.parquet
name: bandit
title: Mice foraging at two ports
description: >-
  Data from Trepka et al. (2021), recorded in Jeremiah Cohen's laboratory; MIT licence.

choice:
  table:
    subject: subject
    session: session
    choice: choice
    choices: [left, right]  # a positive weight favours the second
    outcome: reward
    reward_probabilities: {left: p_left, right: p_right}  # simulated choices are rewarded by these

  covariates:
    value: {q_learning: {learning_rate: fit, forgetting_rate: fit}}  # what each choice has earned lately
    previous_choice: {role: choice, lag: 1}
    previous_reward: {role: outcome, lag: 1}
    win_stay: {product: [previous_choice, previous_reward]}  # repeat a rewarded choice, and leave an unrewarded one
    recent_choices: {of: previous_choice, filter: fit}  # its average, over a span that is fitted
    recent_reward: {role: outcome, lag: 1, filter: tau}
  choice_inputs: [value, previous_choice, win_stay, recent_choices, bias]
  transition_inputs: [recent_reward]  # what drives changes of state; [] for nothing
  state_counts: [1, 2, 3, 4]  # cross-validation picks among these
