"""The site's sidebar. It is added while the site is built, so the pages stay plain Markdown."""

from fnmatch import fnmatch

from api import EXPORTS, api_index

# Pages under docs/, in the order of what a user wants to do. One that is not named here is listed
# under "More", so a new page needs no edit to this file.
SECTIONS = {
    "Get started": ["installing", "tutorial", "examples/*"],
    "Analyse choices": [
        "your-data",
        "choices",
        "covariate-sets",
        "conditions",
        "misses",
        "bandits",
        "across-days",
        "drift",
        "ibl-download",
    ],
    "Analyse spikes": ["spikes", "many-recordings"],
    "Read and check the results": ["outputs", "figures", "questions", "intervals"],
    "Run studies": ["clusters", "config/README", "config"],
    "Work in Python": ["library", "api"],
    "More": [],
    "About statewise": ["replication", "benchmarks", "development", "CHANGELOG"],
}


def tables_of_contents(page: str, pages: set[str]) -> str:
    """What to append to `page`, given the names of all the site's pages."""
    if page == "docs/api":
        return f"\n{api_index()}\n" + _toctree([f"api/{name}" for name in EXPORTS])
    if page != "README":
        return ""
    unplaced = sorted(name for name in pages - {page} if not name.startswith("docs/api/"))
    sections = {}
    for caption, patterns in SECTIONS.items():
        sections[caption] = [
            name
            for pattern in patterns
            for name in unplaced
            if fnmatch(name.removeprefix("docs/"), pattern)
        ]
        unplaced = [name for name in unplaced if name not in sections[caption]]
    sections["More"] = unplaced
    return "".join(_toctree(names, caption) for caption, names in sections.items() if names)


def _toctree(pages: list[str], caption: str | None = None) -> str:
    options = [":hidden:", f":caption: {caption}"] if caption else [":hidden:"]
    return "\n".join(["", "```{toctree}", *options, "", *pages, "```", ""])
