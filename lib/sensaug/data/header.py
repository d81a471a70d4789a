"""Where a table begins and ends: its header below any title, a row of units, and totals."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from sensaug.data.about import Notes
from sensaug.data.cells import EMPTY_MARKS, TEXT, fits, plain_numbers
from sensaug.data.options import FileOptions
from sensaug.messages import InputError, listed

HEAD_ROWS = 1100
NUMBER_OR_TIME = re.compile(r"""["']?[-+\N{MINUS SIGN}]?[.,]?\d[\d.,:/\s'eETZ+-]*["']?""")
COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]|\d)")  # not #N/A or #DIV/0!
TOTAL = r"\s*((sub|grand) ?)?(totals?|sum|summe|gesamt|mean|average|avg|mittelwert|median|min|max|count|std)(imum)?\W*"


def find_header(head: list[list[str]], options: FileOptions, source: str) -> tuple[list[str], list[str], int]:
    """Among the first rows of a file or sheet: the names, the units, and the number of rows above the data."""
    rows = [[cell.strip() for cell in row] for row in head]
    filled = [number for number, row in enumerate(rows) if any(row)]
    plain = [number for number in filled if not COMMENT.match(rows[number][0])]
    if not plain:
        raise InputError(f"{source} is empty.")
    if options.header_row == 0:
        return [], [], plain[0]
    at = options.header_row - 1 if options.header_row else _first_full_row(rows, plain)
    if at not in filled:
        raise InputError(f"{source}: row {at + 1} is empty, so it cannot be the header. Check `header_row`.")
    if options.header_row is None and _holds_readings(rows[at]):
        raise InputError(
            f"{source}: row {at + 1} holds values ({listed(rows[at], 3)}) where column names were expected. "
            "Set `header_row` to the row with the names, or to 0 if there is none."
        )
    names = [re.sub(r"^# +", "", rows[at][0]), *rows[at][1:]]
    below = [number for number in plain if number > at]
    if not below:
        raise InputError(f"{source} has a header but no rows.")
    if _holds_units(rows[below[0]], [rows[number] for number in below[1:20]]):
        return names, [unit.strip("[]()") for unit in rows[below[0]]], below[1]
    return names, [], below[0]


def distinct_names(written: list[str], width: int, source: str) -> list[str]:
    if len(written) > width:
        raise InputError(f"{source} has {width} columns, but `column_names` lists {len(written)}.")
    padded = written + [""] * (width - len(written))
    names = [" ".join(name.split()) or f"column_{number}" for number, name in enumerate(padded, start=1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"{source} has several columns called {repeated[0]!r}. Rename them, or set `column_names` or `header_row`."
        )
    return names


def name_columns(
    cells: pd.DataFrame, names: list[str], units: list[str], options: FileOptions, source: str, notes: Notes
) -> pd.DataFrame:
    """The cells under their names, without empty rows, nameless empty columns and repeated headers."""
    width = cells.shape[1]
    if any(names[width:]) or (names and cells.iloc[:, len(names) :].notna().any(axis=None)):
        raise InputError(
            f"{source}: the header has {len(names)} cells but the rows have {width}. "
            "Check the file, or set `delimiter` or `header_row`."
        )
    given = options.column_names or names[:width]
    cells.columns = distinct_names(given, width, source)
    notes.units[source] |= {name: unit for name, unit in zip(cells.columns, units, strict=False) if unit.strip("-")}
    keep = cells.notna().any(axis=1).to_numpy(dtype=bool)
    for above in (names, units):
        # Exports that were joined end to end repeat their header.
        if places := [place for place, name in enumerate(above[:width]) if name and not name.isdigit()][:2]:
            same = [fits(cells.iloc[:, at], rf"[\s\[(]*\Q{above[at]}\E[\s\])]*") for at in places]
            keep = keep & ~(same[0] & same[-1])
    if names:
        cells = cells.drop(columns=[name for name in cells if name not in given and cells[name].isna().all()])
    return cells if keep.all() else cells[keep]


def without_totals(cells: pd.DataFrame, source: str, notes: Notes) -> pd.DataFrame:
    """Rows that say Total or Mean: at the end, or anywhere in a first column of numbers or times."""
    totals = np.zeros(len(cells), dtype=bool)
    for place, (_, column) in enumerate(cells.items()):
        if column.dtype.kind in "OU" and (place == 0 or re.fullmatch(TOTAL, str(column.iloc[-1]), re.IGNORECASE)):
            text = column if column.dtype == TEXT else column.astype("string").astype(TEXT)
            says_so = fits(text, TOTAL)
            if 0 < says_so.mean() < 0.5:
                at_the_end = says_so[-says_so.sum() :].all() and text[says_so].is_unique
                among_numbers = fits(text[~says_so].dropna(), r"\W*\d.*").all()
                totals |= says_so & (at_the_end or among_numbers)
    totals[-1] |= _ends_in_sums(cells)
    if not totals.any():
        return cells
    notes.add("Rows of totals were left out", f"row {listed(cells.index[totals])} of {source}")
    return cells[~totals]


def _ends_in_sums(cells: pd.DataFrame) -> bool:
    """Whether the last row, without saying so, holds nothing but the sums of the others."""
    sums = 0
    for _, column in cells.loc[:, cells.iloc[-1].notna().to_numpy()].items():
        numbers = plain_numbers(column, "," if "," in str(column.iloc[-1]) else None)
        if numbers is not None:
            if not np.isclose(numbers[-1], np.nansum(numbers[:-1]), rtol=0.01, atol=0.05 * np.nanmean(np.abs(numbers))):
                return False
            sums += int(np.count_nonzero(numbers) > 10)
    return sums > 1


def _first_full_row(rows: list[list[str]], plain: list[int]) -> int:
    """A title or a note fills only the first few cells of its row. A header may start with #, as comments do."""
    reaches = [max((place for place, cell in enumerate(row, start=1) if cell), default=0) for row in rows]
    usual = Counter(reaches[number] for number in plain[::-1]).most_common(1)[0][0]
    first = next(number for number in plain if reaches[number] >= usual)
    has_values = any(NUMBER_OR_TIME.fullmatch(cell) for cell in rows[first])
    return first - 1 if first and has_values and reaches[first - 1] >= usual else first


def _holds_readings(row: list[str]) -> bool:
    cells = [cell for cell in row if cell]
    values = [cell for cell in cells if NUMBER_OR_TIME.fullmatch(cell)]
    # Whole numbers are common as sensor names.
    return len(values) == len(cells) or 2 * sum(not value.isdigit() for value in values) > len(cells)


def _holds_units(row: list[str], below: list[list[str]]) -> bool:
    if any(NUMBER_OR_TIME.fullmatch(cell) for cell in row):
        return False
    words = [place for place, cell in enumerate(row) if cell == "-" or cell.lower() not in [*EMPTY_MARKS, "bad"]]
    return any(NUMBER_OR_TIME.fullmatch(later[place]) for later in below for place in words if place < len(later))
