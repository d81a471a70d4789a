"""The pieces of a report, which a notebook's cells display, and the run folder that they are saved in."""

import base64
import io
import json
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from importlib.resources import files
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pandas as pd
from IPython import get_ipython
from IPython.display import display_html
from matplotlib import pyplot as plt
from PIL import Image

from sensaug.cache import VERSIONS
from sensaug.messages import counted, listed
from sensaug.report.folders import RUN_FILES, replacing, write_csv, write_summary
from sensaug.report.markup import LIVE_ONLY, Html, badge, bullets, grid, paragraph, prose, tag
from sensaug.selection.jobs import current
lazy from sensaug.data.about import About


class Page:
    """Each method returns markup for a cell to display, and pieces join with `+`. `save` keeps the data behind them.

    `parameters` is what `notebook_parameters` returned, or a dict. Without `out`, the folder is runs/NOTEBOOK.
    """

    def __init__(
        self,
        notebook: str,
        title: str,
        question: str,
        about: About | None = None,
        out: str | Path | None = None,
        parameters: Mapping[str, Any] | Iterable[tuple[str, Any]] = (),
    ) -> None:
        given = dict(parameters)
        self.title, self.question, self.run = title, question, current()
        self.folder = Path(out or given.get("out") or Path("runs", notebook))
        self.parameters = {name: _plain(given[name]) for name in given if name not in ("out", "workers", "scheduler")}
        self.simulated, self.credit = (about.simulated, about.credit) if about else (False, "")
        self.checksums = about.checksums if about else {}
        self.finding_texts = [finding.text for finding in about.findings] if about else []
        self.verdict: str | None = None
        self.tables: dict[str, pd.DataFrame] = {}
        self.figure_data: dict[str, pd.DataFrame] = {}
        if get_ipython():
            style = files(__package__).joinpath("parts.css").read_text(encoding="utf-8")
            display_html(f"<style>{style}</style>", raw=True, metadata={LIVE_ONLY: True})

    def answer(self, verdict: str | None, *sentences: str | Html) -> Html:
        """The title, the question and the answer. Plain sentences make one paragraph, and markup follows it."""
        self.verdict = verdict
        notes = ["Simulated data: no real machine was measured."] if self.simulated else []
        if self.parameters.get("protocol") == "paper":
            notes.append("Paper protocol: the test data chose the recipe.")
        text = [sentence for sentence in sentences if isinstance(sentence, str)]
        parts = [paragraph(*text)] * bool(text) + [part for part in sentences if isinstance(part, Html)]
        return (
            tag("h1", self.title)
            + tag("p", self.question, *(tag("span", note, class_="note") for note in notes), class_="question")
            + tag("div", badge(verdict) if verdict else "", *parts, class_="answer")
        )

    def table(
        self,
        name: str,
        frame: pd.DataFrame,
        caption: str,
        formats: Mapping[str, Callable[[Any], str | Html]] | None = None,
        best: pd.DataFrame | None = None,
        csv: pd.DataFrame | None = None,
    ) -> Html:
        """`formats` words the cells of some columns, cells true in `best` are bold, and `csv` is saved in its place."""
        self.tables[name] = _with_named_index(frame if csv is None else csv)
        return tag(
            "figure", self._caption(caption), grid(_with_named_index(frame), formats or {}, best), class_="table"
        )

    def figure(self, name: str, axes: Any, data: pd.DataFrame, caption: str, alt: str) -> Html:
        """`axes` is an Axes, an array of them or a Figure, and `data` is the table that was drawn."""
        self.figure_data[name] = _with_named_index(data)
        return tag(
            "figure", tag("img", src=_picture(axes), alt=alt), self._caption(caption, self.credit), class_="plot"
        )

    def findings(self, table: pd.DataFrame) -> Html:
        """What `check_data` found: warnings about the data, each with its remedy."""
        self.finding_texts = table["text"].tolist()
        items = [
            tag("strong" if blocks_helps else "span", prose(text)) + prose(f" {remedy}")
            for text, remedy, blocks_helps in table[["text", "remedy", "blocks_helps"]].to_numpy()
        ]
        return bullets(items) if items else paragraph("The checks on the data found nothing to warn of.")

    def settings(self) -> Html:
        """The time taken, the versions, the parameters and the checksums."""
        warned = listed(
            f"{kind.removesuffix('Warning').replace('User', '') or 'general'} notices in {counted(jobs, 'job')}"
            for kind, jobs in sorted(self.run.warned.items())
            if kind != "SkippedGroupWarning"  # a finding says this already
        )
        shown = paragraph(
            f"The computation took {self.run.seconds:,.0f} s: {counted(self.run.computed, 'job')} ran and",
            f"{self.run.reused:,} came from the cache.",
            f"Libraries gave {warned}." if warned else "",
            f"Versions: {', '.join(map(' '.join, VERSIONS.items()))}.",
        )
        values = [
            (name, json.dumps(value, ensure_ascii=False))
            for name, value in self.parameters.items()
            if value not in (None, [], {})
        ]
        if values:
            table = pd.DataFrame(values, columns=["Parameter", "Value"])
            shown += self.table("parameters", table, "The parameters that have a value.")
        if self.checksums:
            table = pd.DataFrame(self.checksums.items(), columns=["Data", "SHA-256"])
            shown += self.table("checksums", table, "What was read.", {"SHA-256": partial(tag, "code")})
        return shown

    def save(self, summary: Mapping[str, Any], also: Callable[[Path], object] | None = None) -> None:
        """Write the run folder. `also(folder)` adds models/ and exports/.

        The index shows the summary's `quality`, `over_boosting` and `verdict`, or else its `key_figure`.
        """
        with replacing(self.folder, RUN_FILES) as folder:
            for kind, frames in [("tables", self.tables), ("figure_data", self.figure_data)]:
                for name, frame in frames.items():
                    write_csv(frame, folder / kind / (re.sub(r"[^\w-]", "_", name) + ".csv"), digits=6)
            if also:
                also(folder)
            record = {
                "simulated": self.simulated,
                "findings": self.finding_texts,
                "parameters": self.parameters,
                "checksums": self.checksums,
                "versions": VERSIONS,
                "seconds": round(self.run.seconds, 1),
                "jobs": {"computed": self.run.computed, "reused": self.run.reused},
            }
            opening = {"title": self.title, "question": self.question, "verdict": self.verdict}
            write_summary(folder, {**opening, **summary, **record})

    def _caption(self, text: str, credit: str = "") -> Html:
        source = credit or ("Simulated data." if self.simulated else "")
        if self.parameters.get("protocol") == "paper":
            source += " Paper protocol."
        return tag("figcaption", prose(text), tag("small", f" {source}"))


def _with_named_index(frame: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """An index that has a name, as after `groupby`, is part of the table."""
    return pd.DataFrame(frame).reset_index(drop=not any(frame.index.names), allow_duplicates=True)


def _picture(axes: Any) -> str:
    """The figure as the `src` of an image. Closing it keeps the notebook from showing it a second time."""
    figure, pixels, png = np.ravel(axes)[0].figure, io.BytesIO(), io.BytesIO()
    plt.close(figure)
    # A letter that the font lacks is drawn as a box; the caption still has it.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        figure.savefig(pixels, format="tiff", dpi=150, bbox_inches=None if figure.get_layout_engine() else "tight")
    Image.open(pixels).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE).save(png, format="png")
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()


def _plain(value: Any) -> Any:
    """A parameter as a report shows it: no data, and no path that is particular to one computer."""
    if isinstance(value, dict):
        return {_plain(str(name)): _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, str | PurePath):
        return (Path(value).is_absolute() and Path(value).name) or str(value)
    return value if value is None or isinstance(value, int | float) else type(value).__name__
