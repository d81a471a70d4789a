"""A file as people save it gives the result of a clean one, or a message with the way out."""

import gzip
import re
import tracemalloc
import zipfile
from datetime import timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from sensaug.data import limits
from sensaug.data.about import about
from sensaug.data.recordings import read_recordings
from sensaug.messages import InputError


def load(content, name="run.csv", **options):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_recordings(name, **{"targets": "current"} | options)


def assert_same(table, run):
    np.testing.assert_array_equal(table, run[["speed", "force", "current"]])
    np.testing.assert_array_equal(table.index.get_level_values("time"), run["time"])


def german(text):
    return text.replace(",", ";").replace(".", ",")


SAVED_AS = {
    "tabs": lambda text: text.replace(",", "\t"),
    "semicolons": german,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "windows": lambda text: text.replace("force", "Größe °C").encode("cp1252"),
    "title": lambda text: "Export of mill 3\n\n" + german(text),
    "padded title": lambda text: "Export,,,\nBy,Ann,,\n,,,\n" + text,
    "units": lambda text: text.replace("\n", "\ns,mm/s,N,A\n", 1),
    "dashes for units": lambda text: text.replace("\n", "\n,-,-,-\n", 1),
    "negatives in brackets": lambda text: re.sub(r"-([\d.]+)", r"(\1)", text),
    "minus signs": lambda text: text.replace("-", "\N{MINUS SIGN}"),
    "trailing minus": lambda text: re.sub(r"-([\d.]+)", r"\1-", text),
    "thousands": lambda text: re.sub(r";1(\d{3})", r";1.\1", german(text)),
    "empty rows": lambda text: text.replace("\n", "\n\n,,,\n"),
    "spaces and case": lambda text: text.upper().replace(",", " , "),
    "trailing delimiter": lambda text: text.replace("\n", ",\n"),
    "footer": lambda text: text + "40 rows exported\n",
    "lined up": lambda text: "".join("".join(f"{c:>10}" for c in row.split(",")) + "  \n" for row in text.split()),
    "single spaces and decimal commas": lambda text: german(text).replace(";", " "),
    "spaces before quotes": lambda text: re.sub(r",1(\d{3}\.\d+)", r',  "1,\1"', text),
    "comments": lambda text: '# mill 3, line 2, "new, tool, B\n# a, b, c, d\n' + text,
    "header as a comment": lambda text: "# by Ann\n# " + text,
    "totals": lambda text: text + "Total,1,2,3\nMean:,4,5,6\n",
    "subtotals": lambda text: text.replace("\n5.0,", "\nSubtotal,1,2,3\n5.0,"),
    "row numbers": lambda text: "".join(f"{n or 'Zeile'},{row}\n" for n, row in enumerate(text.split())),
    "repeated header": lambda text: text.replace("\n5.0,", "\ntime,speed,force,current\n5.0,"),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_text_files(how, make_run):
    assert_same(load(SAVED_AS[how](make_run().to_csv(index=False))), make_run())


@pytest.mark.parametrize("name", ["run.xlsx", "run.parquet", "run.csv.zip", "run.csv.gz"])
def test_other_formats(name, make_run):
    run = make_run()
    {"xlsx": run.to_excel, "parquet": run.to_parquet}.get(name.split(".")[-1], run.to_csv)(name)
    assert_same(load(None, name), run)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_an_accent_may_first_come_after_megabytes(encoding):
    text = "speed,mode,current\n" + "1.5,idle,2.5\n" * 200_000 + "2.5,Fräsen,3.5\n"
    assert load(text.encode(encoding))["mode"].iloc[-1] == "Fräsen"


def test_utf_8_with_a_few_signs_keeps_them():
    text = "T [Δp],R [Ω],current\n" + "".join(f"{row}.5,{row % 7}.25,{row % 3}.5\n" for row in range(50))
    assert list(load(text.encode())) == ["T [Δp]", "R [Ω]", "current"]


def test_several_sheets_need_a_choice(make_run):
    with pd.ExcelWriter("runs.xlsx") as book:
        make_run(0).to_excel(book, sheet_name="Monday", index=False)
        make_run(1).to_excel(book, sheet_name="Tuesday", index=False, startrow=3, startcol=1)
    with pytest.raises(InputError, match="Set `sheet`"):
        load(None, "runs.xlsx")
    assert_same(load(None, "runs.xlsx", sheet="tuesday"), make_run(1))
    assert_same(load(None, "runs.xlsx", sheet=1), make_run(0))


def test_no_header(make_run):
    text = make_run().to_csv(index=False, header=False)
    with pytest.raises(InputError, match="`header_row`"):
        load(text)
    assert_same(load(text, header_row=0, time="column_1", targets="column_4"), make_run())
    assert_same(load(text, header_row=0, column_names=list(make_run())), make_run())


def test_units_come_from_the_file_and_the_options():
    loaded = load("speed,force,current\n[mm/s],N,A\n1,2 bar,3\n2,4 bar,5\n", units={"CURRENT": "mA"})
    assert about(loaded).units == {"speed": "mm/s", "force": "bar", "current": "mA"}
    assert loaded["force"].tolist() == [2, 4]


def test_status_words_are_empty_cells_and_are_named():
    cells = ["1.5", "Bad", "", "inf", "#N/A", "Bad", "I/O Timeout", "2.5", "Kalibrierung"]
    loaded = load("a,current\n" + "".join(f"{cell},{row}\n" for row, cell in enumerate(cells)))
    assert loaded["a"].dropna().tolist() == [1.5, 2.5]
    texts = " ".join(finding.text for finding in about(loaded).findings)
    assert "'Bad'" in texts
    assert "7 empty cells" in texts


def test_a_comma_that_could_mark_thousands_is_not_guessed():
    text = "a;current\n1,250;1\n1,375;2\n"
    with pytest.raises(InputError, match=r"column 'a', row 2: '1,250'.*`decimal`"):
        load(text)
    assert load(text, decimal=",")["a"].tolist() == [1.25, 1.375]
    assert load(text, decimal=".")["a"].tolist() == [1250, 1375]
    assert load("a;current\n1.250;1,5\n1.375;2,5\n")["a"].tolist() == [1250, 1375]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,current\n", "no rows"),
        ("a,a,current\n1,2,3\n", "several columns called 'a'"),
        ("a,b,current\n1,2,3\n\n1,2\n1,2,3\n1,2,3\n", "row 4 has 2 cells"),
        ("a,current\n" + "1.5,1\n2.5,1\n<0.1,1\n" * 3, "3 cells are not plain numbers, such as '<0.1' in row 4"),
        ("a,curent\n1,2\n", "Did you mean 'curent'"),
        ("a,current\n1,on\n2,off\n", "failure_study"),
        ("time,a,current\n0,1,2\n\n,1,2\n2,1,2\n", "no usable time in row 4"),
        ("id,current\n" + "".join(f"part-{row},1\n" for row in range(30)), "30 different texts"),
    ],
)
def test_faults_are_named(content, message):
    with pytest.raises(InputError, match=message):
        load(content)


@pytest.mark.parametrize("name", ["run.xlsx", "run.parquet", "run.zip", "run.gz", "run.pkl"])
def test_broken_files_give_a_message(name):
    with pytest.raises(InputError, match=name):
        load("not what the name says", name)


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS", "MAX_BYTES"])
def test_limits(limit, make_run, monkeypatch):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(InputError, match="limit of 3"):
        load(make_run().to_csv(index=False))


def test_the_byte_limit_counts_unzipped_size(monkeypatch):
    with zipfile.ZipFile("run.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("run.csv", "a,current\n" + "1,2\n" * 10_000)
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="40,010 bytes unpacked"):
        load(None, "run.zip")


def test_too_many_cells_are_refused_before_any_is_kept(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 1_000_000)
    Path("run.csv.gz").write_bytes(gzip.compress(b"a,b,c,current\n" + b"1,2,3,4\n" * 4_000_000, 1))
    monkeypatch.setattr(pa.csv, "read_csv", None)
    tracemalloc.start()
    with pytest.raises(InputError, match="limit of 1,000,000 cells"):
        load(None, "run.csv.gz")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 25_000_000


@pytest.mark.parametrize(
    ("rows", "broken"),
    [(30, '1,2,3,"belt slips'), (30, '1,"2,3,ok'), (30, '1,2,3,"a\n1,2,3,b"'), (900_000, '1,2,3,"belt slips')],
)
def test_a_stray_quote_is_named(rows, broken):
    with pytest.raises(InputError, match="quote opens in row 12 "):
        load("a,b,current,remark\n" + "1,2,3,ok\n" * 10 + broken + "\n" + "1,2,3,fine\n" * rows, exclude="remark")


def test_a_remark_may_have_lines_and_inches():
    text = 'a,b,current,remark\n1,2,3,"belt slips,\nagain"\n2,3,4,a 3" pipe\n3,4,5,ok\n'
    assert load(text, exclude="remark")["current"].tolist() == [3, 4, 5]


def test_totals_and_row_numbers_are_named(make_run):
    table = load(make_run().drop(columns="time").rename_axis("Row").to_csv() + "Total,1,2,3\n")
    assert [finding.text for finding in about(table).findings] == [
        "Rows of totals were left out: row 42 of run.csv.",
        "Row numbers are not inputs: 'Row'.",
    ]
    assert "Row" in load(None, trusted="Row")


def test_a_last_row_of_sums_needs_no_label(make_run):
    run = make_run().drop(columns="time")
    assert len(load(pd.concat([run, run.sum().to_frame().T.round(2)]).to_csv(index=False))) == 40


def test_a_mode_called_max_is_no_total():
    assert len(load("mode,a,current\n" + "min,1,2\nmax,2,3\n" * 5)) == 10


def test_lined_up_dates_and_units():
    table = load("time   p [bar]  current\n" + "".join(f"2024-03-13 10:0{n}:00   {n}.5   1.5\n" for n in range(5)))
    assert (table["p [bar]"].iloc[-1], about(table).schema.step_seconds) == (4.5, 60)


@pytest.mark.parametrize("cell_format", ["[h]:mm:ss", "hh:mm:ss"])
def test_a_workbook_with_notes_and_elapsed_times(cell_format):
    book = openpyxl.Workbook()
    book.active.title = "Read me"
    for row in (["Exported by", "Ann"], ["Line", 3], ["Year", 2024]):
        book.active.append(row)
    sheet = book.create_sheet("Data")
    sheet.append(["time", "a", "current"])
    for hours in range(0, 80, 4):
        sheet.append([timedelta(hours=hours), hours / 7, 1.5])
        sheet.cell(sheet.max_row, 1).number_format = cell_format
    book.save("run.xlsx")
    assert load(None, "run.xlsx").index.get_level_values("time").tolist() == list(range(0, 80 * 3600, 4 * 3600))


def test_a_spreadsheet_error_is_no_comment():
    assert load("a,current\n#N/A,1\n#DIV/0!,2\n1.5,3\n2.5,4\n")["current"].tolist() == [1, 2, 3, 4]
