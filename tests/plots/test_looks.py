"""The study's `figures` block: what it refuses, and what it makes of a summary."""

from xml.etree import ElementTree

import pytest
import xarray as xr

from statewise.analyses.parts import as_summary
from statewise.errors import InputError
from statewise.pipeline.check_looks import check_against_data
from statewise.pipeline.study import Study
from statewise.plots import marks
from statewise.plots.colours import state_colours
from statewise.plots.relabel import as_shown
from statewise.plots.settings import Looks
from statewise.plots.sheet import Panel, Row, Sheet, write_sheet
from statewise.validation.findings import Answer, Finding, answers_in, findings_in
from tests.analyses.choice.cohorts import task
from tests.workflow.studies import SPIKES, TINY

STATES = ["Engaged", "Engaged-L", "State 3"]
TOLD = "Engaged-L and Engaged differ in the weight of bias, but a bias is not `Engaged`; State 30."
SUMMARY = as_summary(
    xr.Dataset(
        {"weights": (("state", "covariate"), [[1, 2, 3]] * 3)},
        {
            "state": STATES,
            "covariate": ["bias", "side[left]", "bias_2"],
            "subject": ["Engaged", "bias"],
            "kernel": ["bias × side after"],
        },
        {"stimulus": "bias"},
    ),
    simulated=False,
    findings=[Finding("dwell_Engaged", "The dwell time in Engaged", 9)],
    answers=[Answer("What differs?", TOLD)],
)


def test_names_reach_labels_and_sentences_but_not_their_namesakes():
    swapped = {"Engaged": "Engaged-L", "Engaged-L": "Engaged", "State 3": r"\1 $off$"}
    shown = as_shown(SUMMARY, Looks(state_names=swapped, labels={"bias": "Lean", "side": "Port"}))
    assert marks.names_and_colours(shown) == list(
        zip(swapped.values(), state_colours(STATES), strict=True)
    )
    assert marks.labels(shown["covariate"]) == ["Lean", "Port[left]", "bias_2"]
    assert (shown["kernel"].item(), shown.attrs["stimulus"]) == ("Lean × Port after", "Lean")
    assert marks.labels(shown["subject"]) == ["Engaged", "bias"]
    assert answers_in(shown)[0].text == (
        "Engaged and Engaged-L differ in the weight of Lean, but a bias is not `Engaged`; State 30."
    )
    assert findings_in(shown)[0][:3] == ("dwell_Engaged", "The dwell time in Engaged-L", 9)
    assert marks.labels(SUMMARY["state"]) == STATES
    xr.testing.assert_identical(as_shown(SUMMARY, Looks()), SUMMARY)


def test_each_models_states_take_their_own_names_and_colours():
    looks = Looks(
        state_names={"Engaged": "On", "State 3": "Off"},
        state_colours={"On": "red", "State 3": "#000001"},
        spike_state_names={2: "Up"},
        spike_state_colours={1: "blue"},
    )
    usual = state_colours(STATES)
    own, other = (marks.names_and_colours(as_shown(SUMMARY, looks, w)) for w in ("choice", "other"))
    assert own == [("On", "#ff0000"), ("Engaged-L", usual[1]), ("Off", "#000001")]
    assert other == [*own[:2], ("State 3", usual[2])]  # another fit's third state is another state
    spikes = xr.Dataset(coords={"state": [1, 2, 3], "destination": [1, 2, 3]})
    spikes = as_summary(spikes, False, answers=[Answer("", "Here state 2 follows State 3.")])
    shown = as_shown(spikes, looks, "spikes")
    expected = [("State 1", "#0000ff"), ("Up", usual[1]), ("State 3", usual[2])]
    assert marks.names_and_colours(shown) == expected
    assert marks.labels(shown["destination"]) == ["State 1", "Up", "State 3"]
    assert answers_in(shown)[0].text == "Here Up follows State 3."


def test_an_svg_holds_the_users_text_just_as_it_was_written(tmp_path):
    texts = {"state_names": {"Engaged": r"_$\x$ <b>& a name that is long"}}
    looks = Looks(**texts, labels={"bias": "log_odds of $1 or $2"})

    def weights(axes, summary):
        marks.categories(axes, map(marks.axis_label, marks.labels(summary["covariate"])))

    shown = as_shown(SUMMARY, looks)
    with marks.as_written(looks.own_texts):
        sheet = Sheet("", shown, [Row([Panel(weights)])], marks.state_key(shown))
        write_sheet(sheet, tmp_path / "a.svg", tmp_path / "a.json", simulated=False)
    written = {text.text for text in ElementTree.parse(tmp_path / "a.svg").iterfind(".//{*}text")}
    assert written > {*looks.own_texts, "Bias 2"}


@pytest.mark.parametrize(
    ("figures", "message"),
    [
        ({"labels": {"stimulis": "Tone"}}, "'stimulis'. Did you mean 'stimulus'"),
        ({"labels": {"stimulus": "bias"}}, "would both be called 'bias'"),
        ({"labels": {"stimulus": "x" * 41}}, "1 to 40"),
        ({"state_names": {"Engaged": "A", "State 2": "A"}}, "would both be called 'A'"),
        ({"state_names": {"Engaged": True}}, "in quotes"),
        ({"state_colours": {"Engaged": None}}, "in quotes"),
        ({"state_colours": {"Engaged": "gren"}}, "Did you mean 'green'"),
        ({"state_colours": {"Engaged": "none"}}, "nor a colour"),
        ({"spike_state_names": {3: "Up"}}, "no state '3'. Its states are 1, 2"),
        ({"spike_state_names": {1: "State 2"}}, "would both be called"),
        ({"spike_state_colours": {"Up": "red"}}, "no state 'Up'"),
        ({"example_recording": "a"}, "no `recordings`"),
        ({"formats": ["jpeg"]}, "svg"),
    ],
)
def test_a_mistake_is_refused_as_the_study_is_read(figures, message):
    with pytest.raises(InputError, match=message):
        Study.parse(TINY | {"spikes": SPIKES, "figures": figures})


def test_what_only_the_data_or_the_fit_can_refuse():
    trials = task([1, 1], 10, groups=["wild", "mutant"])
    subject = trials.sessions["subject"][1]
    good = {"example_subject": subject, "level_colours": {"wild": "k"}, "labels": {"a[b]": "B"}}
    check_against_data(Looks(**good), trials, ["a[b]"])
    for key, bad in zip(good, ("nobody", {"wilt": "k"}, {"a[c]": "C"}), strict=True):
        with pytest.raises(InputError, match=f"figures.{key}`: there is no"):
            check_against_data(Looks(**good | {key: bad}), trials, ["a[b]"])
    Looks(state_names={"Engaged": "On"}, state_colours={"On": "k"}).check_states(STATES)
    with pytest.raises(InputError, match="Its states are Engaged, Engaged-L, State 3"):
        Looks(state_names={"Biased-L": "Left"}).check_states(STATES)
    with pytest.raises(InputError, match="would both be called"):
        Looks(state_names={"Engaged": "State 3"}).check_states(STATES)
