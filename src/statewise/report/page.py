"""report.html: one page that needs no other file."""

import base64
import platform
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import jinja2
import yaml

from statewise.plots.section import Section
from statewise.plots.settings import Looks
from statewise.report.choice_methods import choice_methods
from statewise.report.findings_table import findings_table, simulated_sources
from statewise.report.opening import opening_answers, opening_picture
from statewise.report.papers import cited_in
from statewise.report.spike_methods import spike_methods
from statewise.report.summaries import Summaries
from statewise.report.wording import readable
from statewise.store import PathLike, reading, replacing
from statewise.version import __version__

TEMPLATE = Path(__file__).with_name("page.html")

# The findings table shows these, with any finding that has a published value. The rest are folded.
HEADLINES = {
    "states_supported",
    "gain_over_rival",
    "best_n_states",
    "transition_inputs_supported",
    "n_condition_differences",
    "n_group_differences",
    "n_signal_effects",
    "n_decoders_above_chance",
    "n_units_following_behaviour",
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


def _versions() -> dict[str, str]:
    versions = {"statewise": __version__, "Python": platform.python_version()}
    for name in _PACKAGES:
        for installed in metadata.distributions(name=name):
            versions.setdefault(name, installed.version)
    return versions


def methods(study: Mapping[str, Any], summaries: Summaries) -> list[str]:
    """A paragraph for each model, and a sentence on the software."""
    paragraphs = []
    if study.get("choice"):
        paragraphs.append(choice_methods(study["choice"], summaries))
    if study.get("spikes"):
        paragraphs.append(spike_methods(study["spikes"], summaries))
    closing = (
        f"The analysis used statewise {__version__}, run by Snakemake (Mölder et al., 2021), with "
        f"the random seed {study['seed']}."
    )
    if any(simulated := simulated_sources(summaries.values())):
        closing += f" {'The' if all(simulated) else 'Some of the'} data were simulated."
    return [*paragraphs, closing]


def _encoded(picture: bytes) -> str:
    return base64.b64encode(picture).decode()


def write_report(
    path: PathLike,
    study: Mapping[str, Any],
    summaries: Summaries,
    sections: Sequence[Section],
    figures: PathLike,
    tables: Sequence[str] = (),
) -> None:
    """Write the page of `study` (its plain settings), whose PNGs are in the folder `figures`.

    `tables` are the files of its tables, which the page names.
    """

    def embedded(stem: str) -> str:
        file = Path(figures) / f"{stem}.png"
        with reading(file, "PNG"):
            picture = file.read_bytes()
            if b"IEND" not in picture[-12:]:
                raise ValueError("the closing chunk is missing")
        return _encoded(picture)

    looks = study.get("figures", {})
    shown = looks.get("labels", {}) | looks.get("state_names", {})
    rows = findings_table(summaries.values(), study["published"], shown)
    first = [row for row in rows if row.published or row.finding.name in HEADLINES] or rows[:8]
    names = {row.finding.name for row in first}
    ordered = sorted(sections, key=lambda section: section.appendix)
    warnings = {text: n for n, section in enumerate(ordered, 1) for text in section.warnings}
    paragraphs = methods(study, summaries)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"readable": readable, "embedded": embedded, "encoded": _encoded}
    page = environment.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        study=study,
        simulated=simulated_sources(summaries.values()),
        automatic=any(one.attrs.get("chosen_automatically") for one in summaries.values()),
        answers=opening_answers(summaries),
        picture=opening_picture(summaries),
        tables=tables,
        suffix=Looks.parse(looks).suffixes[-1],
        methods=paragraphs,
        papers=cited_in(" ".join(paragraphs)),
        headlines=first,
        others=[row for row in rows if row.finding.name not in names],
        warnings=list(warnings.items()),
        sections=ordered,
        versions=_versions(),
        settings=yaml.safe_dump(dict(study), sort_keys=False, allow_unicode=True),
    )
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8")
