from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from statewise import ChoiceGLMHMM, InputError, build_design, read_trials

TABLE = pd.DataFrame(
    {
        "subject": "m",
        "session": [1, 1, 1, 1, 2, 2],
        "choice": ["a", "b", None, "c", "c", "a"],
        "target": ["a", "a", "b", "c", "b", "a"],
        "x": [1.0, -2, 3, 4, -5, 6],
        "gappy": [1, np.nan, 1, 1, 1, 1],
        "drug": ["saline", "high", "low", "low", "Saline ", "high"],
        "rt": 0.5,
    }
)
ROLES = {"choices": ["a", "b", "c"], "answer": "target", "response_time": "rt"}


def built(covariate, table=TABLE, **others):
    inputs = {"covariates": {"v": covariate, **others}, "choice_inputs": ["v"]}
    return build_design(read_trials(table, ROLES), inputs)


def test_the_papers_covariates_match_pandas(cohort, design):
    expected = []
    for _, rows in cohort.table.groupby(["subject", "session"], sort=False):
        choice = -rows["choice"].replace(0, np.nan)
        made, reward = (
            s.ffill().shift().fillna(0)
            for s in (choice, rows["feedbackType"].where(choice.notna()))
        )
        t = np.arange(len(rows))
        is_new = choice.notna().shift(fill_value=True)  # a miss brings the filters nothing
        filtered = [
            s.where(is_new).ewm(span=4, ignore_na=True).mean()
            for s in (made, made * reward, reward)
        ]
        bases = [(t <= 100) * (1 + np.cos(np.pi * (t - c) / 100)) / 2 for c in (0, 50, 100)]
        contrast = rows["contrastRight"].fillna(0) - rows["contrastLeft"].fillna(0)
        expected.append(
            np.column_stack([contrast, made, made * reward, t * 0 + 1, *filtered, *bases])
        )
    X, U = np.hsplit(np.vstack(expected), [4])
    assert np.isnan(cohort.choice).any()
    assert_allclose(design.data.X, X / [X[:, 0].std(), 1, 1, 1], atol=1e-12)
    assert_allclose(design.data.U, U - U.mean(axis=0), atol=1e-12)


@pytest.mark.parametrize(
    ("covariate", "values"),
    [
        ({"column": "X", "lag": 1}, [0, 1, -2, -2, 0, -5]),
        ({"column": "x", "lag": 2}, [0, 0, 1, 1, 0, 0]),
        ({"column": "x", "gain": 0.5, "transform": "tanh"}, np.tanh(TABLE["x"] / 2)),
        ({"column": "x", "transform": "abs"}, [1, 2, 3, 4, 5, 6]),
        ({"column": "x", "transform": "sign"}, [1, -1, 1, 1, -1, 1]),
        ({"column": "x", "transform": "square", "scale": "none"}, [1, 4, 9, 16, 25, 36]),
        ({"column": "x", "transform": "log1p"}, np.sign(TABLE["x"]) * np.log([2, 3, 4, 5, 6, 7])),
        ({"column": "x", "filter": 3}, TABLE.groupby("session")["x"].ewm(span=3).mean()),
        ({"column": "x", "scale": "standard"}, (TABLE["x"] - 7 / 6) / TABLE["x"].std(ddof=0)),
        ({"product": ["x", "gappy"], "missing": 10, "scale": "none"}, [1, -20, 3, 4, -5, 6]),
        ({"time": "trial"}, [0, 1, 2, 3, 0, 1]),
        ({"constant": 2, "scale": "standard"}, [2] * 6),
        ({"role": "outcome", "lag": 1}, [0, 1, -1, -1, 0, -1]),
        ({"role": "choice", "level": "a", "lag": 1}, [0, 1, 0, 0, 0, 0]),
        ({"role": "choice", "lag": 1}, [[0, 0], [0, 0], [1, 0], [1, 0], [0, 0], [0, 1]]),
        ({"role": "answer", "level": "b"}, [0, 0, 1, 0, 1, 0]),
        ({"column": "drug", "level": "Low"}, [0, 0, 1, 1, 0, 0]),
        ({"column": "drug", "categorical": True}, [[0, 1], [0, 0], [1, 0], [1, 0], [0, 1], [0, 0]]),
    ],
)
def test_each_declaration_gives_its_values(covariate, values):
    assert_allclose(built(covariate).data.X, np.reshape(np.asarray(values), (6, -1)))


def test_expanded_covariates_are_named_by_their_levels():
    design = built({"product": ["x", "d"]}, d={"column": "drug", "categorical": True})
    assert design.recipe.names("X") == ["v[low]", "v[saline]"]


@pytest.mark.parametrize(
    ("covariate", "message"),
    [
        ({"role": "choice"}, "uses the current trial's choice"),
        ({"role": "outcome", "filter": 4}, "uses the current trial's choice"),
        ({"product": ["x", "rt"]}, "uses the current trial's choice"),
        ({"column": "Choice", "lag": 1}, "holds the choice"),
        ({"column": "gappy"}, "row .*: column 'gappy' is empty"),
        ({"column": "drug"}, "row .*: column 'drug' holds 'saline'"),
        ({"column": "gapy"}, "no column 'gapy'.*Did you mean 'gappy'"),
        ({"column": "drug", "level": "lo"}, "never holds 'lo'"),
        ({"of": "v"}, "refer to themselves"),
        ({"column": "x", "of": "x"}, "exactly one of"),
        ({"column": "x", "filter": "tau"}, "is for transition_inputs"),
        ({"column": "x", "gain": 1e300}, "'v' is too large"),
    ],
)
def test_a_bad_declaration_names_its_cause(covariate, message):
    with pytest.raises(InputError, match=message):
        built(covariate)


def test_a_choice_changes_no_covariate_or_prediction_up_to_its_trial(cohort, fitted):
    t, choice, outcome = 40, cohort.choice.copy(), cohort.outcome.copy()
    choice[t], outcome[t] = 1 - choice[t], -outcome[t]
    changed = replace(cohort, choice=choice, outcome=outcome)
    for verb in (fitted.predict_proba, fitted.predicted_states):
        before, after = verb(cohort), verb(changed)
        assert_array_equal(before[: t + 1], after[: t + 1])
        assert np.abs(before[t + 1] - after[t + 1]).max() > 1e-3
    assert np.abs(fitted.filtered_states(cohort) - fitted.filtered_states(changed))[t].max() > 1e-3


def test_a_closed_loop_simulation_has_the_design_of_its_own_choices(cohort, design, fitted):
    run = fitted.simulate(design, seed=3)
    assert_array_equal(np.isnan(run.choices), np.isnan(cohort.choice))
    assert np.nanmean(run.choices != cohort.choice) > 0.1
    outcome = np.where(run.choices == cohort.answer, 1.0, -1.0)
    rebuilt = replace(cohort, choice=run.choices, outcome=outcome)
    assert fitted.log_likelihood(run.design) == fitted.log_likelihood(rebuilt)
    assert design.replayed() == ["stimulus"]
    assert_array_equal(fitted.simulate(cohort, seed=3).states, run.states)


def test_new_sessions_take_the_stored_scaling(cohort, design, fitted, paper):
    rows = cohort.table[cohort.table["subject"] == "simulated-2"]
    trials = read_trials(rows, {"format": "ibl", "required_blocks": []})
    expected = fitted.log_likelihood(design.subset(design.sessions_of("simulated-2")))
    own_scaling = build_design(trials, paper, tau=4)
    assert own_scaling.recipe.scaling != design.recipe.scaling
    assert fitted.log_likelihood(trials) == pytest.approx(expected, rel=1e-12)
    assert fitted.log_likelihood(own_scaling) == pytest.approx(expected, rel=1e-12)
    with pytest.raises(InputError, match="does not match the model in its tau"):
        fitted.log_likelihood(build_design(trials, paper, tau=8))
    with pytest.raises(InputError, match="does not match the model in its covariates"):
        fitted.log_likelihood(design.without_inputs())


@pytest.mark.filterwarnings("ignore::statewise.FitWarning")
def test_a_level_that_the_model_never_met_is_refused():
    model = ChoiceGLMHMM(1).fit(built({"column": "drug", "categorical": True}))
    with pytest.raises(InputError, match="holds 'new', which the model has not met"):
        model.posterior(read_trials(TABLE.assign(drug="new"), ROLES))


@pytest.fixture(scope="module")
def lab(mouse):
    X, y, _ = mouse
    side = (X[:, 0] > 0).astype(int)
    columns = {"subject": "m", "session": np.arange(len(y)) // 300, "choice": y, "side": side}
    return pd.DataFrame(columns | {"s": X[:, 0], "correct": (y == side).astype(int)})


def fit_to(table, stimulus, n_states=2, **roles):
    inputs = {"covariates": {"v": stimulus}, "choice_inputs": ["v", "bias"]}
    trials = read_trials(table, {"choices": [0, 1], **roles})
    return ChoiceGLMHMM(n_states, n_starts=2).fit(build_design(trials, inputs))


@pytest.mark.parametrize(("gain", "offset"), [(1e-4, 0), (1e5, 0), (20, 1000), (60, 1.7e9)])
def test_a_covariates_units_do_not_change_the_fit(lab, gain, offset):
    usual, changed = (
        fit_to(t, {"column": "s"}) for t in (lab, lab.assign(s=lab["s"] * gain + offset))
    )
    assert changed.log_likelihood_ == pytest.approx(usual.log_likelihood_, abs=0.05)
    assert changed.state_names_ == usual.state_names_


def test_a_categorical_stimulus_names_the_states_as_a_numeric_one(lab):
    levels = lab.assign(s=np.rint(2 * lab["s"]).clip(-3, 3))
    assert fit_to(levels, {"column": "s", "categorical": True}).state_names_ == [
        "Engaged",
        "Biased-0",
    ]


def test_rounding_is_not_scaled_into_a_covariate():
    assert_allclose(built({"constant": 0.1, "filter": 7, "scale": "sd"}).data.X, 0.1)


def test_the_current_outcome_cannot_come_in_by_another_name(lab):
    with pytest.raises(InputError, match="holds the outcome"):
        fit_to(lab, {"column": "correct"}, answer="side")
    with pytest.raises(InputError, match="holds the outcome"):
        fit_to(lab.rename(columns={"correct": "is\xa0ok"}), {"column": "is ok"}, outcome="is  ok")
    with pytest.raises(InputError, match=r"table\.answer"):  # rewards may be probabilistic
        fit_to(lab, {"role": "answer"}, outcome="correct")
    declared = read_trials(lab, {"choices": [0, 1], "outcome": "correct", "one_correct": True})
    assert_array_equal(declared.answer, lab["side"])


def test_a_column_called_bias_is_not_taken_for_the_constant(lab):
    with pytest.raises(InputError, match="Say which you mean"):
        fit_to(lab.assign(Bias=lab["side"]), {"column": "s"})
