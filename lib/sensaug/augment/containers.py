"""Taking the sensors out of whatever a sampler is given, and returning rows in the same kind of container."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from sensaug.messages import InputError, unknown_name


def as_table(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X.infer_objects()
    values = X.toarray() if sparse.issparse(X) else X
    if np.ndim(values) != 2:
        raise InputError("X must be a table with a row per time step and a column per sensor.")
    return pd.DataFrame(values, copy=False).infer_objects()


def position_of(table: pd.DataFrame, column: Any) -> int:
    """Where a column is, given its name or, failing that, its position."""
    names = table.columns.tolist()
    if column in names:
        return names.index(column)
    if isinstance(column, Integral) and -len(names) <= int(column) < len(names):
        return int(column) % len(names)
    if isinstance(column, Integral) or isinstance(table.columns, pd.RangeIndex):
        raise InputError(f"X has no column {column!r}. Give a position from 0 to {len(names) - 1}.")
    raise unknown_name("column", str(column), map(str, names))


def sensors_in(table: pd.DataFrame, carried: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The positions and values of the columns to decompose: numeric, not named as carried, and not on/off flags."""
    dtypes = table.dtypes.tolist()
    numeric = np.array([at for at, dtype in enumerate(dtypes) if dtype.kind in "fiu" and at not in carried], dtype=int)
    precision = np.float32 if all(dtypes[at] == np.float32 for at in numeric) else np.float64
    values = table.iloc[:, numeric].to_numpy(dtype=precision)
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    is_flag = (low < high) & ~((low < values) & (values < high)).any(axis=0)
    return numeric[~is_flag], values[:, ~is_flag] if is_flag.any() else values


def take_rows(data: Any, rows: np.ndarray) -> Any:
    if isinstance(data, pd.DataFrame | pd.Series):
        taken = data.take(rows)
        return taken.reset_index(drop=True) if data.index.equals(pd.RangeIndex(len(data))) else taken
    if sparse.issparse(data):
        return data.toarray()[rows]
    # A list may mix text and numbers, which a plain array would turn into text.
    return np.asarray(data, dtype=object if isinstance(data, list) else None)[rows]


def with_readings(X_all: Any, positions: np.ndarray, synthetic: np.ndarray) -> Any:
    """Write the synthetic sensor values into the last rows, widening integers so that nothing is truncated."""
    first = len(X_all) - len(synthetic)
    if isinstance(X_all, np.ndarray):
        X_all = X_all.astype(float) if X_all.dtype.kind in "iu" else X_all
        X_all[first:, positions] = synthetic
        return X_all
    columns = [column for _, column in X_all.items()]
    for at, new in zip(positions, synthetic.T, strict=True):
        real = columns[at].iloc[:first]
        values = np.concatenate([real.to_numpy(dtype=float, na_value=np.nan), new])
        columns[at] = pd.Series(values, index=X_all.index, dtype=real.dtype if real.dtype.kind == "f" else float)
    return pd.concat(columns, axis=1).set_axis(X_all.columns, axis=1)


def like(original: Any, result: Any) -> Any:
    if sparse.issparse(original):
        return type(original)(result)
    return result.tolist() if isinstance(original, list) else result
