"""Data Docs that stand alone. Great Expectations' own page frames load scripts and styles from the web.

It still renders each suite and result; these views put them in a plain frame, with no script.
"""

import shutil
from pathlib import Path
from typing import Any

from great_expectations.render.view import DefaultJinjaPageView
from jinja2 import ChoiceLoader, DictLoader

STYLE = """
:root { color-scheme: light dark; --line: #8884; --faint: #8881; --good: #1e9160; --bad: #dc3c52; }
body { max-width: 1100px; margin: 0 auto; padding: 24px; font: 14px/1.5 system-ui, sans-serif; }
a { color: light-dark(#2b59d9, #7fa3ff); text-decoration: none; }
h1 { margin: 0; font-size: 24px; }
h5 { margin: 0; font-size: 16px; }
h6 { margin: 4px 0; font-size: 14px; font-weight: 400; }
.ge-section { margin: 16px 0; padding: 16px; border: 1px solid var(--line); border-radius: 8px; }
table { width: 100%; margin: 8px 0; border-collapse: collapse; }
th, td { padding: 6px 10px; border-top: 1px solid var(--line); text-align: left; vertical-align: top; }
th { background: var(--faint); font-size: 12px; }
td table { width: auto; }
hr { display: none; }
summary { margin-top: 8px; cursor: pointer; }
.badge { padding: 1px 5px; border-radius: 4px; background: var(--faint); font-family: monospace; }
.text-success { color: var(--good); }
.text-danger { color: var(--bad); }
.fas { font-style: normal; font-weight: 700; }
.fa-check-circle::before { content: "\\2713"; }
.fa-times::before { content: "\\2717"; }
.fa-exclamation-triangle::before { content: "!"; }
"""
FRAME = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Data Docs</title>
<style>{% include "style.css" %}</style>
<body>{% block body %}{% endblock %}</body>
</html>
"""
# A result is at validations/SUITE/RUN/TIME/, and a suite at expectations/.
PAGE = """{% extends "frame.j2" %}{% block body %}
{% set depth = 4 if renderer_type == "ValidationResultsPageRenderer" else 1 %}
<a href="{{ '../' * depth }}index.html">Data Docs</a>
<h1>{{ expectation_suite_name | e }}</h1>
{% for section in sections %}{% set section_loop = loop %}{% include "section.j2" %}{% endfor %}
{% endblock %}
"""
INDEX = """{% extends "frame.j2" %}{% block body %}
<h1>Data Docs</h1>
<p>The quality gate's last run, as Great Expectations validated it. A warning counts as not met.</p>
<table>
<tr><th>Suite</th><th>Days</th><th>Result</th><th>Checked at (UTC)</th></tr>
{% for link in validations_links | sort(attribute="validation_success") %}
<tr>
<td><a href="{{ link.expectation_suite_filepath | e }}">{{ link.expectation_suite_name | e }}</a></td>
<td>{{ link.run_name | e }}</td>
<td><a href="{{ link.filepath | e }}" class="text-{{ 'success' if link.validation_success else 'danger' }}">
{{ "All expectations met" if link.validation_success else "Some not met" }}</a></td>
<td>{{ link.run_time.strftime("%Y-%m-%d %H:%M") }}</td>
</tr>
{% endfor %}
</table>
{% endblock %}
"""
COLLAPSE = """<details>
<summary>{{ content_block.get("collapse_toggle_link", "More") | render_content_block }}</summary>
{% for block in content_block["collapse"] %}{{ block | render_content_block }}{% endfor %}
</details>
"""
TEMPLATES = {
    "style.css": STYLE,
    "frame.j2": FRAME,
    "page.j2": PAGE,
    "index.j2": INDEX,
    "collapse.j2": COLLAPSE,
}


class PageView(DefaultJinjaPageView):
    def __init__(self, custom_styles_directory: Any = None, custom_views_directory: Any = None) -> None:
        super().__init__(custom_styles_directory, custom_views_directory)
        assert self.env.loader
        self.env.loader = ChoiceLoader([DictLoader(TEMPLATES), self.env.loader])


class IndexRenderer:
    """Hands the links on as they are: the default makes them into a table that only a script can draw."""

    def render(self, links: dict[str, Any]) -> dict[str, Any]:
        return links


class IndexView(PageView):
    def render(self, document: Any, template: Any = None, **kwargs: Any) -> str:
        return self.env.get_template("index.j2").render(document)


def site_config(folder: Path) -> dict[str, Any]:
    def ours(kind: type) -> dict[str, str]:
        return {"module_name": __name__, "class_name": kind.__name__}

    return {
        "class_name": "SiteBuilder",
        "show_how_to_buttons": False,
        "store_backend": {"class_name": "TupleFilesystemStoreBackend", "base_directory": str(folder)},
        "site_section_builders": {name: {"view": ours(PageView)} for name in ("expectations", "validations")},
        "site_index_builder": {
            "class_name": "DefaultSiteIndexBuilder",
            "renderer": ours(IndexRenderer),
            "view": ours(IndexView),
        },
    }


def build(context: Any, folder: Path) -> None:
    context.build_data_docs()
    shutil.rmtree(folder / "static")  # Fonts and logos, which these pages do not use.
