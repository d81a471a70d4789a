"""The page template, and the exporter behind `jupyter nbconvert --to sensaug`."""

import re
from html import escape, unescape
from importlib.resources import files
from typing import Any

from nbconvert.exporters import Exporter
from nbconvert.filters import markdown2html_mistune
from traitlets import default

LIVE_ONLY = "live-only"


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
    """A notebook's prose and results, without code or printed text, and with a contents list after the answer."""

    output_mimetype = "text/html"
    export_from_notebook = "sensaug report"

    @default("file_extension")
    def _html(self) -> str:
        return ".html"

    def from_notebook_node(self, nb: Any, resources: Any = None, **settings: Any) -> tuple[Any, Any]:
        nb, resources = super().from_notebook_node(nb, resources, **settings)
        body = "\n".join(_cell(cell) for cell in nb.cells if LIVE_ONLY not in cell.metadata.get("tags", []))
        headings = re.findall(r'<h2 id="([^"]*)">(.*?)</h2>', body)
        links = "".join(f'<li><a href="#{anchor}">{text}</a></li>' for anchor, text in headings)
        body = body.replace("<h2 ", f'<nav aria-label="Contents"><b>Contents</b><ol>{links}</ol></nav>\n<h2 ', 1)
        title = re.search(r"<h1[^>]*>(.*?)</h1>", body)
        return whole_page(unescape(title[1]) if title else "sensaug report", body), resources


def _cell(cell: Any) -> str:
    if cell.cell_type == "markdown":
        return re.sub(r'<a class="anchor-link".*?</a>', "", markdown2html_mistune(cell.source))
    parts = []
    for data in (output.get("data", {}) for output in cell.get("outputs", [])):
        if "text/html" in data:
            parts.append(re.sub(r"(?s)<style.*?</style>", "", data["text/html"]))
        elif "image/png" in data:  # a figure that a user added to the notebook
            parts.append(f'<figure><img src="data:image/png;base64,{data["image/png"]}" alt="Added figure"></figure>')
        elif "text/markdown" in data:
            parts.append(markdown2html_mistune(data["text/markdown"]))
    return "\n".join(parts)
