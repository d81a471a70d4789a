"""Which rows belong together, and how to cut them into blocks. For splits, intervals and labels alike."""

from typing import Any

import numpy as np
import pandas as pd

from sensaug.data.index import has_level, level_codes

# A label that flickers for up to this many rows is still one failure.
FLICKER = 8


def numbered(table: Any, *levels: str) -> np.ndarray:
    """Numbers each combination of these levels from 0, in order of appearance."""
    numbers = np.zeros(len(table), dtype=np.int64)
    for level in levels:
        codes = level_codes(table, level).astype(np.int64) + 1
        numbers = pd.factorize(numbers * (codes.max(initial=0) + 1) + codes)[0]
    return numbers


def recording_numbers(table: Any) -> np.ndarray:
    # One file may hold several assets, and serve under several roles.
    return numbered(table, "role", "asset", "recording")


def level_values(table: Any, level: str) -> pd.Index:
    """A text level's value per row; empty without that level."""
    return table.index.get_level_values(level) if has_level(table, level) else pd.Index([""]).repeat(len(table))


def has_role(table: Any, role: str) -> np.ndarray:
    return np.asarray(level_values(table, "role") == role)


def recording_name(table: Any, position: int) -> str:
    row = table.iloc[[position]] if hasattr(table, "iloc") else [None]
    asset, recording = (str(level_values(row, level)[0]) for level in ("asset", "recording"))
    return f"{recording} (asset {asset})" if asset and recording not in ("", asset) else recording or "the data"


def steps(table: Any) -> np.ndarray:
    return table.index.get_level_values("step").to_numpy() if has_level(table, "step") else np.arange(len(table))


def seconds(table: Any) -> np.ndarray:
    """Each row's time in seconds; NaN without times."""
    if not has_level(table, "time"):
        return np.full(len(table), np.nan)
    times = table.index.get_level_values("time")
    if isinstance(times, pd.DatetimeIndex):
        return (times - times.min()).total_seconds().to_numpy()
    return pd.to_numeric(times, errors="coerce").to_numpy(dtype=float)


def stretches(group: np.ndarray, count: int) -> np.ndarray:
    """Cuts each group's rows into `count` consecutive, equal stretches, and gives each row's.

    >>> stretches(np.array([0, 0, 0, 0, 1, 1]), 2).tolist()
    [0, 0, 1, 1, 0, 1]
    """
    place = pd.Series(group).groupby(group).cumcount().to_numpy()
    return (2 * place + 1) * count // (2 * np.bincount(group)[group])


def whole_units(unit: np.ndarray, count: int, failed: np.ndarray | None = None) -> np.ndarray:
    """Each row's block, when numbered units are dealt in order into `count` blocks, or fewer if units are few.

    With `failed`, the units that fail are dealt on their own, so that every block gets some.
    """
    fails = np.ones(unit.max() + 1, dtype=int) if failed is None else (np.bincount(unit, failed) > 0).astype(int)
    return stretches(fails, min(count, int(fails.sum())))[unit]


def failure_numbers(label: np.ndarray, piece: np.ndarray) -> np.ndarray:
    """Numbers the failures from 0, with -1 elsewhere. None spans two pieces, and unknown labels split none.

    >>> failure_numbers(np.array([0, 1, 0, 1, 1]), piece=np.array([0, 0, 0, 0, 1])).tolist()
    [-1, 0, -1, 0, 1]
    """
    rows = np.flatnonzero(label > 0)
    apart = np.diff(np.cumsum(~np.isnan(label))[rows], prepend=-2 * FLICKER) > FLICKER
    numbers = np.full(len(label), -1)
    numbers[rows] = np.cumsum(apart | (np.diff(piece[rows], prepend=-1) != 0)) - 1
    return numbers
