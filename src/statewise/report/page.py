"""report.html: one page that needs no other file."""

import base64
import math
import platform
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import jinja2
import xarray as xr
import yaml

from statewise.plots.section import Section
from statewise.report.findings_table import findings_table, simulated_sources
from statewise.store import PathLike, reading, replacing
from statewise.validation.findings import answers_in
from statewise.version import __version__

TEMPLATE = Path(__file__).with_name("page.html")

# These open the report, with any finding that has a published value. The rest are folded.
HEADLINES = {
    "states_supported",
    "gain_over_rival",
    "best_n_states",
    "transition_inputs_supported",
    "n_subjects",
    "n_trials",
    "n_recordings",
    "n_recordings_supported",
    "n_states",
    "heldout_bits",
    "gain_over_glm",
    "gain_over_fixed",
    "subject_heldout_bits",
    "share_subjects_beating_glm",
    "heldout_bits_per_s",
    "spike_states_supported",
    "spike_gain_over_rival",
    "spike_cosmoothing_states",
    "spike_cosmoothing_rival",
    "spike_n_states",
}
_PACKAGES = ("snakemake", "numpy", "scipy", "numba", "pandas", "xarray", "netCDF4", "matplotlib")


def readable(value: float) -> str:
    """Three significant digits, but every digit of a count."""
    if math.isnan(value):
        return "–"
    whole = abs(value) < 1e15 and (abs(value) >= 100 or value == round(value, 0))
    return format(value, "z,.0f" if whole else "#.3g").replace("-", "−")


def _versions() -> dict[str, str]:
    versions = {"statewise": __version__, "Python": platform.python_version()}
    for name in _PACKAGES:
        for installed in metadata.distributions(name=name):
            versions.setdefault(name, installed.version)
    return versions


def write_report(
    path: PathLike,
    study: Mapping[str, Any],
    summaries: Sequence[xr.Dataset],
    sections: Sequence[Section],
    figures: PathLike,
) -> None:
    """Write the page of `study` (its plain settings), whose PNGs are in the folder `figures`."""

    def embedded(stem: str) -> str:
        file = Path(figures) / f"{stem}.png"
        with reading(file, "PNG"):
            picture = file.read_bytes()
            if b"IEND" not in picture[-12:]:
                raise ValueError("the closing chunk is missing")
        return base64.b64encode(picture).decode()

    rows = findings_table(summaries, study["published"])
    first = [row for row in rows if row.published or row.finding.name in HEADLINES] or rows[:8]
    names = {row.finding.name for row in first}
    ordered = sorted(sections, key=lambda section: section.appendix)
    warnings = {text: n for n, section in enumerate(ordered, 1) for text in section.warnings}
    answers = [answer for summary in summaries for answer in answers_in(summary)]
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"readable": readable, "embedded": embedded}
    page = environment.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        study=study,
        simulated=simulated_sources(summaries),
        automatic=any(one.attrs.get("chosen_automatically") for one in summaries),
        answers=sorted(answers, key=lambda answer: not answer.is_verdict),
        headlines=first,
        others=[row for row in rows if row.finding.name not in names],
        warnings=list(warnings.items()),
        sections=ordered,
        versions=_versions(),
        settings=yaml.safe_dump(dict(study), sort_keys=False, allow_unicode=True),
    )
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8")
