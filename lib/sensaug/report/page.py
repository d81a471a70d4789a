"""What all reports share: numbered tables and figures, the opening answer, findings, settings, and saving."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd
from IPython import get_ipython
from IPython.display import clear_output

from sensaug.messages import counted, listed
from sensaug.report.folders import RUN_FILES, files_in, replacing, write_csv
from sensaug.report.markup import Html, badge, bullets, grid, paragraph, prose, tag
from sensaug.study.result import Record


class Page:
    """A subclass has a method per part of its report. Each returns markup, which a notebook cell displays."""

    notebook: str
    title: str
    question: str

    def __init__(self, record: Record, out: str | None) -> None:
        self.record, self.folder = record, Path(out or Path("runs", self.notebook))
        self.tables: dict[str, pd.DataFrame] = {}
        self.figure_data: dict[str, pd.DataFrame] = {}
        if get_ipython():
            clear_output()  # the progress bars have served their purpose

    def summary(self) -> dict[str, Any]:
        """What summary.json holds beyond the record. The index shows `verdict` and `key_figure`."""
        raise NotImplementedError

    def opening(self, verdict: str | None, *sentences: str) -> Html:
        style = tag("style", Html(files(__package__).joinpath("parts.css").read_text(encoding="utf-8")))
        notes = ["Simulated data: no real machine was measured."] if self.record.about.simulated else []
        if self.record.parameters.get("protocol") == "paper":
            notes.append("Paper protocol: the test data chose the recipe.")
        return (
            style
            + tag("h1", self.title)
            + tag("p", self.question, *(tag("span", note, class_="note") for note in notes), class_="question")
            + tag("div", badge(verdict) if verdict else "", paragraph(*sentences), class_="answer")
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
        self.tables[name] = frame if csv is None else csv
        heading = self._caption("Table", list(self.tables).index(name), caption)
        return tag("figure", heading, grid(frame, formats or {}, best), class_="table")

    def figure(self, name: str, data: pd.DataFrame, picture: str, caption: str, alt: str) -> Html:
        self.figure_data[name] = data
        heading = self._caption("Figure", list(self.figure_data).index(name), caption)
        return tag("figure", tag("img", src=picture, alt=alt), heading)

    def findings(self) -> Html:
        """Warnings about the data, each with its remedy."""
        items = [
            tag("strong" if finding.blocks_helps else "span", prose(finding.text)) + prose(f" {finding.remedy}")
            for finding in self.record.about.findings
        ]
        return bullets(items) if items else paragraph("The checks on the data found nothing to warn of.")

    def settings(self) -> Html:
        """The parameters, checksums, versions and time taken."""
        record, summary = self.record, self.record.summary()
        shown = {
            name: json.dumps(value, ensure_ascii=False)
            for name, value in record.parameters.items()
            if value not in (None, [], {})
        }
        warned = listed(
            f"{kind.removesuffix('Warning').replace('User', '') or 'general'} notices in {counted(jobs, 'job')}"
            for kind, jobs in record.warned.items()
            if kind != "SkippedGroupWarning"  # a finding says this already
        )
        work = (
            f"The computation took {record.seconds:,.0f} s: {counted(record.jobs_computed, 'job')} ran and "
            f"{record.jobs_reused:,} came from the cache. {f'Libraries gave {warned}.' if warned else ''}"
        )
        checksums = pd.DataFrame(record.about.checksums.items(), columns=["Data", "SHA-256"])
        return (
            paragraph(work, f"Versions: {', '.join(' '.join(pair) for pair in summary['versions'].items())}.")
            + self.table(
                "parameters",
                pd.DataFrame(shown.items(), columns=["Parameter", "Value"]),
                "The parameters that have a value.",
            )
            + self.table("checksums", checksums, "What was read.", {"SHA-256": partial(tag, "code")})
        )

    def save(self) -> None:
        """Write the summary, the tables, the data behind each figure and any models into the run folder."""
        with replacing(self.folder, RUN_FILES) as folder:
            for kind, frames in [("tables", self.tables), ("figure_data", self.figure_data)]:
                for name, frame in frames.items():
                    write_csv(frame, folder / kind / f"{name}.csv", digits=6)
            self.save_more(folder)
            summary = {"title": self.title, "question": self.question, **self.summary(), **self.record.summary()}
            summary["files"] = files_in(folder, RUN_FILES)
            (folder / "summary.json").write_text(
                json.dumps(summary, indent=1, allow_nan=False) + "\n", encoding="utf-8"
            )

    def save_more(self, folder: Path) -> None:
        """Write whatever else belongs to this kind of report."""

    def _caption(self, kind: str, place: int, text: str) -> Html:
        about = self.record.about
        source = "Simulated data." if about.simulated else ""
        if about.credit and kind == "Figure":
            source = about.credit
        if self.record.parameters.get("protocol") == "paper":
            source += " Paper protocol."
        return tag("figcaption", tag("b", f"{kind} {place + 1}. "), prose(text), tag("small", f" {source}"))
