"""Where a table begins: its header below any title, and a row of units below the header."""

import re
from collections import Counter
from dataclasses import dataclass

from sensaug.data.cells import EMPTY_MARKS
from sensaug.data.options import FileOptions
from sensaug.messages import InputError, listed

HEAD_ROWS = 1100
NUMBER_OR_TIME = re.compile(r"""["']?[-+\N{MINUS SIGN}]?[.,]?\d[\d.,:/\s'eETZ+-]*["']?""")


@dataclass(frozen=True)
class Header:
    """Column names and units as written, and the number of rows above the data."""

    names: list[str]
    units: list[str]
    skip: int


def find_header(head: list[list[str]], options: FileOptions, source: str) -> Header:
    """Find the header among the first rows of a file or sheet."""
    rows = [[cell.strip() for cell in row] for row in head]
    filled = [number for number, row in enumerate(rows) if any(row)]
    if not filled:
        raise InputError(f"{source} is empty.")
    if options.header_row == 0:
        return Header([], [], filled[0])
    at = options.header_row - 1 if options.header_row else _first_full_row(rows)
    if at not in filled:
        raise InputError(f"{source}: row {at + 1} is empty, so it cannot be the header. Check `header_row`.")
    if options.header_row is None and _holds_readings(rows[at]):
        raise InputError(
            f"{source}: row {at + 1} holds values ({listed(rows[at], 3)}) where column names were expected. "
            "Set `header_row` to the row with the names, or to 0 if there is none."
        )
    below = [number for number in filled if number > at]
    if not below:
        raise InputError(f"{source} has a header but no rows.")
    if _holds_units(rows[below[0]], [rows[number] for number in below[1:20]]):
        return Header(rows[at], [unit.strip("[]()") for unit in rows[below[0]]], below[1])
    return Header(rows[at], [], below[0])


def column_names(written: list[str], width: int, options: FileOptions, source: str) -> list[str]:
    """One distinct name for each column."""
    names = [" ".join(name.split()) for name in options.column_names or written]
    if options.column_names and len(names) > width:
        raise InputError(f"{source} has {width} columns, but `column_names` lists {len(names)}.")
    names = [name or f"column_{number}" for number, name in enumerate((names + [""] * width)[:width], start=1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"{source} has several columns called {repeated[0]!r}. Rename them, or set `column_names` or `header_row`."
        )
    return names


def _first_full_row(rows: list[list[str]]) -> int:
    """A title or a note fills only the first few cells of its row."""
    reaches = [max((place for place, cell in enumerate(row, start=1) if cell), default=0) for row in rows]
    usual = Counter(filter(None, reaches[::-1])).most_common(1)[0][0]
    return next(number for number, reach in enumerate(reaches) if reach >= usual)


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
