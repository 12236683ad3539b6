"""The steps of docs/development.md add a question to a finished study."""

import re

import pandas as pd
import pytest
import xarray as xr
from matplotlib.image import imread

from statewise.plots.section import Section
from tests.workflow.studies import ROOT


def test_a_folder_and_a_line_give_a_finding_a_figure_and_a_section(project):
    page = (ROOT / "docs/development.md").read_text("utf-8")
    steps = page.partition("## Adding a question")[2].partition("\n## ")[0]
    files = dict(re.findall(r"```python\n# src/statewise/(\S+)\n(.*?)```", steps, re.S))
    line, listing = files.pop("analyses/questions.py"), project.library() / "analyses/questions.py"
    before, bracket, after = listing.read_text("utf-8").rpartition("]")
    listing.write_text(before + line + bracket + after, "utf-8")
    for name, code in files.items():
        (project.library() / name).parent.mkdir(exist_ok=True)
        (project.library() / name).write_text(code, "utf-8")

    gathering = {"question_figures", "record_fits", "write_findings", "write_report"}
    assert project.plan().keys() == {"summarise_certainty"} | gathering
    project.run("--cores", "1")

    findings = pd.read_csv(project.results / "findings.csv", index_col="finding")["value"]
    posterior = xr.load_dataset(project.results / "states.nc")["posterior"].values
    assert findings["share_trials_certain"] == pytest.approx((posterior.max(axis=1) > 0.8).mean())
    section = Section.load(project.results / "sections/certainty.json")
    assert (section.figure, section.title) == ("certainty", "How certain are the states?")
    assert section.caption in (project.results / "report.html").read_text("utf-8")
    picture = imread(project.results / "figures/certainty.png")[..., :3]
    assert (picture.max(axis=2) - picture.min(axis=2) > 0.2).any()  # only the bars have colour
