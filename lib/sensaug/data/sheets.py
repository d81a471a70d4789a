"""A source as a sheet: named columns of cells, with a time for each row where there is one."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from sensaug.data import kit_milling
from sensaug.data.about import Notes
from sensaug.data.cells import as_levels, as_numbers, as_text, decimal_mark
from sensaug.data.files import read_file
from sensaug.data.header import column_names
from sensaug.data.limits import check_shape
from sensaug.data.named import DATA_SETS
from sensaug.data.names import find_column, folded, matching, matching_any
from sensaug.data.options import FileOptions
from sensaug.data.sources import Source
from sensaug.data.times import parse_times
from sensaug.messages import InputError, listed

TIME_NAMES = ["timestamp", "datetime", "date time", "date_time", "time stamp", "time"]


@dataclass
class Sheet:
    """Rows of one source. Until they are put in order, `table` is indexed by the row numbers a user sees."""

    name: str
    table: pd.DataFrame
    times: pd.Index | None
    rows: np.ndarray
    user_index: pd.Index | None = None
    decimal: str | None = None

    def take(self, positions: np.ndarray) -> "Sheet":
        return replace(
            self,
            table=self.table.iloc[positions],
            times=None if self.times is None else self.times[positions],
            rows=self.rows[positions],
            user_index=None if self.user_index is None else self.user_index[positions],
        )

    def column(self, name: str, parameter: str) -> pd.Series:
        return self.table[find_column(name, self.table.columns, self.name, parameter)]


def read_sheet(source: Source, options: FileOptions, notes: Notes, *, causal: bool) -> Sheet:
    """The source's cells, without the time column, which becomes `times`."""
    user_index = None
    if not isinstance(source.content, Path):
        table, user_index = _from_frame(source.content, options, source.name), source.content.index
    elif source.data_set == "kit-milling":
        table = kit_milling.read_kit_milling(source.content, causal=causal)
        notes.units |= kit_milling.UNITS
    else:
        table = read_file(source.content, options, source.name, notes)
    if table.empty:
        raise InputError(f"{source.name} has no rows.")
    notes.checksums[source.name] = source.checksum()
    if source.data_set:
        notes.credits.add(DATA_SETS[source.data_set].credit)

    decimal = options.decimal or _decimal_of(table)
    cells = _pop_time_cells(table, options, source.name)
    times = None if cells is None else parse_times(cells, options, decimal, source.name, notes)
    return Sheet(source.name, table, times, np.arange(len(table)), user_index, decimal)


def read_values(sheet: Sheet, columns: list[str], options: FileOptions, notes: Notes) -> Sheet:
    """Only these columns, under these spellings, as floats or strings. Uses up the sheet's cells to spare memory."""
    unread = {name: sheet.table[_spelling(name, sheet)] for name in columns}
    sheet.table = sheet.table[[]]
    values = {}
    for name in columns:
        cells = unread.pop(name).rename(name)
        if matching_any(options.categorical, [name]) and _has_words(cells):
            numbers = None
        else:
            numbers = as_numbers(cells, sheet.decimal, sheet.name, notes)
        values[name] = as_levels(cells) if numbers is None else numbers
    return replace(sheet, table=pd.DataFrame(values, index=sheet.table.index, copy=False))


def split_positions(sheet: Sheet, column: str) -> dict[str, np.ndarray]:
    """The rows of each value of the `recording` column, in order of first appearance."""
    names = as_levels(sheet.column(column, "recording"))
    if names.isna().any():
        rows = listed(names.index[names.isna()])
        raise InputError(f"{sheet.name}: the `recording` column {column!r} is empty in row {rows}. Fill it in.")
    return dict(sorted(names.groupby(names.to_numpy()).indices.items(), key=lambda item: item[1][0]))


def _spelling(name: str, sheet: Sheet) -> str:
    if name in sheet.table.columns:
        return name
    # Brackets in a real name are not a pattern.
    same = [column for column in sheet.table.columns if folded(column) == folded(name)]
    return same[0] if same else find_column(name, sheet.table.columns, sheet.name, "inputs")


def _has_words(cells: pd.Series) -> bool:
    return not pd.api.types.is_numeric_dtype(cells.dtype) and bool(as_text(cells).str.contains(r"[^\d.,+-]").any())


def _from_frame(frame: pd.DataFrame, options: FileOptions, source: str) -> pd.DataFrame:
    check_shape(source, *frame.shape)
    names = column_names([str(name) for name in frame.columns], frame.shape[1], FileOptions(), source)
    table = frame.set_axis(names, axis=1).set_axis(pd.RangeIndex(len(frame)))
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        asked_for = name is not None and matching_any(filter(None, [options.time, options.recording]), [str(name)])
        is_time = isinstance(values, pd.DatetimeIndex | pd.TimedeltaIndex) or folded(name) in TIME_NAMES
        if asked_for or (is_time and _time_column(table, options, source, required=False) is None):
            column = str(name) if asked_for else options.time or "time"
            if column not in table:
                table[column] = values
    return table


def _decimal_of(table: pd.DataFrame) -> str | None:
    """Columns such as 1,250 and 1,375 take the decimal mark that the rest of the file proves."""
    sample = table.iloc[:: max(1, table.size // 20_000)]
    text = [cells for _, cells in sample.items() if isinstance(cells.dtype, pd.ArrowDtype)]
    return decimal_mark(pd.concat(text, ignore_index=True)) if text else None


def _time_column(table: pd.DataFrame, options: FileOptions, source: str, *, required: bool = True) -> str | None:
    if options.time is not None:
        if required or matching(options.time, table.columns):
            return find_column(options.time, table.columns, source, "time")
        return None
    excluded = matching_any(options.exclude, table.columns)
    free = [name for name in table.columns if name not in excluded]
    by_type = [name for name in free if pd.api.types.is_datetime64_any_dtype(table[name].dtype)]
    return next(iter(matching_any(TIME_NAMES, free) + by_type), None)


def _pop_time_cells(table: pd.DataFrame, options: FileOptions, source: str) -> pd.Series | None:
    name = _time_column(table, options, source)
    if name is None:
        for parameter in ("date", "resample", "tag", "max_gap"):
            if getattr(options, parameter) is not None:
                raise InputError(f"{source}: `{parameter}` needs times. Set `time` to the time column.")
        return None
    cells = table.pop(name)
    is_clock = as_text(cells.iloc[:1]).str.match(r"\d\d?:\d\d").all(skipna=True) and cells.iloc[:1].notna().all()
    if options.date or (is_clock and matching("date", table.columns)):
        dates = as_text(table.pop(find_column(options.date or "date", table.columns, source, "date")))
        return (dates.str.replace(r"[ T]00:00:00$", "", regex=True) + " " + as_text(cells)).rename(name)
    return cells
