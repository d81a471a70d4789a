"""The committed pages, in a real browser."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted((ROOT / "reports").rglob("*.html"))


def test_every_parameter_set_has_a_report_in_the_index():
    index = (ROOT / "reports/index.html").read_text(encoding="utf-8")
    for file in ROOT.glob("params/*/*.yaml"):
        assert f'href="{file.parent.name}/{file.stem}/report.html"' in index


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT / "reports").parent))
def test_a_page_stands_alone_and_fits_a_phone(path, browser):
    page, requests, errors = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.goto(path.as_uri())
    assert requests == [path.as_uri()] and errors == []
    assert path.stat().st_size < 3_000_000
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0 && image.alt)")
    anchors = page.evaluate("[...document.querySelectorAll('nav a')].map(a => decodeURIComponent(a.hash.slice(1)))")
    assert anchors == page.evaluate("[...document.querySelectorAll('h2[id]')].map(heading => heading.id)")
    for width in (360, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert not re.search(r"Traceback|Warning:|job/s|\bnan\b| at 0x|(?<![\w:/.])/\w+/\w+", page.inner_text("body"))
    page.close()
