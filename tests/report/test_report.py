import base64
import csv
import json
from dataclasses import replace
from html.parser import HTMLParser
from math import inf, nan

import pandas as pd
import pytest
import xarray as xr
from matplotlib.figure import Figure

from statewise import ChoiceGLMHMM, build_design
from statewise.analyses.choice.behaviour.task import summarise_task
from statewise.analyses.choice.record.sections import exclusions, fits_record
from statewise.analyses.choice.record.summary import summarise_fits
from statewise.choice.cohort.folds import Folds
from statewise.choice.cohort.pooled_fits import fit_pooled
from statewise.choice.cohort.subject_fits import cross_validate_subjects
from statewise.data.trials import EXCLUSION_COLUMNS
from statewise.plots.section import Section, Table, table
from statewise.report.findings_table import findings_table, write_findings
from statewise.report.page import write_report
from statewise.report.wording import readable
from statewise.validation.convergence import Stage, with_stages
from statewise.validation.findings import Answer, Finding, with_findings
from tests.analyses.choice.studies import PLAIN, make_trials

STUDY = {"name": "s", "title": "", "description": "", "seed": 7, "published": {}}


def summary(*findings, **attributes):
    return with_findings(xr.Dataset(attrs=attributes), findings)


class Page(HTMLParser):
    def __init__(self, folder, summaries, sections=(), **study):
        super().__init__()
        self.tags, self.text, self.unfolded, self._folds = [], "", "", 0
        write_report(
            folder / "report.html", STUDY | study, dict(enumerate(summaries)), sections, folder
        )
        self.feed((folder / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._folds += tag == "details"

    def handle_endtag(self, tag):
        self._folds -= tag == "details"

    def handle_data(self, text):
        self.text += text
        self.unfolded += text * (not self._folds)


def test_findings_keep_their_order_their_digits_and_their_text(tmp_path):
    summaries = [
        summary(Finding("b", "", -1 / 3, -1.0, 0.5), Finding("n", "", 977398)),
        xr.Dataset(),
        summary(Finding("=1+1,é", "", nan)),
    ]
    published = {"n": 37.0, "b": "=HYPERLINK(1)", "absent": -0.5}
    write_findings(findings_table(summaries, published), tmp_path / "findings.csv")
    with (tmp_path / "findings.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.reader(file)) == [
            ["finding", "value", "low", "high", "published"],
            ["b", repr(-1 / 3), "-1", "0.5", "'=HYPERLINK(1)"],
            ["n", "977398", "", "", "37"],
            ["'=1+1,é", "", "", "", ""],
            ["absent", "", "", "", "-0.5"],
        ]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        *[(-317323.4, "−317,323"), (0.00912, "0.00912"), (0.5, "0.500"), (4.0, "4"), (inf, "inf")],
        *[(0.997, "0.997"), (-0.99996, "−0.99996"), (99.97, "100"), (8.24e-5, "0.0000824")],
    ],
)
def test_numbers_are_readable(value, text):
    assert readable(value) == text


def test_users_text_stays_text_and_the_page_needs_no_other_file(tmp_path):
    text = '"><marquee>{{ 1 + 1 }}&amp;'
    Figure((1, 1)).savefig(png := tmp_path / "one.png")
    cells = Table(title=text, columns=[text], rows=[[text]])
    section = Section(
        title=text, figure="one", caption=text, notes=[text], warnings=[text], tables=[cells]
    )
    answers = json.dumps([Answer(text, text, points=[text])])
    found = [summary(Finding(text, text, 1), answers=answers)]
    page = Page(tmp_path, found, [section], title=text, description=text, published={text: text})
    assert "marquee" not in dict(page.tags)
    assert page.text.count(text) >= 18
    links = {v for _, tag in page.tags for k, v in tag.items() if k in ("src", "href")}
    picture = "data:image/png;base64," + base64.b64encode(png.read_bytes()).decode()
    assert links == {picture, "#section-1", "#versions", "#warnings", "#methods"}


def test_the_page_opens_with_headlines_and_warnings(tmp_path):
    found = summary(*(Finding(name, "", 1) for name in ("minor", "heldout_bits", "compared")))
    sections = [Section(title="Last", appendix=True, warnings=["Beware."]), Section(title="First")]
    page = Page(tmp_path, [found], sections, published={"compared": "about 2"})
    assert "Minor" in page.text
    assert "Minor" not in page.unfolded
    order = ["Held-out score", "about 2", "Beware.", "First", "Seed 7", "numpy", "F1000Research"]
    assert "heldout_bits" not in page.text
    assert sorted(order, key=page.unfolded.index) == order
    assert page.text.rindex("First") < page.text.rindex("Last")
    assert "Simulated" not in page.text
    assert "optimistic" not in page.text


def test_labels_use_the_users_names(tmp_path):
    found = summary(Finding("dwell_median_Engaged", "", 1), Finding("q_learning_rate", "", 1))
    looks = {"state_names": {"Engaged": "Keen"}, "labels": {"q": "Value"}}
    text = Page(tmp_path, [found], figures=looks).text
    assert "Dwell time in Keen" in text
    assert "Learning rate of Value" in text


def test_no_table_rounds_up_to_one():
    shares = [0.997, 1.0, 0.5]
    rows = table("", ("", shares, ".2f"), ("", shares, ".0%"), ("", shares, ".2g")).rows
    assert rows == [["0.997", "99.7%", "0.997"], ["1.00", "100%", "1"], ["0.50", "50%", "0.5"]]


def test_simulation_and_automatic_choices_are_declared(tmp_path):
    made, real = summary(simulated=1, chosen_automatically=1), summary(simulated=0)
    assert "Every result on this page comes from a simulation" in Page(tmp_path, [made]).unfolded
    mixed = Page(tmp_path, [real, made]).unfolded
    assert "Some results" in mixed
    assert "optimistic" in mixed


def test_exclusions_are_counted_by_reason():
    rows = [("a", "9", 5, "short"), ("z", "1", 1000, "short"), ("z", "2", 30, "short")]
    trials = replace(make_trials({"a": 2}), excluded=pd.DataFrame(rows, columns=EXCLUSION_COLUMNS))
    section = exclusions(summarise_task(trials))
    assert section.tables[0].rows == [["short", "2", "3", "1,035"]]
    assert "no trial left: z." in section.caption
    answered = summarise_task(trials).assign_attrs(n_no_response=0)
    assert "no response" in section.caption and "no response" not in exclusions(answered).caption


def test_unconverged_fits_optima_and_poor_matches_are_reported():
    design = build_design(make_trials({"a": 2, "b": 2}), PLAIN)
    folds = Folds(design, 2)
    pooled = fit_pooled(ChoiceGLMHMM(2, n_starts=4), design, folds)
    hurried = ChoiceGLMHMM(n_starts=1, max_passes=1)
    own = cross_validate_subjects(hurried, design, folds, pooled, partial_pooling=False)
    own["well_matched"][:] = [[True, True], [True, False]]
    pooled["start_optimum"][0] = [3, 0, 3, 3]
    pooled["start_log_likelihood"][0] = [-110, -100, -110, -110]
    pooled["start_stop"][0] = ["outpaced", "converged", "joined", "joined"]
    searched = with_stages(xr.Dataset(), [Stage.of("σ = 1", own)])
    names = dict.fromkeys(own["state_name"].values.ravel().tolist(), "Mine")
    section = fits_record(summarise_fits([pooled], [own], [searched, xr.Dataset()]), names)
    assert section.tables[-1].rows[0][1:3] == ["b", "Mine"]
    assert section.tables[1].rows[-1][:4] == ["Each subject", "σ = 1", "6", "6"]
    assert section.tables[0].rows == [
        ["1", "1", "-100.0", "0.0", "converged"],
        ["2", "3", "-110.0", "10.0", "outpaced"],
    ]
    warnings = " ".join(section.warnings)
    assert "12 of 15 fits did not converge" in warnings
    assert "Only 1 of 4 starts" in warnings
    assert "(the furthest first): b." in warnings


def test_findings_from_simulated_data_say_so():
    rows = [findings_table([summary(Finding("n", "", 2), simulated=s)], {}) for s in (0, 1)]
    assert [[row.finding.name for row in table] for table in rows] == [["n"], ["simulated", "n"]]
