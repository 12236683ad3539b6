"""The summary across recordings, from made-up overviews."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from benchmarks.many_recordings import CASES, shares_supported
from statewise.analyses.parts import as_summary
from statewise.analyses.spikes.across.export import write_recordings
from statewise.analyses.spikes.across.figure import sheet
from statewise.analyses.spikes.across.summary import GAIN, MEASURES, summarise
from statewise.io.recordings.reading import Reading
from statewise.plots.sheet import draw_sheet
from statewise.validation.findings import (
    Finding,
    answers_in,
    finding_named,
    significance_tests_in,
    warnings_in,
)
from statewise.validation.verdict import Verdict


def overviews(gains, subjects):
    made = {}
    for n, (gain, subject) in enumerate(zip(gains, subjects, strict=True)):
        findings = [Finding(name, "", 2 + n % 3) for name in MEASURES if name != GAIN]
        findings.append(Finding(GAIN, "", gain, gain - 0.5, gain + 0.5))
        verdict = str(Verdict.from_interval(gain - 0.5, gain + 0.5))
        attrs = {"verdict": verdict, "best": "2 states", "rival": "1 continuous latent"}
        own = xr.Dataset({"gain_bounds": ("end", [gain, gain]), "n_units": 20}, attrs=attrs)
        reading = Reading(f"=day {n}", subject, str(n), "", [], 100)
        made[f"day_{n}"] = reading.attached_to(as_summary(own, True, findings))
    return made


def test_animals_are_the_samples_and_each_counts_once():
    gains = [*np.linspace(2.9, 3.1, 20), 0.0, -0.3]
    summary = summarise(overviews(gains, ["A"] * 20 + ["B", "C"]))
    assert finding_named(summary, GAIN).value == pytest.approx(0.9)
    assert finding_named(summary, "spike_states_supported").value == 0
    assert "over 3 animals" in answers_in(summary)[0].text
    summary = summarise(overviews(gains, ["A"] * 21 + ["B"]))
    assert finding_named(summary, "spike_states_supported").value == 1
    assert "over 22 sessions, as there are fewer than three" in answers_in(summary)[0].text


def test_the_rival_can_win():
    answer = answers_in(summarise(overviews([-2, -2.1, -1.9, -2], "ABCD")))[0]
    assert answer.is_verdict
    assert answer.text.startswith("No.")


def test_a_lone_recording_whose_states_are_not_shared_does_not_support_them():
    only = overviews([1.0], "A")["day_0"].assign_attrs(verdict=str(Verdict.CANNOT_TELL))
    summary = summarise({"day_0": only})
    assert finding_named(summary, "spike_states_supported").value == 0
    assert "do not clearly share" in answers_in(summary)[0].text


def test_the_p_value_agrees_with_the_interval():
    spread = np.array([-1.0, 0, 0.5, 0.5])
    edge = finding_named(summarise(overviews(spread, "ABCD")), GAIN).high
    for shift in (edge, -edge):
        (test,) = significance_tests_in(summarise(overviews(spread + shift, "ABCD")))
        assert test.corrected_p_value == pytest.approx(0.05)


def test_one_fitted_recording_keeps_its_interval_and_the_other_is_named(tmp_path):
    short = Reading("short", "A", "", "It has 4 trials.", []).attached_to()
    summary = summarise({"short": short} | overviews([1.0], "A"))
    assert finding_named(summary, GAIN)[2:] == (1, 0.5, 1.5)
    assert "short" in warnings_in(summary)[0]
    assert draw_sheet(sheet(summary))[1].tables[1].rows == [["short", "It has 4 trials."]]
    write_recordings(summary, tmp_path / "recordings.csv")
    table = pd.read_csv(tmp_path / "recordings.csv")
    assert table["recording"].tolist() == ["short", "'=day 0"]
    assert table[GAIN].isna().tolist() == [True, False]


def test_picking_the_best_models_does_not_add_up_to_states():
    ours, ignoring = shares_supported(1, 50, CASES["All models tie"], 100)
    assert ours <= 0.03 < 0.3 < ignoring
    assert shares_supported(10, 5, CASES["A gain"], 20)[0] > 0.8
