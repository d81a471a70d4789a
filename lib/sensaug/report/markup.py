"""HTML pieces. Any plain string that goes in is escaped, so users' text stays text."""

import re
from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import Any

import pandas as pd

from sensaug.report.words import number

LIVE_ONLY = "live-only"  # marks a cell or an output that is for JupyterLab and not for the page
SHORT_CELL = 20
LONG_CELL = 40


class Html:
    """Finished markup. It displays itself in a notebook, and pieces join with `+`."""

    def __init__(self, markup: str = "") -> None:
        self.markup = markup

    def __add__(self, other: Html) -> Html:
        return Html(self.markup + other.markup)

    def _repr_html_(self) -> str:
        # The class keeps JupyterLab from reading dollar signs as formulas.
        return f'<div class="sensaug tex2jax_ignore mathjax_ignore">{self.markup}</div>'

    def __repr__(self) -> str:
        return "<part of a sensaug report>"


def tag(name: str, *content: str | Html, **attributes: str) -> Html:
    inner = "".join(part.markup if isinstance(part, Html) else escape(part) for part in content)
    said = "".join(f' {key.rstrip("_")}="{escape(value)}"' for key, value in attributes.items())
    return Html(f"<{name}{said}>" + ("" if name == "img" else f"{inner}</{name}>"))


def prose(text: str) -> Html:
    """Text in which `backticks` mark names to type."""
    return Html(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text)))


def paragraph(*sentences: str) -> Html:
    return tag("p", prose(" ".join(filter(None, sentences))))


def bullets(items: Iterable[str | Html]) -> Html:
    return tag("ul", *(tag("li", prose(item) if isinstance(item, str) else item) for item in items))


def questions(answers: Mapping[str, str | Html]) -> Html:
    """A paragraph for each question, with its answer."""
    said = {question: prose(answer) if isinstance(answer, str) else answer for question, answer in answers.items()}
    return sum((tag("p", tag("b", f"{question} "), answer) for question, answer in said.items()), Html())


def badge(verdict: str) -> Html:
    return tag("span", verdict.replace("_", " "), class_=f"verdict {verdict}")


def grid(frame: pd.DataFrame, formats: Mapping[str, Callable[[Any], str | Html]], best: pd.DataFrame | None) -> Html:
    """A table that scrolls sideways within itself on a narrow screen. Cells that are true in `best` are bold."""
    kinds = ["number" if dtype.kind in "fiu" else "text" for dtype in frame.dtypes]
    head = tag("tr", *(tag("th", str(name), class_=kind) for name, kind in zip(frame.columns, kinds, strict=True)))
    rows = []
    for place, values in enumerate(frame.itertuples(index=False)):
        cells = []
        for name, kind, value in zip(frame.columns, kinds, values, strict=True):
            shown = "–" if pd.isna(value) is True else formats.get(name, number if kind == "number" else _as_is)(value)  # noqa: RUF001
            is_best = best is not None and name in best and best[name].iloc[place]
            cells.append(tag("td", tag("strong", shown) if is_best else shown, class_=kind + _wrapping(shown)))
        rows.append(tag("tr", *cells))
    return tag("div", tag("table", tag("thead", head), tag("tbody", *rows)), class_="scroll", tabindex="0")


def _wrapping(cell: str | Html) -> str:
    if isinstance(cell, Html):
        return ""
    return " whole" if len(cell) <= SHORT_CELL else " long" if len(cell) > LONG_CELL else ""


def _as_is(value: Any) -> str | Html:
    return value if isinstance(value, Html) else str(value)
