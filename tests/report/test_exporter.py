import re

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from sensaug.report.exporter import ReportExporter

DOT = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def body(*cells):
    page, _ = ReportExporter().from_notebook_node(new_notebook(cells=list(cells)))
    return re.search(r"(?s)<main.*?>(.*)</main>", page)[1].strip()


def cell(*outputs, tags=()):
    return new_code_cell("the_code()", outputs=list(outputs), metadata={"tags": list(tags)})


def shown(data):
    return new_output("display_data", {"text/plain": "<an object>"} | data)


def printed(text, name="stdout"):
    return new_output("stream", name=name, text=text)


def test_the_answer_comes_first_and_then_the_contents():
    answer = cell(shown({"text/html": "<h1>A &amp; B</h1>"}), tags=["answer"])
    page = body(new_markdown_cell("Opening\n## Step"), answer, new_markdown_cell("## Settings"))
    places = [page.index(part) for part in ("<h1>", "<nav", "Opening", "Step</h2>", "Settings</h2>")]
    assert places == sorted(places) and page.count("<li>") == 2 and "the_code" not in page


def test_printed_text_stays_text_and_in_order():
    page = body(cell(printed("\x1b[31m<b>one"), printed(" two\n"), shown({"text/plain": "3"}), printed("four\r\n")))
    assert page == "<pre>&lt;b&gt;one two</pre>\n<pre>3</pre>\n<pre>four</pre>"


@pytest.mark.parametrize(
    "quiet",
    [
        cell(printed("a warning", "stderr")),
        cell(printed("\r 10%|#  |\r100%|###|\n")),
        cell(shown({"application/vnd.jupyter.widget-view+json": {}})),
        cell(shown({"application/javascript": "alert(1)"})),
        cell(shown({"text/plain": "[<matplotlib.lines.Line2D at 0x7f>]"})),
        cell(shown({"text/plain": "array([<Axes: >, <Axes: >], dtype=object)"})),
        cell(printed("sliders"), tags=["live-only"]),
    ],
)
def test_what_stays_out(quiet):
    assert body(quiet) == ""


def test_added_markup_runs_nothing_and_cannot_swallow_the_page():
    markup = '<script>alert(1)</script><meta http-equiv="refresh" content="0"><div hidden><b>kept'
    for page in (body(cell(shown({"text/html": markup}))), body(new_markdown_cell(markup))):
        assert "kept" in page and "<script" not in page and "<meta" not in page
        assert page.count("<div") == page.count("</div>")


def test_a_picture_pasted_into_prose_is_embedded():
    prose = new_markdown_cell("![dot](attachment:dot.png)", attachments={"dot.png": {"image/png": DOT}})
    assert f'src="data:image/png;base64,{DOT}"' in body(prose)
