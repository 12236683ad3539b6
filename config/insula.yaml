# Lawrence et al.'s rat insula study. To use a local copy of the file instead of downloading it:
#   --config recording=path/to/insula.mat
name: insula
title: Shared states in the rat anterior insula
description: >-
  Recording by Lawrence et al. (github.com/AamnaLawrence/GLM-HMM-Neuronal-Encoding, MIT licence):
  96 units, while a rat sought or abstained from alcohol on 72 trials.

spikes:
  source:
    download:
      url: https://raw.githubusercontent.com/AamnaLawrence/GLM-HMM-Neuronal-Encoding/f06739334c58e4241d817fd86187349cbf517ef0/Data/Insula/insula.mat
      sha256: 3aaff067de6a80224b4493611ad5f6838b6fe5f37701ff8016f196fb3faf3c9f
  design:
    bin_width: 0.05
    events:
      - {name: lever_insert, by: type, codes: {seek: 1, abstain: -1}}
      - {name: lever_retract, by: type, codes: {seek: 1, abstain: -1}}
      - {name: port_entry, windows: [before, after]}
      - {name: port_entry_unrewarded, windows: [before, after], where: {type: abstain}}
      - {name: lever_press, windows: [before, after]}
    scalars: [trial, latency]
  # The paper's model.
  fitting: {distribution: poisson, history: linear, drift: false, state_penalty: null}
  n_states: 4
  compare_states: [3, 5]
  held_out: {first: 40}
  ablations:
    [newton, no_penalty, large_noise, unpenalised_start, random_start, staged_start, newton_large_noise]
  figures:
    align: lever_insert
    window: [-2.5, 15]
    group_by: type
    sort_by: latency
    example_trial: 5
    example_window: [-1, 12]
