"""Pages that list runs: the index of a reports folder, and the comparison of a sweep."""

import json
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from sensaug.report.exporter import whole_page
from sensaug.report.folders import PAGE_FILES, RUN_FILES, read_summary, replacing, write_csv
from sensaug.report.markup import Html, badge, grid, paragraph, tag
from sensaug.report.parameter_sets import NOTEBOOKS, ParameterSet

INDEX_TITLE = "sensaug reports"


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
    entries = Html()
    for folder in folders:
        if summary := read_summary(folder):
            name = folder.relative_to(out).as_posix()
            simulated = " Simulated data." if summary.get("simulated") else ""
            entries += tag(
                "section",
                tag("h2", tag("a", summary["title"], href=quote(f"{name}/report.html"))),
                tag("p", summary["question"], simulated, tag("small", f" {name}")),
                tag("p", badge(summary["verdict"]) if summary["verdict"] else "", " ", summary["key_figure"]),
            )
    index.write_text(whole_page(INDEX_TITLE, (tag("h1", INDEX_TITLE) + entries).markup), encoding="utf-8")
    return index


def write_sweep(folder: Path, sets: list[ParameterSet]) -> None:
    """One table of the finished runs of a sweep, whose folders lie beside `folder`."""
    summaries = [read_summary(folder.with_name(one.name)) or {} for one in sets]
    table = pd.DataFrame(
        {"Report": one.name, **{name: str(value) for name, value in one.swept.items()}}
        | {"Verdict": summary.get("verdict"), "Key figure": summary.get("key_figure")}
        for one, summary in zip(sets, summaries, strict=True)
    )
    title, question = f"Sweep: {folder.name}", f"How do the results change with {', '.join(sets[0].swept)}?"
    simulated = any(summary.get("simulated") for summary in summaries)
    formats = {"Report": lambda name: tag("a", name, href=quote(f"../{name}/report.html")), "Verdict": badge}
    body = tag("h1", title) + paragraph(
        question,
        "The data is simulated." if simulated else "",
        "These runs share their test data, so the best of them is flattered by chance. "
        "Confirm it on new data, or let `tune: true` choose on validation data.",
    )
    with replacing(folder, PAGE_FILES + RUN_FILES) as new:
        (new / "report.html").write_text(
            whole_page(title, (body + grid(table, formats, None)).markup), encoding="utf-8"
        )
        write_csv(table, new / "tables" / "sweep.csv")
        summary = {"format": 1, "title": title, "question": question, "verdict": None, "simulated": simulated}
        (new / "summary.json").write_text(
            json.dumps(summary | {"key_figure": f"{len(sets)} runs", "files": ["tables/sweep.csv"]}), encoding="utf-8"
        )
