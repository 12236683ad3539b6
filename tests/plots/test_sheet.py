import numpy as np
import pytest
import xarray as xr
from matplotlib.image import imread

from statewise.analyses.parts import as_summary
from statewise.plots.marks import categories, key_line, share_text
from statewise.plots.section import Section, table
from statewise.plots.sheet import Panel, Row, Sheet, draw_sheet, write_sheet
from statewise.plots.style import paper_style
from tests.plots.drawn import drawn, shows

SUMMARY = xr.Dataset({"rate": (("rat", "day"), [[1, 2, 4], [3, 5, 6]])})


def rates(axes, summary):
    axes.plot(summary["rate"].T, color="#0000FF")
    return f"{summary['rate'].size} rates."


def written(sheet, folder):
    png, pdf, text = (folder / f"rates.{kind}" for kind in ("png", "pdf", "json"))
    write_sheet(sheet, png, pdf, text, simulated=True)
    assert b"/Type /Page" in pdf.read_bytes()
    return imread(png)[..., :3], Section.load(text)


def test_the_least_sheet_is_saved_with_its_summarys_notes_and_warnings(tmp_path):
    summary = as_summary(SUMMARY, True, notes=["Two rats."], warnings=["Few rats."])
    pixels, section = written(Sheet("Rates", summary, [Row([Panel(rates)])]), tmp_path)
    assert section == Section(
        title="Rates",
        figure="rates",
        caption="6 rates.",
        notes=["Two rats."],
        warnings=["Few rats."],
    )
    for colour in ((0, 0, 255), (178, 24, 43)):  # the lines, and the words "Simulated data"
        assert ((pixels * 255).round() == colour).all(axis=-1).any()


def test_a_sheet_without_panels_has_notes_but_no_figure_in_the_report(tmp_path):
    files = tmp_path / "rates.png", tmp_path / "rates.json"
    write_sheet(Sheet("Rates", SUMMARY, notes=["No rats."]), *files, simulated=True)
    section = Section.load(files[1])
    assert not files[0].exists()
    assert (section.figure, section.notes) == (None, ["No rats."])


def test_letters_follow_in_order_past_a_missing_panel():
    each = Panel(rates, "Each rat.", data=[SUMMARY.isel(rat=n) for n in (1, 0)])
    licks = Panel(rates, needs="licking", name="licks")
    rows = [Row([Panel(rates), licks]), Row([each, Panel(rates, letter="x")])]
    missing = {"licking": "none was recorded"}
    axes, section = drawn(Sheet("Rates", SUMMARY, rows, footnote="In Hz.", missing=missing))
    assert list(axes) == ["a", "b", "x"]
    assert shows(axes["b"], [3, 5, 6])
    assert not shows(axes["b"], [1, 2, 4])
    assert section.caption == "(a) 6 rates. (b) Each rat. (x) 6 rates. In Hz."
    assert section.notes == ["Left out, because none was recorded: licks."]


def test_a_key_of_long_names_stays_on_the_page():
    key = [key_line(f"A group with a long name, number {n}", "k") for n in range(7)]
    with paper_style():
        figure, _ = draw_sheet(Sheet("Rates", SUMMARY, [Row([Panel(rates)])], key))
        assert figure.legends[0].get_window_extent().width < figure.bbox.width


@pytest.mark.parametrize("n_names", [8, 30, 2000])
def test_many_names_do_not_overprint(n_names):
    def named(axes, _):
        categories(axes, (f"A long covariate, number {n}" for n in range(n_names)), 45)

    with paper_style():
        figure, _ = draw_sheet(Sheet("", SUMMARY, [Row([Panel(named)] * 2)]))
        figure.draw_without_rendering()
    axes = figure.axes[0]
    names = axes.get_xticklabels()
    apart = np.diff(axes.transData.transform([name.get_position() for name in names])[:, 0]).min()
    across = 72 / figure.dpi * apart * np.sin(np.radians(names[0].get_rotation()))
    assert across >= names[0].get_fontsize() >= 5
    assert len(names) >= min(n_names, 30)
    assert axes.bbox.height / figure.dpi > 0.9


def test_a_share_is_never_rounded_to_none_or_all():
    texts = map(share_text, (0, 1e-5, 0.003, 0.25, 0.997, 0.9999, 1))
    assert list(texts) == ["0.00", "<0.001", "0.003", "0.25", "0.997", ">0.999", "1.00"]


def test_a_table_rounds_neither_to_none_nor_to_all():
    made = table("", ("Rate", [0, 1e-12, 0.003, -0.0004, 0.25, 0.997], ".2f"))
    assert [cell for (cell,) in made.rows] == ["0.00", "0.00", "0.003", "-0.0004", "0.25", "0.997"]


def test_a_table_formats_each_column():
    made = table("Rats", ("Rat", ["{0}", "b"], ""), ("Rate", [1234.56, float("nan")], ",.1f"))
    assert (made.columns, made.rows) == (["Rat", "Rate"], [["{0}", "1,234.6"], ["b", "–"]])
    with pytest.raises(ValueError, match="shorter"):
        table("Rats", ("Rat", ["a", "b"], ""), ("Rate", [1], ""))
