# Does the pupil follow the states of mice in a detection task? See docs/examples/pupil.md.
#   statewise run config/examples/pupil.yaml --config trials=FILE
name: pupil
title: Pupil size and the states of 5 mice in a go/no-go task
description: "Data: de Gee et al. (2020), jwdegee/2020_eLife_pupil_bias; MIT licence."

choice:
  table:
    subject: subject
    session: session
    order: [trial, interval]  # a row is one interval of a trial
    choice: choice
    choices: [nogo, go]
    go: go
    answer: {column: signal, values: {nogo: 0, go: 1}}
    outcome: correct
    response_time: {column: response_time, unit: s}

  covariates:
    stimulus: {column: signal, scale: standard}
    loudness: {column: level, missing: 0, scale: sd}
    previous_choice: {role: choice, lag: 1}
    previous_reward: {role: outcome, lag: 1}
    win_stay: {product: [previous_choice, previous_reward]}
    recent_choices: {of: previous_choice, filter: 10}
    recent_wins: {of: win_stay, filter: 10}
    recent_reward: {role: outcome, lag: 1, filter: tau}
  choice_inputs: [stimulus, loudness, previous_choice, win_stay, recent_choices, recent_wins, bias]
  transition_inputs: [recent_reward]
  state_counts: [1, 2, 3, 4]
  signals: [pupil_trial, pupil_response, response_time]
