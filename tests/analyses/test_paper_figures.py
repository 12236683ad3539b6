"""Every figure makes sense, or says why it is missing, for studies unlike the paper's."""

import io
import re
from importlib import import_module

import pytest

from statewise.analyses.choice.record.sections import exclusions, fits_record
from statewise.plots.marks import names_and_colours
from statewise.plots.sheet import draw_sheet
from statewise.plots.style import paper_style
from statewise.validation.findings import findings_in
from tests.analyses.choice.studies import HISTORY, PLAIN, make_trials, summarise
from tests.plots.drawn import cells, drawn, shows

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

FIGURES = {
    name: import_module(f"statewise.analyses.choice.behaviour.figures.{name}").sheet
    for name in [*(f"figure_{n}" for n in range(1, 8)), "fixed_transitions"]
}
AWKWARD = {"a/b": 2, "<b>": 2, r"$\x$": 2, "=1+1": 1}
STUDIES = {
    "three choices": (make_trials(AWKWARD, ("_up", r"$\y$", "{0}")), HISTORY, 2, (1, 4)),
    "bare table": (make_trials({"only": 3}, roles=False), PLAIN, 2, ()),
    "one state": (make_trials({"a": 2, "b": 2}), HISTORY, 1, ()),
    "neutral states": (make_trials({"a": 1, "b": 1, "c": 1}, gain=0, length=20), HISTORY, 6, ()),
}


def rendered(study, folder):
    """The study's summaries, and the section of each figure. Drawing finds bad labels."""
    trials, inputs, n_states, priors = STUDIES[study]
    summaries, record = summarise(trials, inputs, n_states, folder, priors)
    sections = {"exclusions": exclusions(summaries.task), "fits": fits_record(record)}
    with paper_style():
        for name, arrange in FIGURES.items():
            figure, sections[name] = draw_sheet(arrange(summaries))
            figure.set_layout_engine("none")  # the slow part
            figure.savefig(io.BytesIO(), format="raw", dpi=30)
    return summaries, sections


def test_each_panel_has_the_papers_letter_and_its_summarys_numbers(tmp_path):
    paper, _ = summarise(make_trials({"a": 3, "b": 3}), HISTORY, 2, tmp_path)
    axes = {name: drawn(sheet(paper))[0] for name, sheet in FIGURES.items()}
    behaviour = paper.behaviour.sel(estimate="value")
    second, session = behaviour.isel(state=1), behaviour.isel(state=1, example=0)
    for figure, letter, values in [
        ("figure_1", "a", [120, 121, 122] * 2),
        ("figure_2", "a", paper.scores["bits"].sel(estimate="value")),
        ("figure_2", "b", second["weights_interval"]),
        ("figure_2", "c", second["state_observed"].sel(choice="yes")),
        ("figure_4", max(axes["figure_4"]), second["sample_occupancy"]),
        ("figure_2", "d", behaviour["observed_curve"].sel(choice="yes")),
        ("figure_3", "b", second["transition_weights_interval"].sel(input="recent $wins$")),
        ("figure_3", "c", second["warm_up_effect_interval"]),
        ("figure_4", "a", session["example_posterior"]),
        ("figure_5", "a", session["example_drive"]),
        ("figure_5", "c", second["dwell"]),
        ("figure_6", "a", behaviour["subject_weights_interval"].isel(state=0)),
        ("figure_7", "b", second["state_course"]),
        ("fixed_transitions", "b", second["weights_fixed_interval"]),
    ]:
        assert shows(axes[figure][letter], values), (figure, letter)
    matrix = behaviour["transition_matrix"].values.ravel()
    assert cells(axes["figure_3"]["e"]) == pytest.approx(matrix, abs=0.005)
    bars = [bar.get_height() for bar in axes["figure_4"][max(axes["figure_4"])].containers[1]]
    assert bars == pytest.approx(second["occupancy"].values)
    assert list(axes["figure_7"]) == ["a", "b", "c", "d"]
    slowing = axes["figure_7"]["a"]
    assert not slowing.get_legend().get_window_extent().overlaps(slowing.get_window_extent())

    extra, section = drawn(FIGURES["figure_7"](paper.as_appendix_to(paper.behaviour)))
    assert list(extra) == ["a", "b"]
    assert (section.title, section.appendix) == ("Figure 7. Engagement, with 2 states", True)


def test_three_choices_and_awkward_names(tmp_path):
    summaries, sections = rendered("three choices", tmp_path)
    assert [note for section in sections.values() for note in section.notes if "Left" in note] == [
        "Left out, because no two states favour different choices: first switches."
    ]
    behaviour = summaries.behaviour
    assert behaviour["subject"].values.tolist() == list(AWKWARD)
    assert behaviour["state_curve"].sum("choice").values == pytest.approx(1)
    assert behaviour.sizes["level"] == 11
    assert summaries.scores["subject_bits"].sel(subject="=1+1").isnull().all()
    found = {finding.name: finding.value for finding in findings_in(behaviour)}
    assert found["share_slower_disengaged"] == 1
    assert "reward_weight_gap" in found  # by the input's declaration, whatever its name


def test_a_bare_table_of_one_subject_says_what_it_lacks(tmp_path):
    summaries, sections = rendered("bare table", tmp_path)
    for figure, panel, reason in [
        ("figure_1", "block structure", "no biased blocks"),
        ("figure_3", "transition weights", "no transition inputs"),
        ("figure_3", "scores for each τ", "uses τ"),
        ("figure_4", "first switches", "no biased blocks"),
        ("figure_7", "response times", "no response times"),
    ]:
        assert any(
            reason in note and panel in note.partition(": ")[2] for note in sections[figure].notes
        )
        letters = re.findall(r"\(([a-z])\) ", sections[figure].caption)
        assert "abcdefg".startswith("".join(letters))
        assert sections[figure].caption
    value, low, high = summaries.behaviour["dwell_median"].values.T
    assert ((low < value) & (value < high)).all()
    assert "speaks for these subjects alone" in sections["figure_5"].caption


def test_one_state_has_choices_but_no_dynamics(tmp_path):
    summaries, sections = rendered("one state", tmp_path)
    assert [name for name, section in sections.items() if "(a) " in section.caption] == [
        "figure_1",
        "figure_2",
        "figure_6",
    ]
    assert "the model has one state" in sections["figure_5"].notes[0]
    assert not findings_in(summaries.behaviour)


def test_neutral_states_of_subjects_with_one_session(tmp_path):
    summaries, sections = rendered("neutral states", tmp_path)
    names = summaries.behaviour["state"].values.tolist()
    assert "State 6" in names
    assert "no subject has a second session" in " ".join(sections["figure_6"].notes)
    assert any("reported pooled model" in text for text in sections["fits"].warnings)

    reported = summaries.behaviour.isel(state=[5, 2])
    colours = dict(names_and_colours(summaries.as_appendix_to(reported).behaviour))
    assert colours.items() >= dict(names_and_colours(reported)).items()
    assert len(set(colours.values())) == 6
