"""Each row with the steps around it."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from sensaug.data.index import run_bounds


class Features(TransformerMixin, BaseEstimator):
    """Base of the transformers that learn nothing. A subclass yields one block of columns per kind of feature."""

    def blocks(self, values: np.ndarray, table: pd.DataFrame) -> Iterator[tuple[list[str], np.ndarray]]:
        """Names and their values. All arrays have a row per channel or feature, and a column per step."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None) -> Self:
        self.n_features_in_ = np.shape(X)[1]
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        table = pd.DataFrame(X)
        names, values = zip(*self.blocks(np.ascontiguousarray(table.to_numpy(np.float32).T), table), strict=True)
        columns = [name for block in names for name in block]
        return pd.DataFrame(np.concatenate(values, dtype=np.float32).T, table.index, columns, copy=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


class Window(Features):
    """`window` steps each side of a row, or [before, after]. A run's end rows are repeated, so no window leaves it.

    >>> Window([1, 0]).transform(pd.DataFrame({"force": [1, 2, 3]})).to_dict("list")
    {'force@-1': [1.0, 1.0, 2.0], 'force': [1.0, 2.0, 3.0]}
    """

    def __init__(self, window: int | Sequence[int] = 2) -> None:
        self.window = window

    @property
    def reach(self) -> tuple[int, int]:
        """How many earlier and later steps a row needs."""
        before, after = np.resize(self.window, 2).tolist()
        return before, after

    def blocks(self, values: np.ndarray, table: pd.DataFrame) -> Iterator[tuple[list[str], np.ndarray]]:
        before, after = self.reach
        rows, bounds = np.arange(len(table)), run_bounds(table)
        for shift in range(-before, after + 1):
            names = [f"{channel}@{shift:+}" if shift else str(channel) for channel in table.columns]
            yield names, values.take(np.clip(rows + shift, *bounds), axis=1)
