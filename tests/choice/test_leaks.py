"""Covariates that are set after the choice are refused, and honest ones pass."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from scipy.special import expit

from statewise import InputError, build_design, read_trials

ROLES = {
    "both": {"answer": "side", "outcome": "correct"},
    "outcome": {"outcome": "correct"},
    "neither": {},
}


def lab(n=4_000, sensitivity=1.5, seed=0):
    """Simulated. The mouse follows `x` while its pupil is wide, and otherwise goes left."""
    rng = np.random.default_rng(seed)
    x, pupil = rng.normal(size=n), lfilter([0.15], [1, -0.99], rng.normal(size=n))
    choice = rng.random(n) < expit(np.where(pupil > -1, sensitivity * x, -4))
    correct, onset = choice == (x > 0), np.arange(n) * 5.0
    columns = {
        "water": correct * rng.uniform(2, 4, n),
        "licks": rng.poisson(np.where(correct, 9, 1)),
        "wheel": rng.normal(np.where(choice, 2, -2)),
        "time_to_lick": np.where(choice, rng.lognormal(size=n), 0),
        "water_on_go": correct * choice * 3.0,
        "onset": onset,
        "end": onset + np.where(correct, 1, 3) + rng.random(n),
        "result": np.array(["miss", "FA", "CR", "hit"])[2 * correct + choice],
        "pupil": 60 + 5 * pupil,
        "ease": np.abs(x),
        "noisy_x": x + rng.normal(size=n),
        "unique": rng.permutation(n),
    }
    keys = {"subject": "m", "session": np.arange(n) // 500, "x": x, "side": x > 0}
    return pd.DataFrame(keys | {"choice": choice, "correct": correct} | columns)


def build(table, covariate, roles="both", part="choice_inputs"):
    inputs = {"covariates": {"v": covariate}, "choice_inputs": ["x", "bias"]}
    inputs[part] = [*inputs.get(part, []), "v"]
    return build_design(read_trials(table, {"choices": [0, 1], **ROLES[roles]}), inputs)


@pytest.mark.parametrize("roles", ROLES)
@pytest.mark.parametrize(
    "leak",
    [
        *({"column": c} for c in ("water", "licks", "wheel", "time_to_lick", "water_on_go")),
        {"column": "water", "filter": 10},
        {"product": ["water", "x"]},
        {"difference": ["end", "onset"]},
        {"column": "result", "categorical": True},
    ],
    ids=str,
)
def test_a_leak_is_refused_unless_it_is_declared_known(leak, roles):
    with pytest.raises(InputError, match=r"gives away .* `known_before: true`"):
        build(lab(), leak, roles)
    for fair in ({"known_before": True}, {"lag": 1}):
        assert build(lab(), leak | fair, roles).recipe.names("X")[2].startswith("v")


@pytest.mark.parametrize("n", [200, 50_000])
@pytest.mark.parametrize("part", ["choice_inputs", "transition_inputs"])
def test_a_leak_is_found_in_any_part_of_a_table_of_any_size(n, part):
    with pytest.raises(InputError, match="Column 'water' all but gives away"):
        build(lab(n), {"column": "water"}, part=part)


def test_a_mark_of_one_choice_among_three_is_refused():
    table = lab().assign(wait=np.random.default_rng(1).lognormal(size=4_000))
    table["choice"] = np.where(table["wait"] > 4, 2, table["choice"])  # a time-out
    with pytest.raises(InputError, match="'wait' all but gives away the choice '2'"):
        build_design(read_trials(table, {"choices": [0, 1, 2]}), {"choice_inputs": ["x", "wait"]})


@pytest.mark.parametrize("roles", ROLES)
@pytest.mark.parametrize(("n", "sensitivity"), [(40, 1.5), (300, 50), (4_000, 1.5), (4_000, 50)])
def test_what_is_known_beforehand_passes(roles, n, sensitivity):
    table = lab(n, sensitivity)
    for column in ("pupil", "ease", "noisy_x", "unique", "side", "session"):
        assert build(table, {"column": column}, roles).data.X.shape == (n, 3)


@pytest.mark.parametrize("roles", ["both", "outcome"])
@pytest.mark.parametrize("sensitivity", [8, 1_000])
def test_an_easy_stimulus_passes_in_second_place_if_the_table_says_what_is_right(
    roles, sensitivity
):
    table = lab(sensitivity=sensitivity).query("pupil > 55")
    trials = read_trials(table, {"choices": [0, 1], **ROLES[roles]})
    for inputs in (["ease", "side"], ["pupil", "x"]):
        assert build_design(trials, {"choice_inputs": inputs}).recipe.names("X") == inputs


def test_an_exact_cue_of_the_reward_can_be_declared_known():
    table = lab().assign(cue=lambda table: table["correct"])
    assert build(table, {"column": "cue", "known_before": True}).data.X[:, 2].any()


@pytest.mark.parametrize(
    ("file", "roles", "inputs"),
    [
        (
            "drug/mice.parquet",
            {"session": "Session", "order": "Trial", "choices": [0, 1], "answer": "Side"},
            ["ILD", "Drug", "Trial", "Side"],
        ),
        (
            "pupil/mice.parquet",
            {"choices": ["nogo", "go"], "outcome": "correct"},
            ["signal", "pupil_trial", "interval", "time"],
        ),
        (
            "bandit/mice.parquet",
            {"choices": ["left", "right"], "outcome": "reward"},
            ["block", "p_left", "p_right", "trial"],
        ),
        (
            "human/visual_motion_2afc_fd.csv",
            {"subject": "subj_idx", "choice": "response", "choices": [0, 1]},
            ["coherence", "stimulus", "prevresp", "prevstim"],
        ),
        ("learning/rat.parquet", {"choices": ["left", "right"]}, ["tone_a", "tone_b"]),
        ("learning/mouse.parquet", {"choices": ["left", "right"]}, ["contrast", "trial"]),
        (
            "clicks/all_trials.parquet",
            {"choices": ["left", "right"]},
            ["n_left", "n_right", "click_diff", "gamma", "previous_answer"],
        ),
    ],
)
def test_real_studies_covariates_pass(shared, file, roles, inputs):
    covariates = {name: {"column": name, "missing": 0} for name in inputs}
    trials = read_trials(shared / "data" / file, roles)
    design = build_design(trials, {"covariates": covariates, "choice_inputs": inputs})
    assert design.recipe.names("X") == inputs


def test_leaks_that_are_noisy_indirect_or_listed_first_are_refused():
    table, rng = lab().query("pupil > 55").copy(), np.random.default_rng(1)
    table["some_water"] = table["water"] * (rng.random(len(table)) < 0.8)
    table["stayed"] = table["choice"] == table["choice"].shift()
    for column in ("some_water", "stayed"):
        with pytest.raises(InputError, match="gives away"):
            build(table, {"column": column})
    trials = read_trials(table, {"choices": [0, 1], "answer": "side"})
    with pytest.raises(InputError, match="'time_to_lick' all but gives away the choice"):
        build_design(trials, {"choice_inputs": ["time_to_lick", "x"]})
