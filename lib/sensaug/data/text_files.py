"""Delimited text, plain or compressed, as a table of text cells."""

import csv
import gzip
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from sensaug.data.about import Notes
from sensaug.data.header import HEAD_ROWS, Header, find_header
from sensaug.data.limits import MAX_BYTES, check_bytes, check_shape
from sensaug.data.options import FileOptions
from sensaug.messages import InputError, counted, listed

SAMPLE_BYTES = 1 << 20
DELIMITERS = "\t;|,"
# Given a free choice, charset-normalizer takes a lone degree sign among numbers for Chinese.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def read_text(path: Path, options: FileOptions, source: str, notes: Notes) -> tuple[Header, pd.DataFrame]:
    """The header, and the cells below it indexed by their row in the file."""
    with _open(path, source) as file:
        encoding = options.encoding or _encoding(file, source)
    with _open(path, source) as file, io.TextIOWrapper(file, encoding) as text:
        lines = text.readlines(SAMPLE_BYTES)[:HEAD_ROWS]
    lines = [line.removeprefix("\N{BYTE ORDER MARK}") for line in lines]
    if not any(line.strip() for line in lines):
        raise InputError(f"{source} is empty.")
    delimiter = options.delimiter or _delimiter(lines[max((options.header_row or 0) - 1, 0) :])
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
    head, line_ends = zip(*[(row, reader.line_num) for row in reader], strict=True)
    header = find_header(list(head), options, source)
    skipped_lines = line_ends[header.skip - 1] if header.skip else 0
    width = int(np.bincount([len(row) for row in head[header.skip :] if "".join(row).strip()]).argmax())
    check_shape(source, 1, width)
    with _open(path, source) as file:
        return header, _read_cells(file, encoding, delimiter, skipped_lines, width, source, notes)


@contextmanager
def _open(path: Path, source: str) -> Iterator[Any]:
    if path.suffix.lower() != ".zip":
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            yield file
        return
    with zipfile.ZipFile(path) as archive:
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not Path(member.filename).name.startswith(".")  # macOS adds ._NAME
        ]
        tables = [member for member in members if member.filename.lower().endswith((".csv", ".tsv"))] or members
        if len(tables) != 1:
            raise InputError(
                f"{source} holds {counted(len(tables), 'file')}, not one CSV file. Unzip it and name them."
            )
        check_bytes(source, tables[0].file_size)
        with archive.open(tables[0]) as member:
            yield member


def _encoding(file: Any, source: str) -> str:
    blocks = islice(iter(partial(file.read, SAMPLE_BYTES), b""), MAX_BYTES // SAMPLE_BYTES)
    first = next(blocks, b"")
    # Only a block with an accent in it tells encodings apart, and the first may come late.
    sample = next((block for block in chain([first], blocks) if not block.isascii()), first)
    if len(sample) == SAMPLE_BYTES:
        sample = sample.rstrip(bytes(range(128, 256)))  # the cut may have split a character
    match = charset_normalizer.from_bytes(sample, cp_isolation=ENCODINGS, threshold=1).best()
    if match is None:
        raise InputError(f"{source} is not text in a usual encoding. Save it as CSV in UTF-8, or set `encoding`.")
    return match.encoding


def _delimiter(lines: list[str]) -> str:
    filled = [line for line in lines if line.strip()]
    sniffer = csv.Sniffer()
    # In 1,5;2,5 the comma is as regular as the semicolon, so the comma must lose ties.
    sniffer.preferred = list(DELIMITERS)
    # A title above the data or a footer below it would mislead the sniffer.
    middle = filled[len(filled) // 2 :][: min(10, max(len(filled) // 4, 1))]
    try:
        return sniffer.sniff("".join(middle), DELIMITERS).delimiter
    except csv.Error:  # a single column
        return ","


def _read_cells(
    file: Any, encoding: str, delimiter: str, skip: int, width: int, source: str, notes: Notes
) -> pd.DataFrame:
    uneven: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven.append(row)
        return "skip" if len(uneven) < 100_000 else "error"

    # Cells stay text here, so that no column's type or date order is guessed from its first rows.
    names = [str(number) for number in range(width)]
    reader = pyarrow.csv.open_csv(
        file,
        pyarrow.csv.ReadOptions(
            column_names=names, skip_rows=skip, encoding=encoding, use_threads=False, block_size=4 * SAMPLE_BYTES
        ),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter, ignore_empty_lines=False, newlines_in_values=True, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
        ),
    )
    batches, length, size = [], 0, 0
    for batch in reader:
        batches.append(batch)
        length, size = length + len(batch), size + batch.nbytes - 4 * width * len(batch)  # 4 bytes index each cell
        check_shape(source, length, width)
        check_bytes(source, size)
    cells = pa.Table.from_batches(batches, reader.schema).to_pandas(types_mapper=pd.ArrowDtype)
    cells.index = np.delete(np.arange(length + len(uneven)), [row.number - skip - 1 for row in uneven]) + skip + 1
    _check_uneven(uneven, cells, delimiter, source, notes)
    return cells


def _check_uneven(uneven: list[Any], cells: pd.DataFrame, delimiter: str, source: str, notes: Notes) -> None:
    """A footer or a line cut off at the end is left out. Among the data, cells may have slipped, so we stop."""
    rows = [row for row in uneven if row.text.strip(f" \t\x1a{delimiter}") and not row.text.startswith("#")]
    if not rows:
        return
    last = cells.last_valid_index() or 0
    if inside := [row for row in rows if row.number < last or row.actual_columns > row.expected_columns]:
        raise InputError(
            f"{source}: row {inside[0].number} has {counted(inside[0].actual_columns, 'cell')} where the others have "
            f"{inside[0].expected_columns}. Correct the uneven rows ({listed(row.number for row in inside)}), "
            "or set `delimiter` or `header_row`."
        )
    notes.add("Incomplete lines at the end were left out", f"row {listed(row.number for row in rows)} of {source}")
