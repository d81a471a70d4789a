"""Pages that list runs: the index of a reports folder, and the comparison of a sweep."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from sensaug.messages import counted
from sensaug.report.exporter import whole_page
from sensaug.report.folders import PAGE_FILES, RUN_FILES, folder_for, read_summary, replacing, write_csv, write_summary
from sensaug.report.markup import Html, badge, grid, paragraph, tag
from sensaug.report.parameter_sets import NOTEBOOKS

INDEX_TITLE = "sensaug reports"
DATA_KINDS: dict[Any, str] = {True: "simulated", False: "real"}


def write_index(out: Path) -> Path | None:
    """List every run under `out`, unless it has an index.html that is not ours."""
    index = out / "index.html"
    if index.exists() and f"<title>{INDEX_TITLE}</title>".encode() not in index.read_bytes():
        return None
    order = list(NOTEBOOKS)
    folders = sorted(
        (path.parent for path in out.glob("[!.]*/[!.]*/report.html")),
        key=lambda folder: (order.index(folder.parent.name) if folder.parent.name in order else len(order), folder),
    )
    rows = []
    for folder in folders:
        if summary := read_summary(folder):
            name = folder.relative_to(out).as_posix()
            link = tag("a", summary["title"], href=quote(f"{name}/report.html")) + tag("small", name, class_="below")
            kind = "partly simulated" if summary.get("simulated_tasks") else DATA_KINDS.get(summary.get("simulated"))
            rows.append({"Report": link, **_answers(summary), "Data": kind})
    body = tag("h1", INDEX_TITLE) + grid(pd.DataFrame(rows), {"Synthetic data": badge}, None)
    index.write_text(whole_page(INDEX_TITLE, body.markup), encoding="utf-8")
    return index


def write_sweep(folder: Path, runs: dict[Path, dict[str, Any]], *, keep_other_data: bool) -> Path:
    """One table of a sweep's finished runs: their folders, which lie beside `folder`, and their swept values."""
    summaries = [read_summary(run) or {} for run in runs]
    table = pd.DataFrame(
        {"Report": run.name, **{name: str(value) for name, value in swept.items()}, **_answers(summary)}
        for (run, swept), summary in zip(runs.items(), summaries, strict=True)
    )
    names = list(next(iter(runs.values())))
    summary: dict[str, Any] = {
        "title": f"Sweep: {folder.name}",
        "question": f"How do the results change with {', '.join(names)}?",
        "verdict": None,
        "key_figure": counted(len(runs), "run"),
        "simulated": any(summary.get("simulated") for summary in summaries),
        "parameters": {"sweep": names},
        "checksums": summaries[0].get("checksums"),
    }
    body = tag("h1", summary["title"]) + paragraph(
        summary["question"],
        "The data is simulated." if summary["simulated"] else "",
        "These runs share their test data, so the best of them is flattered by chance. "
        "Confirm it on new data, or let `tune: true` choose on validation data.",
    )
    body += grid(table, {"Report": _link_beside, "Synthetic data": badge}, None)
    folder = folder_for(summary, folder) if keep_other_data else folder
    with replacing(folder, PAGE_FILES + RUN_FILES) as new:
        (new / "report.html").write_text(whole_page(summary["title"], body.markup), encoding="utf-8")
        write_csv(table, new / "tables" / "sweep.csv")
        write_summary(new, summary)
    return folder


def _answers(summary: dict[str, Any]) -> dict[str, str | None]:
    return {
        "How good the model is": summary.get("quality") or summary.get("key_figure"),
        "Gain over plain boosting": summary.get("over_boosting"),
        "Synthetic data": summary.get("verdict"),
    }


def _link_beside(name: str) -> Html:
    return tag("a", name, href=quote(f"../{name}/report.html"))
