"""A file of any supported format, or a DataFrame, as named columns of cells under the row numbers a user sees."""

import csv
import re
import zipfile
import zlib
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from python_calamine import CalamineError, CalamineWorkbook

from sensaug.data import kit_milling
from sensaug.data.about import Notes
from sensaug.data.cells import TEXT, decimal_mark
from sensaug.data.header import HEAD_ROWS, distinct_names, find_header, name_columns, without_totals
from sensaug.data.limits import check_bytes, check_shape
from sensaug.data.named import DATA_SETS
from sensaug.data.names import matching, matching_any
from sensaug.data.options import FileOptions
from sensaug.data.sources import Source
from sensaug.data.text_files import read_text
from sensaug.data.times import TIME_NAMES, holds_times, time_column
from sensaug.messages import InputError, listed, unknown_name

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
UNSUPPORTED = {".pkl", ".pickle", ".npy", ".npz", ".mat", ".h5", ".hdf5", ".json", ".tdms", ".feather"}
UNREADABLE = (UnicodeError, CalamineError, OSError, EOFError, zipfile.BadZipFile, zlib.error, csv.Error)
NOTES_SHEET = re.compile(r"(?i)\W*(read.?me|notes?|info\w*|about|legend|cover|help|instructions|meta.?data)\W*")


def read_cells(source: Source, options: FileOptions, notes: Notes, *, causal: bool) -> pd.DataFrame:
    data_set = DATA_SETS.get(source.data_set or "")
    if not isinstance(source.content, Path):
        cells = _from_frame(source.content, options, source.name)
    elif source.data_set == "kit-milling":
        cells = kit_milling.read_kit_milling(source.content, causal=causal)
        notes.units[source.name] |= kit_milling.UNITS
    else:
        layout = {"header_row": 0, "column_names": data_set.columns} if data_set and data_set.columns else {}
        cells = _read_file(source.content, options.model_copy(update=layout), source.name, notes)
    if cells.empty or (cells := without_totals(cells, source.name, notes)).empty:
        raise InputError(f"{source.name} has no rows.")
    if data_set and data_set.step_seconds:
        cells["time"] = np.arange(len(cells)) * data_set.step_seconds
    return cells


def proven_decimal(cells: pd.DataFrame) -> str | None:
    """Columns such as 1,250 and 1,375 take the decimal mark that the rest of the file proves."""
    rows = np.random.default_rng(0).permutation(len(cells))[: 20_000 // cells.shape[1]]
    text = [column.iloc[np.sort(rows)] for _, column in cells.items() if column.dtype == TEXT]
    return decimal_mark(pd.concat(text, ignore_index=True)) if text else None


def _read_file(path: Path, options: FileOptions, source: str, notes: Notes) -> pd.DataFrame:
    suffix = path.suffix.lower()
    if suffix in UNSUPPORTED:
        raise InputError(f"{source}: {suffix} files are not read. Save it as CSV, Excel or Parquet.")
    try:
        check_bytes(source, path.stat().st_size)
        if suffix in (".parquet", ".pq"):
            return _read_parquet(path, options, source)
        return (_read_workbook if suffix in WORKBOOKS else read_text)(path, options, source, notes)
    except (*UNREADABLE, pa.ArrowException) as error:
        cause = str(error).partition("\n")[0][:200]
        remedy = "Set `encoding`" if isinstance(error, UnicodeError) or "UTF8" in cause else "Check or export it again"
        raise InputError(f"{source} could not be read ({cause}). {remedy}.") from error


def _from_frame(frame: pd.DataFrame, options: FileOptions, source: str) -> pd.DataFrame:
    """Index levels become columns if they hold the time, the asset or the recording."""
    check_shape(source, *frame.shape)
    cells = frame.set_axis(distinct_names([str(name) for name in frame], frame.shape[1], source), axis=1)
    cells = cells.set_axis(pd.RangeIndex(len(frame)))
    cells.attrs = {}
    named = [options.time, options.asset, options.recording, getattr(options, "part", None)]
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if matching_any([one for one in named if isinstance(one, str)], [str(name)]):
            cells[str(name)] = cells.get(str(name), values)
        elif (matching_any(TIME_NAMES, [str(name)]) or holds_times(values)) and values.notna().any():
            has_time = matching(options.time, cells.columns) if options.time else time_column(cells, options, source)
            if not has_time:
                cells[options.time or "time"] = pd.Series(values, dtype=values.dtype)
    return cells


def _read_parquet(path: Path, options: FileOptions, source: str) -> pd.DataFrame:
    metadata = pyarrow.parquet.read_metadata(path)
    check_shape(source, metadata.num_rows, metadata.num_columns)
    check_bytes(source, sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)))
    frame = pd.read_parquet(path)
    frame = frame.reset_index([name for name in frame.index.names if name is not None and name not in frame])
    return _from_frame(frame, options, source).set_axis(pd.RangeIndex(1, len(frame) + 1))


def _read_workbook(path: Path, options: FileOptions, source: str, notes: Notes) -> pd.DataFrame:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_bytes(source, sum(member.file_size for member in archive.infolist()), workbook=True)
    with CalamineWorkbook.from_path(path) as book:
        sheet = book.get_sheet_by_name(_choose_sheet(book, options.sheet, source), load_merged_cells=False)
        check_shape(source, sheet.total_height, sheet.total_width)
        rows = [[_cell_text(cell, options.decimal) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    names, units, skip = find_header(rows[:HEAD_ROWS], options, source)
    cells = pd.DataFrame(rows[skip:], index=range(skip + 1, len(rows) + 1), dtype=TEXT)
    return name_columns(cells.mask(cells == ""), names, units, options, source, notes)


def _choose_sheet(book: CalamineWorkbook, wanted: str | None, source: str) -> str:
    names = book.sheet_names
    if wanted is not None:
        by_number = names[int(wanted) - 1 :] if wanted.isdecimal() and int(wanted) else []
        if found := matching(wanted, names) or by_number:
            return found[0]
        raise InputError(f"{source}: {unknown_name('sheet', wanted, names)}")
    tables = [name for name in names if len(names) > 1 and not NOTES_SHEET.fullmatch(name) and _has_table(book, name)]
    if len(tables) > 1:
        raise InputError(f"{source} has several sheets: {listed(map(repr, tables))}. Set `sheet` to one of them.")
    return (tables or names)[0]


def _has_table(book: CalamineWorkbook, name: str) -> bool:
    rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=HEAD_ROWS)
    return sum(any(re.match(r"-?\d[\d.,:/ -]*$", str(cell)) for cell in row) for row in rows) > 1


def _cell_text(cell: Any, decimal: str | None) -> str:
    """A workbook's cells are written out, so that they take the same road as those of a CSV file."""
    if isinstance(cell, date) and cell.year <= 1900:  # a time of day past 24 hours
        cell = datetime.fromisoformat(cell.isoformat()) - datetime(1899, 12, 31)
    if isinstance(cell, timedelta):
        return str(pd.Timedelta(cell))
    return repr(cell).removesuffix(".0").replace(".", decimal or ".") if isinstance(cell, float) else str(cell)
