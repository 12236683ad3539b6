"""The manual as a site, for Sphinx: `make docs`. Its sources are the repository's Markdown."""

import sys
from pathlib import Path

from statewise import __version__

sys.path.insert(0, str(Path(__file__).parent))

from api import constructor_signature, keep_maths, write_api_pages
from navigation import CONTENTS, tables_of_contents

project, release = "statewise", __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

root_doc = CONTENTS
include_patterns = ["README.md", "CHANGELOG.md", "config/README.md", "docs/**.md", "docs/api/*.rst"]
exclude_patterns = [".*", "benchmarks", "build", "results", "src", "tests"]  # not worth searching
myst_heading_anchors = 4
highlight_language = "none"

default_role = "code"  # `name` in a docstring, as in Markdown
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # the docstrings give shapes, which say more than the aliases of arrays
autodoc_preserve_defaults = True
napoleon_use_param = False
napoleon_custom_sections = [("Attributes", "params_style")]  # or `weights_` would lose its _
python_maximum_signature_line_length = 88
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = "statewise"
html_static_path = html_css_files = ["tables.css"]
html_copy_source = html_show_copyright = False


def add_navigation(app, page, source):
    source[0] += tables_of_contents(page, source[0])


def redirect_to_contents(app, error):
    if error is None:
        redirect = f'<meta http-equiv="refresh" content="0; url={CONTENTS}.html">'
        (app.outdir / "index.html").write_text(f"<!doctype html>\n{redirect}\n", "utf-8")


def setup(app):
    app.connect("builder-inited", lambda app: write_api_pages(app.srcdir / "docs/api"))
    app.connect("autodoc-process-docstring", keep_maths, priority=100)  # before napoleon
    app.connect("autodoc-process-signature", constructor_signature)
    app.connect("source-read", add_navigation)
    app.connect("build-finished", redirect_to_contents)
