"""Value learning and fitted spans: their values, their fit, and that no fold sees its own."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from numpy.testing import assert_allclose, assert_array_equal

import statewise as sw
from benchmarks.foragers import foragers, table_settings
from statewise.choice.cohort.trial_states import heldout_predictions
from statewise.choice.covariates.rates import RatePosterior
from statewise.choice.storage import design_dataset, design_from
from statewise.validation.findings import answers_in, finding_named

VALUE = {"covariates": {"value": {"q_learning": {}}}, "choice_inputs": ["value", "bias"]}


def trials_of(*rates, choices="LR", **options):
    return sw.read_trials(foragers(*rates, choices=choices, **options), table_settings(choices))


def test_values_by_hand_with_a_miss_a_forced_trial_and_a_new_session():
    table = pd.DataFrame(
        {
            "session": [1] * 5 + [2],
            "choice": ["b", None, "c", "b", "a", "a"],
            "reward": [1, 0, 1, 0, 1, 1],
            "kind": ["free", "free", "forced", "free", "free", "free"],
        }
    )
    settings = {"subject": None, "choices": list("abc"), "outcome": "reward"}
    trials = sw.read_trials(table, settings | {"forced": {"kind": "forced"}})
    rule = {"q_learning": {"learning_rate": 0.5, "forgetting_rate": 0.2}, "scale": "none"}
    covariates = {"value": rule, "own": rule | {"level": "c"}}
    design = sw.build_design(trials, {"covariates": covariates, "choice_inputs": ["value", "own"]})
    assert design.recipe.names("X") == ["value[b]", "value[c]", "own"]
    b, c = [0, 0.5, 0.5, 0.4, 0.2, 0], [0, 0, 0, 0.5, 0.4, 0]
    assert_allclose(design.data.X.T, [b, c, c])


@pytest.mark.parametrize("choices", ["LR", "abc"])
def test_the_gradient_is_that_of_the_designs_own_likelihood(choices):
    trials = trials_of([0.3], [0.1], choices=choices, sessions=2, trials=80)
    rows = np.arange(160)
    trials = replace(
        trials, choice=np.where(rows % 11, trials.choice, np.nan), forced=rows % 7 == 0
    )
    covariates = {
        "value": {"q_learning": {}},
        "habit": {"role": "choice", "lag": 1, "filter": "fit"},
        "smooth": {"of": "value", "gain": 2, "transform": "tanh", "lag": 1, "filter": "fit"},
        "size": {"of": "habit", "transform": "abs"},
        "both": {"product": ["size", "smooth"], "transform": "log1p", "scale": "standard"},
    }
    design = sw.build_design(trials, {"covariates": covariates, "choice_inputs": list(covariates)})
    posterior = RatePosterior(design)
    flat = np.random.default_rng(0).normal(size=len(posterior.mean))

    def plain(at):
        model = sw.ChoiceGLMHMM.from_parameters(
            weights=[at[: posterior.n_weights].reshape(posterior.shape)]
        )
        data = design.at_rates(posterior.rates(at)).data
        return model.log_likelihood(data.X, data.y, lengths=data.lengths)

    value, gradients, _ = posterior.by_session(flat)
    assert value == pytest.approx(plain(flat))
    slopes = [(plain(flat + h) - plain(flat - h)) / 2e-6 for h in 1e-6 * np.eye(len(flat))]
    assert_allclose(gradients.sum(axis=0), slopes, atol=1e-5)


@pytest.mark.parametrize("choices", ["LR", "abc"])
def test_rates_are_recovered(choices):
    truth = np.random.default_rng(0).uniform(0.05, 0.8, (2, 12))
    fitted = sw.fit_rates(sw.build_design(trials_of(*truth, choices=choices), VALUE))
    value, low, high = fitted["subject_rates"].sel(subject=list(map(str, range(12)))).values
    assert min(np.corrcoef(own, true)[0, 1] for own, true in zip(value.T, truth, strict=True)) > 0.9
    assert ((low < truth.T) & (high > truth.T)).mean() > 0.85


def test_a_span_is_recovered():
    trials = trials_of([0.2] * 3, [0.2] * 3)  # such a value is a filter of the rewarded choices
    covariates = {
        "last": {"role": "choice", "lag": 1},
        "paid": {"column": "paid", "lag": 1},
        "wins": {"product": ["last", "paid"], "filter": "fit"},
    }
    trials = replace(
        trials, table=trials.table.assign(paid=trials.table["reward"] * 1.0), outcome=None
    )
    design = sw.build_design(trials, {"covariates": covariates, "choice_inputs": ["wins"]})
    assert design.recipe.rates["wins.span"] == pytest.approx(9, rel=0.15)


@pytest.mark.parametrize("sessions", [1, 3], ids=["blocks", "sessions"])
def test_no_held_out_choice_reaches_the_rates_behind_its_folds_scores(sessions):
    trials = trials_of([0.2, 0.5], [0.3, 0.1], sessions=sessions, trials=150)

    def run(trials):
        design, model = sw.build_design(trials, VALUE), sw.ChoiceGLMHMM(1)
        folds = sw.Folds(design, 3)
        pooled = sw.fit_pooled(model, design, folds)
        own = sw.cross_validate_subjects(model, design, folds, pooled, partial_pooling=False)
        predicted = heldout_predictions(design, folds, pooled, own).values
        chosen = np.log(predicted[np.arange(len(predicted)), trials.choice.astype(int)])
        assert_allclose(folds.cut(design).data.session_sums(chosen), own["heldout"])
        checks = sw.check_states(design, pooled)["heldout"].sel(model="Lapse")
        return folds, design, pooled["rates"], np.array([pooled["heldout"], own["heldout"], checks])

    folds, design, rates, before = run(trials)
    changed, kept = folds.test("1")[:2]
    choice, rows = trials.choice.copy(), folds.cut(design).data.rows_of(np.array([changed]))
    choice[rows] = choice[rows][::-1]
    _, _, new_rates, after = run(replace(trials, choice=choice))
    assert (new_rates == rates).all("rate").values.tolist() == [False, True, False, False]
    assert_array_equal(after[:, kept], before[:, kept])


def test_the_model_across_days_is_scored_with_each_folds_rates(monkeypatch):
    design = sw.build_design(trials_of([0.2], [0.3], sessions=4, trials=100), VALUE)
    fits = sw.fit_pooled(sw.ChoiceGLMHMM(1), design, sw.Folds(design, 2))
    score, used = sw.DynamicGLMHMM.session_log_likelihoods, set()

    def recorded(model, given):
        used.add(tuple(model.recipe_.rates.values()))
        return score(model, given)

    monkeypatch.setattr(sw.DynamicGLMHMM, "session_log_likelihoods", recorded)
    sw.compare_across_days(design, fits)
    assert used == set(map(tuple, fits["rates"].sel(fold=["1", "2"]).values))


def test_the_example_in_the_docs_runs():
    page = (Path(__file__).parents[2] / "docs/bandits.md").read_text("utf-8")
    inputs, code = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)
    names = {"trials": trials_of([0.2], [0.3], trials=50), "inputs": yaml.safe_load(inputs)}
    exec(code, names)
    assert len(names["design"].recipe.rates) == 3


def test_rates_are_stored_and_reused_on_new_trials(tmp_path):
    design = sw.build_design(trials_of([0.2], [0.3], baited=True), VALUE)
    sw.ChoiceGLMHMM(1).fit(design).save(tmp_path / "model.nc")
    model, new = sw.load(tmp_path / "model.nc"), trials_of([0.8], [0.0], seed=1)
    assert model.recipe_.rates == design.recipe.rates
    given = {name.removeprefix("value."): rate for name, rate in design.recipe.rates.items()}
    X = sw.build_design(new, VALUE | {"covariates": {"value": {"q_learning": given}}}).data.X
    for one in (new, sw.build_design(new, VALUE)):
        odds = np.diff(np.log(model.predict_proba(one)))[:, 0]
        assert_allclose(odds, X @ model.weights_[0], atol=1e-9)
    stored = design_from(design_dataset(design))
    assert (stored.known_rates, stored.baited) == (design.known_rates, True)
    assert_array_equal(stored.reward_probabilities, design.reward_probabilities)


def test_a_rate_that_no_choice_input_uses_is_refused():
    inputs = VALUE | {"choice_inputs": ["bias"], "transition_inputs": ["value"]}
    with pytest.raises(sw.InputError, match="rates of 'value' are fitted to the choices"):
        sw.build_design(trials_of([0.2], [0.3], trials=5), inputs)


def compared(trials):
    last = {"last": {"role": "choice", "lag": 1}}
    inputs = {"covariates": VALUE["covariates"] | last, "choice_inputs": ["value", "last", "bias"]}
    design = sw.build_design(trials, inputs)
    return sw.compare_rates(design, sw.fit_pooled(sw.ChoiceGLMHMM(1), design, sw.Folds(design, 2)))


def test_the_answer_for_learners_for_filters_and_for_mere_habit():
    learners = compared(trials_of([0.5] * 6, [0.02] * 6))
    assert "better than the best fixed filters" in answers_in(learners)[0].text
    _, _, _, low, high = finding_named(learners, "value_learning_rate")
    assert 0.35 < low < 0.5 < high < 0.65
    filters = compared(trials_of([0.4] * 6, [0.4] * 6))
    assert "better than the best fixed filters" not in answers_in(filters)[0].text
    habit = compared(trials_of([0.5] * 6, [0.1] * 6, gain=0, habit=1.5))
    assert "no clear sign of value learning" in answers_in(habit)[0].text


@pytest.mark.parametrize("switching", [0, 0.03])
def test_rates_are_right_although_the_values_are_used_only_at_times(switching):
    design = sw.build_design(
        trials_of([0.4] * 4, [0.1] * 4, sessions=12, gain=6, switching=switching), VALUE
    )
    fits = sw.fit_pooled(sw.ChoiceGLMHMM(2, n_starts=2), design, sw.Folds(design, 2))
    summary = sw.compare_rates(design, fits)
    _, low, high = summary["rates"].values
    assert (low < [0.4, 0.1]).all() and (high > [0.4, 0.1]).all() and (high - low < 0.25).all()
    assert_allclose(summary["subject_rates"][0], [[0.4, 0.1]] * 4, atol=0.12)
    assert (summary["one_state_rates"][0] < 0.3) == bool(switching)
    assert "allows for the 2 fitted states" in answers_in(summary)[0].text
