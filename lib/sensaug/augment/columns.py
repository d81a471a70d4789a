"""Which columns a setting names, which must keep their values, and the way from a table to numbers and back."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sensaug.data.checks import discrete_columns
from sensaug.features.encode import plain_names
from sensaug.features.names import channel_of, kind_of, sensor_of
from sensaug.messages import unknown_name

GLANCE_ROWS = 64


def named(wanted: Iterable[Any] | str, columns: Sequence[Any]) -> list[int]:
    """The positions of the columns. A sensor's name covers its levels and all features made from it.

    >>> named(["tool", "force [N]"], ["force_N_", "speed", "tool=drill", "force_N_@-1"])
    [2, 0, 3]
    """
    positions = []
    for name in map(str, [wanted] if isinstance(wanted, str) else wanted):
        spellings = {name, *plain_names([name])}
        found = [at for at, column in enumerate(columns) if spellings & {str(column), sensor_of(column)}]
        if not found:
            raise unknown_name("column", name, map(sensor_of, columns))
        positions += found
    return positions


def fixed_columns(table: pd.DataFrame, categorical: Iterable[Any] | str = ()) -> np.ndarray:
    """Per column, whether it is text, a level, a flag, a code or a stuck sensor, or a feature made from one."""
    names = list(table.columns)
    fixed = np.array([dtype.kind not in "fiu" for dtype in table.dtypes]) | ["=" in str(name) for name in names]
    fixed[named(categorical, names)] = True
    channels = set(map(str, names))
    derived = np.array([bool(kind_of(name)) and channel_of(name) in channels for name in names])
    unknown = np.flatnonzero(~fixed & ~derived)
    # A glance at a few rows clears nearly every sensor, so the full test rarely runs.
    glance = as_numbers(table.iloc[np.random.default_rng(0).integers(len(table), size=GLANCE_ROWS), unknown])
    suspects = unknown[((glance == np.rint(glance)) | (glance == glance[0]) | np.isnan(glance)).all(axis=0)]
    doubtful = pd.DataFrame(as_numbers(table.iloc[:, suspects]), columns=suspects.astype(str))
    stuck = doubtful.columns[doubtful.max() == doubtful.min()]
    fixed[[int(at) for at in (*stuck, *discrete_columns(doubtful, []))]] = True
    kept = {str(name) for name, keep in zip(names, fixed, strict=True) if keep}
    return fixed | derived & [channel_of(name) in kept for name in names]


def as_numbers(table: pd.DataFrame) -> np.ndarray:
    """A float matrix, in which text is numbered in order of appearance."""
    table = table.copy(deep=False)
    for at, dtype in enumerate(table.dtypes):
        if dtype.kind not in "fiu":
            table.isetitem(at, pd.factorize(table.iloc[:, at], use_na_sentinel=False)[0])
    return np.ascontiguousarray(table.to_numpy(dtype=_precision(table), na_value=np.nan))


def from_numbers(values: np.ndarray, like: pd.DataFrame, source: np.ndarray) -> pd.DataFrame:
    """The reverse of `as_numbers(like)`, with each row under the label of the row at `source`."""
    table = pd.DataFrame(values.astype(_precision(like), copy=False), like.index[source], like.columns, copy=False)
    for at, dtype in enumerate(like.dtypes):
        if dtype.kind not in "fiu":
            levels = pd.factorize(like.iloc[:, at], use_na_sentinel=False)[1]
            table.isetitem(at, levels.take(values[:, at].astype(int)).array)
    return table


def _precision(table: pd.DataFrame) -> type:
    return np.float32 if (table.dtypes == np.float32).all() else np.float64
