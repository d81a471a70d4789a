"""The most that sensaug reads. Past these sizes it refuses, rather than run out of memory later."""

from sensaug.messages import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 400_000_000
MAX_BYTES = 4_000_000_000
MAX_WORKBOOK_BYTES = 1_000_000_000
MAX_CATEGORIES = 100


def check_shape(name: str, rows: int, columns: int) -> None:
    for size, limit, noun in [
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ]:
        if size > limit:
            raise InputError(
                f"{name} has more than the limit of {limit:,} {noun}. "
                "Use a shorter period, a longer step or fewer columns."
            )


def check_bytes(name: str, size: int, *, workbook: bool = False) -> None:
    limit = MAX_WORKBOOK_BYTES if workbook else MAX_BYTES
    if size > limit:
        raise InputError(
            f"{name} holds {size:,} bytes unpacked, more than the limit of {limit:,}. "
            "Use a shorter period or fewer columns."
        )
