"""The committed pages, in a real browser."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted((ROOT / "reports").rglob("*.html"))


def test_every_parameter_set_has_a_report_in_the_index():
    index = (ROOT / "reports/index.html").read_text(encoding="utf-8")
    for file in ROOT.glob("params/*/*.yaml"):
        assert f'href="{file.parent.name}/{file.stem}/report.html"' in index


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT / "reports").parent))
def test_a_page_stands_alone_and_fits_a_phone(path, check_page):
    check_page(path)
