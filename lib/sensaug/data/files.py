"""A file of any supported format as a table with named columns, indexed by the row numbers a user sees."""

import csv
import zipfile
import zlib
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from python_calamine import CalamineError, CalamineWorkbook

from sensaug.data.about import Notes
from sensaug.data.cells import TEXT
from sensaug.data.header import HEAD_ROWS, Header, column_names, find_header
from sensaug.data.limits import check_bytes, check_shape
from sensaug.data.names import matching
from sensaug.data.options import FileOptions
from sensaug.data.text_files import read_text
from sensaug.messages import InputError, listed, unknown_name

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
PARQUET = {".parquet", ".pq"}
UNSUPPORTED = {".pkl", ".pickle", ".npy", ".npz", ".mat", ".h5", ".hdf5", ".json", ".tdms", ".feather"}
UNREADABLE = (OSError, EOFError, zipfile.BadZipFile, zlib.error, csv.Error, pa.ArrowException)


def read_file(path: Path, options: FileOptions, source: str, notes: Notes) -> pd.DataFrame:
    suffix = path.suffix.lower()
    if suffix in UNSUPPORTED:
        raise InputError(f"{source}: {suffix} files are not read. Save it as CSV, Excel or Parquet.")
    try:
        check_bytes(source, path.stat().st_size)
        if suffix in PARQUET:
            return _read_parquet(path, source)
        read = _read_workbook if suffix in WORKBOOKS else read_text
        header, cells = read(path, options, source, notes)
    except (UnicodeError, CalamineError, *UNREADABLE) as error:
        cause = str(error).partition("\n")[0][:200]
        remedy = "Set `encoding`" if isinstance(error, UnicodeError) or "UTF8" in cause else "Check or export it again"
        raise InputError(f"{source} could not be read ({cause}). {remedy}.") from error
    return _name_columns(header, cells, options, source, notes)


def _read_parquet(path: Path, source: str) -> pd.DataFrame:
    metadata = pyarrow.parquet.read_metadata(path)
    check_shape(source, metadata.num_rows, metadata.num_columns)
    check_bytes(source, sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)))
    table = pd.read_parquet(path)
    if isinstance(table.index, pd.DatetimeIndex | pd.TimedeltaIndex) or any(table.index.names):
        table = table.reset_index(names=[name or "time" for name in table.index.names], allow_duplicates=True)
    table.columns = column_names([str(name) for name in table.columns], table.shape[1], FileOptions(), source)
    return table.set_axis(pd.RangeIndex(1, len(table) + 1))


def _read_workbook(path: Path, options: FileOptions, source: str, notes: Notes) -> tuple[Header, pd.DataFrame]:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_bytes(source, sum(member.file_size for member in archive.infolist()), workbook=True)
    with CalamineWorkbook.from_path(path) as book:
        sheet = book.get_sheet_by_name(_choose_sheet(book, options.sheet, source), load_merged_cells=False)
        check_shape(source, sheet.total_height, sheet.total_width)
        rows = [[_cell_text(cell, options.decimal) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    header = find_header(rows[:HEAD_ROWS], options, source)
    cells = pd.DataFrame(rows[header.skip :], index=range(header.skip + 1, len(rows) + 1), dtype=TEXT)
    return header, cells.mask(cells == "")


def _choose_sheet(book: CalamineWorkbook, wanted: str | None, source: str) -> str:
    names = book.sheet_names
    if wanted is None:
        if len(names) == 1:
            return names[0]
        filled = [name for name in names if book.get_sheet_by_name(name, load_merged_cells=False).height > 1]
        if len(filled) > 1:
            raise InputError(f"{source} has several sheets: {listed(map(repr, filled))}. Set `sheet` to one of them.")
        return (filled or names)[0]
    if found := matching(wanted, names):
        return found[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise InputError(f"{source}: {unknown_name('sheet', wanted, names)}")


def _cell_text(cell: Any, decimal: str | None) -> str:
    """A workbook's cells are written out, so that they take the same road as those of a CSV file."""
    return repr(cell).removesuffix(".0").replace(".", decimal or ".") if isinstance(cell, float) else str(cell)


def _name_columns(header: Header, cells: pd.DataFrame, options: FileOptions, source: str, notes: Notes) -> pd.DataFrame:
    written = header.names + [""] * (cells.shape[1] - len(header.names))
    if any(written[cells.shape[1] :]):
        raise InputError(
            f"{source}: the header has {len(written)} cells but the rows have {cells.shape[1]}. "
            "Check the file, or set `delimiter` or `header_row`."
        )
    if 0 < len(header.names) < cells.shape[1] and cells.iloc[:, len(header.names) :].notna().any(axis=None):
        raise InputError(
            f"{source}: the rows have {cells.shape[1]} cells but the header has {len(header.names)}. "
            "Check the file, or set `delimiter` or `header_row`."
        )
    cells.columns = column_names(header.names, cells.shape[1], options, source)
    notes.units |= {name: unit for name, unit in zip(cells.columns, header.units, strict=False) if unit.strip("-")}

    keep = cells.notna().any(axis=1)
    if header.names and not options.column_names:
        # Exports that were joined end to end repeat their header.
        first_two = [cells.iloc[:, place] == name for place, name in enumerate(written[: min(2, cells.shape[1])])]
        keep &= ~(first_two[0] & first_two[-1]).fillna(False) if not written[0].isdigit() else True
        nameless = [name for name, given in zip(cells.columns, written, strict=False) if not given]
        padding = [name for name in nameless if cells[name].isna().all()]
        if counters := [name for name in nameless[:1] if _counts_rows(cells[name][keep])]:
            notes.add("A nameless column of row numbers was left out", source)
        cells = cells.drop(columns=padding + counters)
    return cells if keep.all() else cells[keep.to_numpy(dtype=bool)]


def _counts_rows(cells: pd.Series) -> bool:
    return bool(
        (pd.to_numeric(cells, errors="coerce").astype(float).diff().iloc[1:] == 1).all() and cells.notna().all()
    )
