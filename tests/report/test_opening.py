"""The answers, the figure and the methods, under each verdict and for other settings."""

import numpy as np
import pytest
import xarray as xr

from statewise.analyses.choice.verdict.wording import INPUTS_QUESTION
from statewise.analyses.parts import as_summary
from statewise.analyses.questions import QUESTIONS
from statewise.pipeline.study import Study
from statewise.report.choice_answers import describe_groups, describe_switches
from statewise.report.choice_methods import QUESTION_METHODS
from statewise.report.labels import label_of
from statewise.report.opening import opening_answers, opening_picture, summary_to_draw
from statewise.report.page import methods
from statewise.report.papers import cited_in
from statewise.validation.findings import Answer, Finding, findings_in
from tests.analyses.choice.studies import HISTORY


def judged(summaries, verdict, inputs=False):
    variables = {"verdict": verdict, "best_n_states": 2, "transition_inputs_supported": inputs}
    answers = [Answer("States?", "So.", is_verdict=True), Answer(INPUTS_QUESTION, "Judged.")]
    return summaries | {"verdict": as_summary(xr.Dataset(variables), False, answers=answers)}


def said(answers):
    return " ".join(" ".join([answer.text, *answer.points]) for answer in answers)


@pytest.mark.parametrize("verdict", ["supported", "cannot tell", "rival wins", None])
def test_states_are_a_description_unless_they_are_supported(study, verdict):
    summaries = {name: one for name, one in study[2][2].items() if name != "groups"}
    summaries = judged(summaries, verdict) if verdict else summaries
    *_, states, switches = answers = opening_answers(summaries)
    assert ("only a description" in states.text) == (verdict != "supported")
    assert ("only a description" in answers[0].text) == (verdict != "supported")
    assert [answer.question for answer in answers].count(INPUTS_QUESTION) == 1
    assert switches.text.startswith("Judged." if verdict else "This study did not test")
    assert summary_to_draw(summaries) == (
        "behaviour" if verdict in ("supported", None) else "verdict"
    )
    engaged, biased = states.points
    share = summaries["behaviour"]["occupancy"].values[0, 0, 0]
    assert engaged.startswith(f"Engaged takes up {share:.0%}")
    assert "most on tilt (weight +" in engaged
    assert "chooses yes" in biased


@pytest.mark.parametrize("verdict", ["supported", "cannot tell", None])
def test_an_answer_in_terms_of_states_carries_the_verdict(study, verdict):
    told = [Answer("Drug?", "Worse."), Answer("Its states?", "Less engaged.", of_states=True)]
    summaries = study[2][2] | {"conditions": as_summary(xr.Dataset(), False, answers=told)}
    _, plain, of_states, *_ = opening_answers(judged(summaries, verdict) if verdict else summaries)
    assert plain.text == "Worse."
    assert ("only a description" in of_states.text) == (verdict != "supported")


def test_only_a_weight_whose_interval_leaves_out_zero_is_named(study):
    behaviour = study[2][2]["behaviour"].copy(deep=True)
    weights = behaviour["transition_weights_interval"]
    weights[:] = np.array([[2, 1], [-2, -1]]) + np.multiply.outer([0, -1, 1], [[1, 5]] * 2)
    behaviour = behaviour.assign_coords(state=["Keen", "Bored"])
    for inputs, words in {False: "show no cause", True: "does not show that they cause"}.items():
        (answer,) = describe_switches(judged({"behaviour": behaviour}, "supported", inputs))
        (point,) = answer.points
        assert point.startswith(
            "When recent $wins$ is higher, moving into or staying in Keen is more"
        )
        assert words in answer.text


def test_the_experiments_question_follows_the_verdict(study):
    drug = as_summary(xr.Dataset({"value": 0}), False, answers=[Answer("Drug?", "Worse.")])
    other = as_summary(xr.Dataset(), False, answers=[Answer("Other?", "No.")])
    summaries = judged(study[2][2] | {"other": other, "conditions": drug}, "supported")
    questions = [answer.question for answer in opening_answers(summaries)]
    assert questions[:4] == ["States?", "Drug?", "Do the groups differ?", "Other?"]
    assert summary_to_draw(summaries) == "conditions"


def test_groups_differ_only_if_a_test_passes(study):
    groups = study[2][2]["groups"].copy(deep=True)
    assert "too small" in describe_groups({"groups": groups}).text
    groups["least_p"], groups["p_corrected"][:] = 0.001, 0.5
    assert describe_groups({"groups": groups}).text.startswith("Not clearly")
    groups["p_corrected"][0, 0], groups["mean"][:, 0] = 0.01, [0.997, 0.25]
    assert describe_groups({"groups": groups}).points == [
        "The share of trials in Engaged is 99.7% in x and 25% in y (corrected p = 0.01)."
    ]


def test_one_state_has_an_answer_and_a_figure(study):
    assert "has one state" in said(opening_answers(study[2][1]))
    assert opening_picture(study[2][1]).png.startswith(b"\x89PNG")


def test_the_methods_follow_the_settings(study):
    def written(summaries, **choice):
        settings = Study.parse({"name": "s", "choice": HISTORY | choice})
        return " ".join(methods(settings.model_dump(mode="json", exclude_none=True), summaries))

    usual = written(judged(study[2][2], "cannot tell"))
    other = written(study[2][1], method="em", pooling="none", n_states=1, folds=2, prior_sd=2)
    for words in ("quasi-Newton", "σ = 4", "5-fold", "centred on", "not the case", "Welch", "Roy"):
        assert words in usual
        assert words not in other
    for words in ("expectation-max", "σ = 2", "2-fold", "1 state, as set", "were not tested"):
        assert words in other
        assert words not in usual
    assert "1,924 trials from 8 sessions of 4 subjects" in usual
    assert len(cited_in(usual)) == usual.count(" et al.") == 4


def test_every_question_about_choices_has_its_method():
    asked = {question.name for question in QUESTIONS if question.model != "spikes"}
    assert asked - {"verdict"} <= set(QUESTION_METHODS)


def test_no_label_is_a_bare_name(study):
    findings = [one for summary in study[2][2].values() for one in findings_in(summary)]
    assert not [label for label in map(label_of, findings) if "_" in label]
    assert label_of(Finding("share_new", "The share that is new", 1)) == "The share that is new"
