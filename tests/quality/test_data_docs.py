import re
from datetime import date
from html import unescape
from urllib.parse import unquote

import pandas as pd

from molehunt.quality.gate import validate
from molehunt.quality.suites import event_suite


def test_the_pages_show_the_results_and_refer_to_nothing_outside(tmp_path):
    rows = pd.DataFrame({"days_ahead": [-1, 37], "malformed": 0}, [date(2024, 3, 4), date(2024, 4, 11)])
    [failure] = validate([event_suite(rows)], tmp_path)
    assert failure.day == date(2024, 4, 11)

    pages = {path: path.read_text() for path in tmp_path.rglob("*") if path.is_file()}
    linked = set()
    for path, html in pages.items():
        assert not re.search(r"https?:|<script|<link|<img|url\(|@import", html)
        links = re.findall(r'href="([^"]*)"', html)
        linked |= {(path.parent / unquote(unescape(link))).resolve() for link in links}
    assert len(pages) == 3
    assert linked == set(pages)
    assert "Some not met" in pages[tmp_path / "index.html"]
    [result] = (html for path, html in pages.items() if "validations" in path.relative_to(tmp_path).parts)
    assert "days_ahead" in result
    assert re.search(r">\s*37\s*<", result)
