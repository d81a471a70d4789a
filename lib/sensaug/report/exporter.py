"""The page template, and the exporter behind `jupyter nbconvert --to sensaug`."""

import re
from base64 import b64encode
from html import escape
from importlib.resources import files
from typing import Any

from bs4 import BeautifulSoup
from nbconvert.exporters import Exporter
from nbconvert.filters import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from traitlets import default

from sensaug.report.markup import LIVE_ONLY, tag

ANSWER = "answer"
NEED_SCRIPTS = ("application/javascript", "application/vnd.jupyter.widget-view+json")
# What a plotting call returns when it ends a cell. The figure itself is another output.
PLOT_HANDLE = re.compile(r"(array)?[\[(\s]*(<(Axes|Figure size|matplotlib\.|seaborn\.|\w+Container object)|Text\()")


def whole_page(title: str, body: str) -> str:
    """One file that needs nothing else. The policy makes the browser refuse scripts and the network."""
    style = "".join(files(__package__).joinpath(name).read_text(encoding="utf-8") for name in ("page.css", "parts.css"))
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<title>{escape(title)}</title>
<style>{style}</style>
</head>
<body><main class="sensaug">
{body}
</main></body>
</html>
"""


class ReportExporter(Exporter):
    """A notebook's prose and outputs without its code: the cells tagged `answer`, the contents, and then the rest."""

    output_mimetype = "text/html"
    export_from_notebook = "sensaug report"

    @default("file_extension")
    def _html(self) -> str:
        return ".html"

    def from_notebook_node(self, nb: Any, resources: Any = None, **settings: Any) -> tuple[Any, Any]:
        nb, resources = super().from_notebook_node(nb, resources, **settings)
        answer = rest = ""
        for cell in nb.cells:
            tags = cell.metadata.get("tags", [])
            markup = "" if LIVE_ONLY in tags else _cell(cell, resources["metadata"].get("path", ""))
            if ANSWER in tags:
                answer += markup
            else:
                rest += markup
        body = BeautifulSoup(rest, "html.parser")
        if headings := body.find_all("h2", recursive=False):
            for number, heading in enumerate(headings, 1):
                heading["id"] = f"section-{number}"
            links = (tag("li", tag("a", heading.get_text(), href=f"#{heading['id']}")) for heading in headings)
            contents = tag("nav", tag("b", "Contents"), tag("ol", *links), **{"aria-label": "Contents"})
            body.insert(0 if answer else body.index(headings[0]), BeautifulSoup(contents.markup, "html.parser"))
        title = BeautifulSoup(answer, "html.parser").h1 or body.h1
        return whole_page(title.get_text() if title else "sensaug report", f"{answer}{body}"), resources


def _cell(cell: Any, folder: str) -> str:
    if cell.cell_type == "markdown":
        return _inert(_markdown(cell.source, folder, cell.get("attachments", {})))
    parts, printed = [], ""
    for output in cell.get("outputs", []):
        if output.get("name") == "stdout":
            printed += output.text  # one print may arrive in several pieces
        elif "data" in output and LIVE_ONLY not in output.metadata:
            parts += [_printed(printed), _output(output.data, folder)]
            printed = ""
    return "".join(f"{part}\n" for part in [*parts, _printed(printed)] if part)


def _output(data: dict[str, Any], folder: str) -> str:
    if any(kind in data for kind in NEED_SCRIPTS):
        return ""
    if "text/html" in data:
        ours = data["text/html"].startswith('<div class="sensaug')
        return data["text/html"] if ours else f'<div class="output">{_inert(data["text/html"])}</div>'
    if "text/markdown" in data:
        return _inert(_markdown(data["text/markdown"], folder, {}))
    for kind in ("image/svg+xml", "image/png", "image/jpeg", "image/gif"):
        if kind in data:
            content = b64encode(data[kind].encode()).decode() if kind == "image/svg+xml" else escape(data[kind])
            return f'<div class="output"><img src="data:{kind};base64,{content}" alt="Added figure"></div>'
    text = data.get("text/latex") or data.get("text/plain", "")
    return "" if PLOT_HANDLE.match(text) else _printed(text)


def _printed(text: str) -> str:
    """A line that is written over with a carriage return is a progress bar."""
    lines = [line for line in strip_ansi(text).replace("\r\n", "\n").split("\n") if "\r" not in line]
    shown = "\n".join(lines).strip("\n")
    return f"<pre>{escape(shown)}</pre>" if shown.strip() else ""


def _markdown(source: str, folder: str, attachments: dict[str, Any]) -> str:
    renderer = IPythonRenderer(
        escape=False, embed_images=True, exclude_anchor_links=True, path=folder, attachments=attachments
    )
    return MarkdownWithMath(renderer=renderer).render(source)


def _inert(markup: str) -> str:
    """Closes open tags, and drops those that would run or fetch something."""
    soup = BeautifulSoup(markup, "html.parser")
    for element in soup(["script", "meta", "base", "link", "iframe", "object", "embed"]):
        element.extract()
    return f"{soup}\n"
