"""Detection by state, and covariate sets, on simulated go/no-go mice."""

import numpy as np
import pytest

import statewise as sw
from benchmarks.detection import ANIMALS, INPUTS, SETS, TABLE, go_no_go_mice
from statewise.analyses.choice.covariate_sets import figure as sets_figure
from statewise.analyses.choice.detection import figure
from statewise.analyses.choice.detection.measures import detection_measures, foretold_states
from statewise.pipeline.choice_study import ChoiceStudy
from statewise.plots.sheet import draw_sheet
from statewise.validation.findings import answers_in, significance_tests_in


def fitted(table, n_states=2, inputs=INPUTS):
    trials = sw.read_trials(table, TABLE)
    design = sw.build_design(trials, inputs)
    model = sw.ChoiceGLMHMM(n_states, n_starts=2)
    return trials, design, sw.fit_pooled(model, design, sw.Folds(design, 2))


@pytest.fixture(scope="module")
def switching():
    return fitted(go_no_go_mice(*ANIMALS["long states"], arousal_effect=0.2))


def test_the_measures_are_the_textbooks():
    counts = np.array([[[8413, 1587], [3085, 6915]], [[80, 0], [20, 0]], [[50, 50], [4, 5]]]) * 1.0
    known, never_goes, too_few = detection_measures(counts)
    assert known == pytest.approx([0.6915, 0.1587, 1.5, 0.25], abs=1e-3)
    assert never_goes[2] == pytest.approx(0)
    assert np.isnan(too_few).all()


def test_states_differ_by_no_more_than_they_truly_do(switching):
    summary = sw.measure_detection(*switching[1:])
    high, low = summary["by_state"].sel(estimate="value", measure="d_prime").values
    assert 0.5 < low < 1 < 2 < high < 2.5
    assert "differ both in d′ and in the criterion" in answers_in(summary)[0].text
    assert len(draw_sheet(figure.sheet(summary))[1].tables) == 2


def test_no_states_give_no_difference():
    summary = sw.measure_detection(*fitted(go_no_go_mice(*ANIMALS["no states"]))[1:])
    _, low, high = summary["overall"].sel(measure="d_prime").values
    assert low < 1.2 < high
    assert not [test for test in significance_tests_in(summary) if test.corrected_p_value < 0.05]


def test_a_trials_own_choice_and_later_ones_do_not_move_its_state(switching):
    trials, design, fits = switching
    table = trials.table.assign(choice=trials.choice)
    later = table.index % 300 >= 150
    table.loc[later, "choice"] = 1 - table["choice"]
    flipped = sw.build_design(sw.read_trials(table, TABLE), INPUTS)
    model, folds = sw.ChoiceGLMHMM.from_dataset(fits), sw.Folds(design, 2)
    before, after = (foretold_states(model, one, folds, fits) for one in (design, flipped))
    assert np.flatnonzero((before != after).reshape(-1, 300).any(axis=0))[0] == 151


def test_one_mouse_with_one_session_and_one_state():
    trials, design, fits = fitted(go_no_go_mice(*ANIMALS["no states"], shape=(1, 1, 400)), 1)
    summary = sw.measure_detection(design, fits)
    assert "over sessions" in answers_in(summary)[0].text
    draw_sheet(figure.sheet(summary))
    sets = sw.compare_covariate_sets(trials, INPUTS, SETS, fits)
    assert "“real” (choices gain arousal) could not be tested" in answers_in(sets)[0].text
    draw_sheet(sets_figure.sheet(sets))


def test_a_real_covariate_is_found_and_a_useless_one_is_not(switching):
    trials, _, fits = switching
    sets = SETS | {"blind": {"without": "stimulus"}}
    summary = sw.compare_covariate_sets(trials, INPUTS, sets, fits)
    signs = (np.sign(summary["gain"][0]) * (summary["p_corrected"] < 0.05)).to_pandas()
    assert signs.loc[["real", "blind"]].values.tolist() == [[1, 1], [-1, -1]]
    assert (signs.loc[["useless", "useless driver"], 2] <= 0).all()
    assert np.isnan(signs.loc["useless driver", 1])
    assert summary["change"].values[[1, 3]].tolist() == [
        "transitions gain noise",
        "choices lose stimulus",
    ]
    assert "“real” (choices gain arousal) predicts better" in answers_in(summary)[0].text


def test_a_set_scores_as_if_it_were_the_study_with_each_folds_own_rates():
    table = go_no_go_mice(*ANIMALS["long states"], shape=(3, 2, 200))
    covariates = INPUTS["covariates"] | {"value": {"q_learning": {}}}
    smaller = INPUTS | {"covariates": covariates}
    larger = smaller | {"choice_inputs": ["stimulus", "bias", "value"]}
    (trials, _, without), (_, _, with_value) = fitted(table, 1, smaller), fitted(table, 1, larger)
    expected = (with_value["heldout"] - without["heldout"]).sum().item() / 1200 / np.log(2)
    added = sw.compare_covariate_sets(
        trials, smaller, {"s": {"extra_choice_inputs": "value"}}, without
    )
    removed = sw.compare_covariate_sets(trials, larger, {"s": {"without": "value"}}, with_value)
    assert added["gain"][0].item() == pytest.approx(expected, abs=1e-4)
    assert removed["gain"][0].item() == pytest.approx(-expected, abs=1e-4)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"without": "stimulos"}, "set 'mine'.*Did you mean 'stimulus'"),
        ({"without": ["stimulus", "bias"]}, "no choice input is left"),
        ({"choice_inputs": ["bias", "stimulus"]}, "same inputs as the study itself"),
        ({"extra_choice_inputs": "bias"}, "lists 'bias' twice"),
    ],
)
def test_a_mistaken_set_is_refused_with_the_study_file(changes, message):
    with pytest.raises(sw.InputError, match=message):
        ChoiceStudy.parse(INPUTS | {"covariate_sets": {"mine": changes}})
