# What does a drug do to mice in a sound task? See docs/examples/drug.md for the data and the result.
#   statewise run config/examples/drug.yaml --config trials=FILE
name: drug
title: A drug, given to 10 mice on some of their sessions
description: "Data: BrainCircuitsBehaviorLab/NMDAR_paper."

choice:
  table:
    subject: subject
    session: Session
    order: Trial  # the rows can run backwards
    choice: Choice
    choices: {left: 0, right: 1}
    outcome: Hit
    condition: Drug

  covariates:
    stimulus: {column: ILD, scale: sd}
    saturation: {of: stimulus, transform: saturation}
    previous_choice: {role: choice, lag: 1}
    previous_reward: {role: outcome, lag: 1}
    win_stay: {product: [previous_choice, previous_reward]}
    recent_choices: {of: previous_choice, filter: 10}
    recent_wins: {of: win_stay, filter: 10}
    recent_reward: {role: outcome, lag: 1, filter: tau}
  choice_inputs: [stimulus, saturation, previous_choice, win_stay, recent_choices, recent_wins, bias]
  transition_inputs: [recent_reward]
  state_counts: [1, 2, 3, 4]
