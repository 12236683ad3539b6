"""The figures and tables of the questions about choices show their summaries' numbers."""

import numpy as np
import pytest

from statewise.analyses.choice.checks.figure import sheet as checks
from statewise.analyses.choice.groups.figure import sheet as groups
from statewise.analyses.choice.pairwise.figure import sheet as pairwise
from statewise.analyses.choice.recovery.figure import sheet as recovery
from statewise.analyses.choice.response_time.figure import sheet as response_time
from statewise.plots.section import with_interval
from statewise.plots.sheet import draw_sheet
from statewise.plots.style import paper_style
from statewise.validation.findings import finding_named
from tests.analyses.choice.test_odd_studies import answers, three_choices
from tests.plots.drawn import cells, drawn, shows


@pytest.fixture(scope="module")
def summaries():
    return answers(*three_choices())


def columns(section):
    table = section.tables[0]
    return dict(zip(table.columns, zip(*table.rows, strict=True), strict=True))


def test_checks(summaries):
    axes, section = drawn(checks(summary := summaries["checks"]))
    scores = axes["a"].collections[-1].get_offsets()[:, 1]
    np.testing.assert_allclose(scores, summary["gain_over_lapse"][:, 0])
    assert shows(axes["b"], summary["observed_psychometric"].sel(choice="c"))
    assert shows(axes["e"], summary["simulated_adaptation"].sel(candidate="Lapse"))
    assert "(e) Adaptation to a new block" in section.caption
    assert columns(section)["Over a coin"] == tuple(f"{v:.4f}" for v in summary["bits"].values)


def test_groups(summaries):
    summary = summaries["groups"]
    with paper_style():
        figure, section = draw_sheet(groups(summary))
    first = summary.isel(measure=summary["quantity"] == figure.axes[0].get_title())
    assert shows(figure.axes[0], first["mean"].sel(group="_a"))
    key = {text.get_text().strip() for text in figure.legends[0].get_texts()}
    assert key == {"_a (n = 2)", "$b$ (n = 2)", "alone (n = 1)"}
    assert columns(section)["p"][0] == f"{summary['p'].min().item():.2g}"


def test_pairwise(summaries):
    axes, section = drawn(pairwise(summary := summaries["pairwise"]))
    assert shows(axes["a"], np.sort(summary["subject_gain"]))
    assert shows(axes["b"], summary["pairwise_weights"].sel(input="cue")[0, 1])
    assert with_interval(*finding_named(summary, "pairwise_gain")[2:]) in section.caption


def test_response_time(summaries):
    axes, section = drawn(response_time(summary := summaries["response_time"]))
    assert shows(axes["b"], summary["model_density"].isel(state=1))
    weights = summary["weights"].sel(choice="c", covariate="stimulus").values
    assert columns(section)["c: stimulus"] == tuple(f"{weight:.2f}" for weight in weights)


def test_recovery(summaries):
    axes, section = drawn(recovery(summary := summaries["recovery"]))
    for heading, level in {"Subjects' own fits": "", "Pooled fits": "pooled_"}.items():
        gain = finding_named(summary, f"synthetic_{level}gain_driven")
        assert columns(section)[heading] == (with_interval(*gain[2:]),)
        assert shows(axes["a"], gain.value)
    assert shows(axes["b"], summary["weights"].sel(source="fitted").isel(state=0))
    counts = summary["confusion"].sel(source="fitted").values
    shares = counts / counts.sum(axis=1, keepdims=True)
    assert cells(axes["e"]) == pytest.approx(shares.ravel(), abs=0.005)
