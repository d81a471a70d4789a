"""What the index of a table says about its rows. A plain DataFrame or array is one gap-free run."""

from typing import Any

import numpy as np
import pandas as pd

# `step` counts the table's rows, so a cut shows as a jump in it. `row` is a row's position in its source.
LEVELS = ["role", "asset", "part", "recording", "run", "step", "row", "time"]


def has_level(table: Any, name: str) -> bool:
    return isinstance(table, pd.DataFrame | pd.Series) and name in table.index.names


def level_codes(table: Any, name: str) -> np.ndarray:
    """A number per row that is equal wherever the level is; all 0 without that level."""
    if not has_level(table, name):
        return np.zeros(len(table), dtype=int)
    if isinstance(table.index, pd.MultiIndex):
        return np.asarray(table.index.codes[table.index.names.index(name)])
    return pd.factorize(table.index)[0]


def run_starts(table: Any) -> np.ndarray:
    """The positions at which an unbroken stretch of rows begins.

    >>> run_starts(pd.DataFrame({"run": [0, 0, 0, 1], "step": [0, 1, 5, 6]}).set_index(["run", "step"])).tolist()
    [0, 2, 3]
    """
    begins = np.arange(len(table)) == 0
    for name in ("asset", "recording", "run"):
        begins[1:] |= np.diff(level_codes(table, name)) != 0
    if has_level(table, "step"):
        begins[1:] |= np.diff(table.index.get_level_values("step")) != 1
    return np.flatnonzero(begins)


def run_bounds(table: Any) -> tuple[np.ndarray, np.ndarray]:
    """Per row, the positions of the first and the last row of its run.

    `np.clip(np.arange(len(table)) + shift, *run_bounds(table))` shifts rows without leaving a run.
    """
    starts = run_starts(table)
    lengths = np.diff(starts, append=len(table))
    return np.repeat(starts, lengths), np.repeat(starts + lengths - 1, lengths)


def runs(table: Any) -> list[slice]:
    starts = run_starts(table).tolist()
    return [slice(start, stop) for start, stop in zip(starts, [*starts[1:], len(table)], strict=False)]
