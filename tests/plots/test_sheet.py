import pytest
import xarray as xr
from matplotlib.image import imread

from statewise.analyses.parts import as_summary
from statewise.plots.marks import key_line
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
    _, section = written(Sheet("Rates", SUMMARY, notes=["No rats."]), tmp_path)
    assert (section.figure, section.notes) == (None, ["No rats."])


def test_letters_follow_in_order_and_a_missing_panel_leaves_a_gap():
    each = Panel(rates, "Each rat.", data=[SUMMARY.isel(rat=n) for n in (1, 0)])
    licks = Panel(rates, needs="licking", name="licks")
    rows = [Row([Panel(rates), licks]), Row([each, Panel(rates, letter="x")])]
    missing = {"licking": "none was recorded"}
    axes, section = drawn(Sheet("Rates", SUMMARY, rows, footnote="In Hz.", missing=missing))
    assert list(axes) == ["a", "c", "x"]
    assert shows(axes["c"], [3, 5, 6])
    assert not shows(axes["c"], [1, 2, 4])
    assert section.caption == "(a) 6 rates. (c) Each rat. (x) 6 rates. In Hz."
    assert section.notes == ["Left out, because none was recorded: b (licks)."]


def test_a_key_of_long_names_stays_on_the_page():
    key = [key_line(f"A group with a long name, number {n}", "k") for n in range(7)]
    with paper_style():
        figure, _ = draw_sheet(Sheet("Rates", SUMMARY, [Row([Panel(rates)])], key))
        assert figure.legends[0].get_window_extent().width < figure.bbox.width


def test_a_table_formats_each_column():
    made = table("Rats", ("Rat", ["{0}", "b"], ""), ("Rate", [1234.56, float("nan")], ",.1f"))
    assert (made.columns, made.rows) == (["Rat", "Rate"], [["{0}", "1,234.6"], ["b", "–"]])
    with pytest.raises(ValueError, match="shorter"):
        table("Rats", ("Rat", ["a", "b"], ""), ("Rate", [1], ""))
