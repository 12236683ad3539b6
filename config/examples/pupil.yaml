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
    choices: {nogo: nogo, go: go}  # a positive weight favours the second
    go: go  # the report gives hit rate, false alarms and d′ by state
    answer: {column: signal, values: {nogo: 0, go: 1}}
    outcome: correct
    response_time: {column: response_time, unit: s}

  covariates:
    stimulus: {column: level, scale: sd, missing: -1.0}  # `missing` stands for no signal
    saturation: {of: stimulus, transform: saturation}  # lets the effect of strong stimuli level off
    previous_choice: {role: choice, lag: 1}
    previous_reward: {role: outcome, lag: 1}
    win_stay: {product: [previous_choice, previous_reward]}  # repeat a rewarded choice, and leave an unrewarded one
    recent_choices: {of: previous_choice, filter: 10}  # its average over about 10 trials
    recent_wins: {of: win_stay, filter: 10}  # its average over about 10 trials
    recent_reward: {role: outcome, lag: 1, filter: tau}
  choice_inputs: [stimulus, saturation, previous_choice, win_stay, recent_choices, recent_wins, bias]
  transition_inputs: [recent_reward]  # what drives changes of state; [] for nothing
  state_counts: [1, 2, 3, 4]  # cross-validation picks among these
  signals: [pupil_trial, pupil_response, response_time]  # compared with the states, and not fitted
