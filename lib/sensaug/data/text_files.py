"""Delimited or lined-up text, plain or compressed, as a table of text cells."""

import csv
import gzip
import io
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import multimode
from typing import Any

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from sensaug.data.about import Notes
from sensaug.data.header import HEAD_ROWS, find_header, name_columns
from sensaug.data.limits import check_bytes, check_shape
from sensaug.data.options import FileOptions
from sensaug.messages import InputError, counted, listed

BLOCK_BYTES = 1 << 20
DELIMITERS = "\t;|,"
# Given a free choice, charset-normalizer takes a lone degree sign among numbers for Chinese.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
QUOTED = re.compile(r'"[^"\n]*"|["\']')
NUMBER_BETWEEN_SPACES = re.compile(r"(?i)\s[-+]?[\d.]+(e[-+]?\d+)?\s")
SPACES_AND_DECIMAL_COMMAS = re.compile(r" *(-?\d+(,\d+)? +)+-?\d+,\d+\s*")
# Between spaces, a date stays with its time of day and a name with its unit.
LINED_UP_CELL = re.compile(r'"[^"]*"|\d+[-./]\d+[-./]\d+ +\d+:\S+|(?i:date +time)\b|\S+(?: \[[^\]]*\])?')


def read_text(path: Path, options: FileOptions, source: str, notes: Notes) -> pd.DataFrame:
    sample, line_count = _scan(path, source)
    encoding = options.encoding or _encoding(sample, source)
    with _open(path, source) as file, io.TextIOWrapper(file, encoding) as text:
        lines = [line.removeprefix("\N{BYTE ORDER MARK}") for line in text.readlines(BLOCK_BYTES)[:HEAD_ROWS]]
    lines = [line.replace('"', "") if line.startswith("# ") else line for line in lines]
    delimiter = options.delimiter or _delimiter(lines[max((options.header_row or 0) - 1, 0) :])
    tidy = _tidier(lines, delimiter)
    delimiter = delimiter.replace(" ", "\t")
    reader = csv.reader(map(tidy or str, lines), delimiter=delimiter)
    head = [(row, reader.line_num) for row in reader]  # a cell may have several lines
    rows = [row for row, _ in head]
    names, units, skip = find_header(rows, options, source)
    width = min(multimode(len(row) for row in rows[skip:] if "".join(row).strip()))
    skipped_lines = head[skip - 1][1] if skip else 0
    check_shape(source, line_count - skipped_lines, width)

    def lines_again() -> Iterator[str]:
        with _open(path, source) as file:
            yield from map(tidy or str, io.TextIOWrapper(file, encoding))

    with _open(path, source) as file, tempfile.TemporaryFile() if tidy else file as content:
        if tidy:
            content.writelines(tidy(line).encode() for line in io.TextIOWrapper(file, encoding))
            content.seek(0)
        try:
            cells, uneven = _read_cells(content, "utf8" if tidy else encoding, delimiter, skipped_lines, width)
        except pa.ArrowInvalid:
            _refuse_stray_quote(lines_again(), delimiter, skipped_lines, width, source)
            raise
        if skipped_lines + len(cells) + len(uneven) < line_count:
            _refuse_stray_quote(lines_again(), delimiter, skipped_lines, width, source)
    _check_uneven_rows(uneven, cells, delimiter, source, notes)
    return name_columns(cells, names, units, options, source, notes)


def _tidier(lines: list[str], delimiter: str) -> Callable[[str], str] | None:
    """What makes a line plain CSV, if the file is lined up with spaces or has spaces before its quotes."""
    if delimiter == " ":
        return lambda line: "\t".join(LINED_UP_CELL.findall(line.removeprefix("# "))) + "\n"
    late_quote = re.compile(f'(?m)(^|{re.escape(delimiter)}) +"')
    return partial(late_quote.sub, r'\1"') if late_quote.search("".join(lines)) else None


@contextmanager
def _open(path: Path, source: str) -> Iterator[Any]:
    if path.suffix.lower() != ".zip":
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            yield file
        return
    with zipfile.ZipFile(path) as archive:
        # macOS adds ._NAME.
        files = [one for one in archive.infolist() if not one.is_dir() and Path(one.filename).name[0] != "."]
        tables = [one for one in files if one.filename.lower().endswith((".csv", ".tsv"))] or files
        if len(tables) != 1:
            raise InputError(f"{source} holds {counted(len(tables), 'file')}, not one table. Unzip it and name them.")
        check_bytes(source, tables[0].file_size)
        with archive.open(tables[0]) as member:
            yield member


def _scan(path: Path, source: str) -> tuple[bytes, int]:
    """The first block with an accent, which tells encodings apart, and the number of lines. Keeps nothing else."""
    sample, lines, unended = b"", 0, False
    with _open(path, source) as file:
        while block := file.read(BLOCK_BYTES):
            if not sample or (sample.isascii() and not block.isascii()):
                sample = block
            lines += block.count(b"\n") or block.count(b"\r")
            check_bytes(source, file.tell())
            unended = not block.rstrip(b"\0").endswith((b"\n", b"\r"))
    return sample, lines + unended


def _encoding(sample: bytes, source: str) -> str:
    if len(sample) == BLOCK_BYTES:
        sample = sample.rstrip(bytes(range(128, 256)))  # the cut may have split a character
    # charset-normalizer takes UTF-8 with a few signs, such as Ω, for Windows text. Only UTF-16 has many zeros.
    with suppress(UnicodeDecodeError):
        if sample.decode().count("\0") <= len(sample) / 10:
            return "utf_8"
    match = charset_normalizer.from_bytes(sample, cp_isolation=ENCODINGS, threshold=1).best()
    if match is None:
        raise InputError(f"{source} is not text in a usual encoding. Save it as CSV in UTF-8, or set `encoding`.")
    return match.encoding


def _delimiter(lines: list[str]) -> str:
    filled = [line for line in lines if line.strip() and not line.startswith("#")]
    # A title above the data or a footer below it would mislead the sniffer.
    middle = filled[len(filled) // 2 :][: min(10, max(len(filled) // 4, 1))]
    sniffer = csv.Sniffer()
    # In 1,5;2,5 the comma is as regular as the semicolon, so the comma must lose ties.
    sniffer.preferred = list(DELIMITERS)
    if middle and all(SPACES_AND_DECIMAL_COMMAS.fullmatch(line) for line in middle):
        return " "
    try:
        return sniffer.sniff(QUOTED.sub("", "".join(middle)), DELIMITERS).delimiter
    except csv.Error:
        return " " if all(NUMBER_BETWEEN_SPACES.search(line.lstrip()) for line in middle) else ","


def _read_cells(file: Any, encoding: str, delimiter: str, skip: int, width: int) -> tuple[pd.DataFrame, list[Any]]:
    """The rows of this width under their numbers, and the others."""
    uneven: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven.append(row)
        return "skip" if len(uneven) < 100_000 else "error"

    # Cells stay text here, so that no column's type or date order is guessed from its first rows.
    types = {str(number): pa.string() for number in range(width)}
    cells = pyarrow.csv.read_csv(
        file,
        pyarrow.csv.ReadOptions(
            column_names=list(types), skip_rows=skip, encoding=encoding, use_threads=False, block_size=4 * BLOCK_BYTES
        ),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter, ignore_empty_lines=False, newlines_in_values=True, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
    ).to_pandas(types_mapper=pd.ArrowDtype)
    numbers = pd.RangeIndex(len(cells) + len(uneven)) + skip + 1
    return cells.set_axis(numbers.difference([row.number for row in uneven])), uneven


def _refuse_stray_quote(lines: Iterator[str], delimiter: str, skip: int, width: int, source: str) -> None:
    """A remark may have several lines, but not lines that look like the rows of the table."""
    number, least = skip, max(width - 2, 1)
    with suppress(csv.Error):  # a cell that never ends
        for row in csv.reader(islice(lines, skip, None), delimiter=delimiter):
            if any(line.count(delimiter) >= least for cell in row if "\n" in cell for line in cell.split("\n")[1:]):
                break
            number += 1
        else:
            return
    raise InputError(f"{source}: a quote opens in row {number + 1} and takes in the rows below. Remove it.")


def _check_uneven_rows(uneven: list[Any], cells: pd.DataFrame, delimiter: str, source: str, notes: Notes) -> None:
    """A footer or a line cut off at the end is left out. Among the data, cells may have slipped, so we stop."""
    rows = [row for row in uneven if row.text.strip(f" \t\x1a{delimiter}") and not row.text.startswith("#")]
    if not rows:
        return
    last, width = cells.last_valid_index() or 0, cells.shape[1]
    if inside := [row for row in rows if row.number < last or row.actual_columns > width]:
        raise InputError(
            f"{source}: row {inside[0].number} has {counted(inside[0].actual_columns, 'cell')} where the others have "
            f"{width}. Correct the uneven rows ({listed(row.number for row in inside)}), "
            "or set `delimiter` or `header_row`."
        )
    notes.add("Incomplete lines at the end were left out", f"row {listed(row.number for row in rows)} of {source}")
