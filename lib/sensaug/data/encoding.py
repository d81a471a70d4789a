"""Tables to numbers. What that needs to know is learned from training rows, and saved with a model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sensaug.data.checks import is_text
from sensaug.messages import InputError


@dataclass(frozen=True)
class Encoder:
    """Numeric columns come first, then one on/off column per level of each text column.

    An empty cell takes the last value in its run, or else the training median. A level that training
    did not have switches none of its columns on.
    """

    medians: dict[str, float]
    levels: dict[str, list[str]]

    @classmethod
    def fit(cls, table: pd.DataFrame) -> "Encoder":
        text = [name for name in table.select_dtypes(exclude="number").columns if is_text(table[name])]
        medians = table.drop(columns=text).median().fillna(0.0)
        return cls(medians.to_dict(), {name: sorted(table[name].dropna().astype(str).unique()) for name in text})

    @property
    def origins(self) -> list[str]:
        """The input behind each encoded column."""
        return [*self.medians, *(name for name, levels in self.levels.items() for _ in levels)]

    @property
    def names(self) -> list[str]:
        return [*self.medians, *(f"{name}={level}" for name, levels in self.levels.items() for level in levels)]

    def encode(self, table: pd.DataFrame, starts: Sequence[int] | np.ndarray) -> np.ndarray:
        table = table[[*self.medians, *self.levels]]
        if table.isna().any(axis=None):
            table = table.groupby(np.searchsorted(starts, np.arange(len(table)), side="right")).ffill()
        numeric = table[list(self.medians)]
        if len(text := numeric.select_dtypes(exclude="number").columns):
            raise InputError(f"The column {text[0]!r} held numbers in training, but holds text here.")
        numbers = numeric.to_numpy(dtype=np.float32)
        numbers = np.where(np.isfinite(numbers), numbers, np.array(list(self.medians.values()), dtype=np.float32))
        flags = [_flags(table[name], levels) for name, levels in self.levels.items()]
        return np.ascontiguousarray(np.hstack([numbers, *flags]), dtype=np.float32)

    def decode(self, values: np.ndarray) -> pd.DataFrame:
        table = pd.DataFrame(values[:, : len(self.medians)], columns=list(self.medians))
        for name, levels in self.levels.items():
            flags = values[:, np.array(self.origins) == name] > 0.5
            table[name] = np.array([*levels, None])[np.column_stack([flags, ~flags.any(axis=1)]).argmax(axis=1)]
        return table


def _flags(column: pd.Series, levels: list[str]) -> np.ndarray:
    if is_text(column):
        return pd.Index(levels).get_indexer(column.astype(str))[:, None] == np.arange(len(levels))
    # New data may hold only levels that look like numbers, and was then read as numbers.
    spelled = np.array([{"true": "1", "false": "0"}.get(level.lower(), level) for level in levels], dtype=object)
    return column.to_numpy(dtype=float)[:, None] == pd.to_numeric(spelled, errors="coerce")
