"""The findings' short labels.

A finding that is not listed here is labelled by its meaning, so the page never shows a bare name.
A label that ends in a question mark is of a finding whose 1 and 0 mean yes and no.
"""

import re
from collections.abc import Mapping

from statewise.validation.findings import Finding

_LABELS = {
    "simulated": "Are any data simulated?",
    # The verdict on the choices
    "states_supported": "Are states supported?",
    "gain_over_rival": "Gain over the best model without states",
    "best_n_states": "Best number of states (1 if they are not supported)",
    "best_n_states_is_largest": "Is that the most that were tried?",
    "share_subjects_with_states": "Share of subjects with states",
    "best_model_heldout_bits": "Held-out score of the best model",
    "transition_inputs_supported": "Are the transition inputs supported?",
    "gain_of_transition_inputs": "Gain from the transition inputs",
    # The reported choice model
    "n_subjects": "Subjects",
    "n_sessions": "Sessions",
    "n_trials": "Trials",
    "n_states": "States in the reported model",
    "descriptive_n_states": "States that describe the choices best",
    "pooled_log_likelihood": "Log-likelihood",
    "heldout_bits": "Held-out score",
    "gain_over_glm": "Gain over one state",
    "gain_over_fixed": "Gain over fixed transitions",
    "best_tau": "Best filter span τ",
    "best_prior_sd": "Best prior width σ",
    "subject_heldout_bits": "Held-out score of the subjects' own fits",
    "share_subjects_beating_glm": "Share of subjects who gain over one state",
    "share_subjects_well_matched": "Share of subjects with the cohort's states",
    "reward_weight_gap": "Weight of reward on disengaging",
    "share_subjects_reward_gap_positive": "Share of subjects in whom that is positive",
    "matching_occupancy": "Share of trials in a state on the block's side",
    "first_switch_median": "Trials until the state matches a new block",
    "share_slower_disengaged": "Share of subjects who are slower when disengaged",
    "reward_disengagement_correlation": "Correlation of reward with disengagement",
    "share_trials_surer_than_fixed": "Share of trials surer than with fixed transitions",
    "share_trials_same_state_as_fixed": "Agreement with fixed transitions",
    # Further questions about the choices
    "gain_over_lapse": "Gain over the lapse model",
    "lapse_gain_over_glm": "Gain of the lapse model over one state",
    "lapse_rate": "Lapse rate",
    "calibration_error": "Calibration error",
    "n_condition_differences": "Differences between conditions",
    "n_condition_group_differences": "Differences between groups in the condition's effect",
    "n_group_differences": "Differences between groups",
    "weights_change_across_days": "Do the weights change across days?",
    "gain_over_static": "Gain from weights that change across days",
    "walk_size": "Daily change of the weights",
    "preference_walk_size": "Daily change of the states' use",
    "gain_over_fixed_filters": "Gain of fitted rates over fixed filters",
    "gain_over_filter_bank": "Gain of fitted rates over a bank of filters",
    "gain_over_no_values": "Gain from learned values",
    "pairwise_gain": "Gain from pairwise transition weights",
    "response_time_gain": "Gain from response times",
    "hit_rate": "Hit rate",
    "false_alarm_rate": "False-alarm rate",
    "d_prime": "Sensitivity d′",
    "criterion": "Criterion",
    "n_signal_effects": "Signals' effects that pass the correction",
    "n_decoders_above_chance": "Decoders that beat chance",
    "n_units_following_behaviour": "Units that follow behaviour",
    "synthetic_gain_driven": "Simulated with inputs: their gain in subjects",
    "synthetic_gain_fixed": "Simulated without inputs: their gain in subjects",
    "synthetic_pooled_gain_driven": "Simulated with inputs: their pooled gain",
    "synthetic_pooled_gain_fixed": "Simulated without inputs: their pooled gain",
    "recovery_choice_weights": "Recovery of the choice weights",
    "recovery_transition_weights": "Recovery of the transition weights",
    "recovery_state_accuracy": "Recovery of the states",
    "recovery_state_accuracy_ceiling": "Best possible recovery of the states",
    # Spikes
    "spike_states_supported": "Are spike states supported?",
    "spike_gain_over_rival": "Gain of spike states over their best rival",
    "spike_cosmoothing_states": "Co-smoothing of the states",
    "spike_cosmoothing_rival": "Co-smoothing of their rival",
    "spike_cosmoothing_one_state": "Co-smoothing of one state",
    "spike_latents_gain_over_one_state": "Gain of continuous latents over one state",
    "spike_n_states": "Spike states in the reported model",
    "spike_state_dwell_s": "Dwell time of a spike state (s)",
    "heldout_bits_per_s": "Held-out score of the spike model (bits/s)",
    "heldout_bits_per_spike": "Held-out score of the spike model (bits/spike)",
    "one_state_bits_per_s": "Held-out score of one spike state (bits/s)",
    "shuffled_bits_per_s": "Held-out score after shuffling (bits/s)",
    "one_state_margin_bits_per_s": "Lead over one spike state (bits/s)",
    "shuffle_margin_bits_per_s": "Lead over the shuffle (bits/s)",
    "one_state_p": "p-value against one spike state",
    "shuffle_p": "p-value against the shuffle",
    "largest_abs_weight": "Largest weight of the spike model",
    "nonfinite_weight_share": "Share of weights that are not finite",
    "state_weight_correlation": "Likeness of the spike states' weights",
    "state_kernel_correlation": "Likeness of the spike states' kernels",
    "spike_states_by_heldout": "Best number of spike states, by held-out score",
    "spike_states_by_aic": "Best number of spike states, by AIC",
    "spike_states_by_bic": "Best number of spike states, by BIC",
    "failed_ablations": "Variants of the fit that failed",
    "n_recordings": "Recordings",
    "n_recordings_supported": "Recordings that support states",
    "n_recordings_left_out": "Recordings left out",
    "n_recorded_animals": "Animals recorded",
}

# For names that hold a state's, a covariate's or a covariate set's.
_PATTERNS = {
    r"dwell_median_(.+)": "Dwell time in {} (trials)",
    r"run_median_(.+)": "Run length in {}, pooled fit (trials)",
    r"subject_run_median_(.+)": "Run length in {}, own fits (trials)",
    r"hit_rate_(.+)": "Hit rate in {}",
    r"false_alarm_rate_(.+)": "False-alarm rate in {}",
    r"d_prime_(.+)": "Sensitivity d′ in {}",
    r"criterion_(.+)": "Criterion in {}",
    r"set_gain_(.+)_K(\d+)": "Gain of the covariate set “{}”, with K = {}",
    r"(.+)_learning_rate": "Learning rate of {}",
    r"(.+)_forgetting_rate": "Forgetting rate of {}",
    r"(.+)_span": "Filter span of {} (trials)",
}


def label_of(finding: Finding, shown: Mapping[str, str] | None = None) -> str:
    """`shown` has the user's names for states and covariates, by those in findings' names."""
    if finding.name in _LABELS:
        return _LABELS[finding.name]
    for pattern, label in _PATTERNS.items():
        if found := re.fullmatch(pattern, finding.name, re.DOTALL):
            return label.format(*((shown or {}).get(part, part) for part in found.groups()))
    return finding.meaning or finding.name.replace("_", " ").capitalize()
