"""The site's sidebar. It is added while the site is built, so the pages stay plain Markdown."""

import re

from api import EXPORTS, api_index

CONTENTS = "docs/index"


def tables_of_contents(page: str, text: str) -> str:
    """What to append to `page`. The sidebar has the headings and the links of the contents page."""
    if page == "docs/api":
        return f"\n{api_index()}\n" + _toctree([f"api/{name}" for name in EXPORTS])
    if page != CONTENTS:
        return ""
    sidebar = ""
    for section in text.split("\n## ")[1:]:
        links = re.findall(r"^\| \[(.+?)\]\((.+?)\.md\)", section, re.MULTILINE)
        entries = [f"{title} <{target}>" for title, target in links]
        sidebar += _toctree(entries, caption=section.partition("\n")[0])
    return sidebar


def _toctree(pages: list[str], caption: str | None = None) -> str:
    options = [":hidden:", f":caption: {caption}"] if caption else [":hidden:"]
    return "\n".join(["", "```{toctree}", *options, "", *pages, "```", ""])
