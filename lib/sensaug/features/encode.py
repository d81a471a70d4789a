"""A table of readings and categories as numbers."""

import re
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from sensaug.data.index import run_bounds
from sensaug.messages import InputError


class Encode(TransformerMixin, BaseEstimator):
    """Numeric columns first, then one on/off column per level of each text column, all as float32.

    An empty cell takes the last value in its run, or else the training median. A level that training did not have
    switches none of its columns on. Characters that LightGBM or our feature names reserve become underscores.

    >>> table = pd.DataFrame({"force [N]": [1.0, None], "tool": ["drill", "mill"]})
    >>> Encode().fit_transform(table).to_dict("list")
    {'force_N_': [1.0, 1.0], 'tool=drill': [1.0, 0.0], 'tool=mill': [0.0, 1.0]}
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        table = pd.DataFrame(X)
        numeric = table.select_dtypes(["number", "bool"])
        self.medians_ = {name: float(values.median()) if values.count() else 0.0 for name, values in numeric.items()}
        self.levels_ = {name: sorted(map(str, table[name].dropna().unique())) for name in table if name not in numeric}
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        table = pd.DataFrame(X)
        first, _ = run_bounds(table)
        names = self.get_feature_names_out()
        encoded = np.empty((len(names), len(table)), dtype=np.float32)
        for place, (name, median) in enumerate(self.medians_.items()):
            if not pd.api.types.is_numeric_dtype(table[name].dtype) and table[name].count():
                raise InputError(f"The column {name!r} held numbers in training, but holds text here.")
            values = table[name].to_numpy(dtype=np.float32, na_value=np.nan)
            encoded[place] = _held(values, np.isfinite(values), first, median)
        place = len(self.medians_)
        for name, levels in self.levels_.items():
            codes, found = pd.factorize(table[name])
            known = np.append(pd.Index(levels).get_indexer(found.astype(str)), -1)[codes]
            encoded[place : place + len(levels)] = np.arange(len(levels))[:, None] == _held(
                known, codes >= 0, first, -1
            )
            place += len(levels)
        return pd.DataFrame(encoded.T, table.index, names, copy=False)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        sensors = self.sensors_
        flags = [f"{sensors[name]}={level}" for name, levels in self.levels_.items() for level in plain_names(levels)]
        return np.array([*(sensors[name] for name in self.medians_), *flags], dtype=object)

    @property
    def sensors_(self) -> dict[Any, str]:
        """Each input's name as it stands in the names of features."""
        inputs = [*self.medians_, *self.levels_]
        return dict(zip(inputs, plain_names(inputs), strict=True))


def plain_names(names: Sequence[Any]) -> list[str]:
    plain: dict[str, None] = {}
    for name in names:
        spelt = re.sub(r'[\s\[\]{}":,@=]+', "_", str(name)) or "_"
        while spelt in plain:
            spelt += "_"
        plain[spelt] = None
    return list(plain)


def _held(values: np.ndarray, present: np.ndarray, first: np.ndarray, default: float) -> np.ndarray:
    if present.all():
        return values
    last = np.maximum.accumulate(np.where(present, np.arange(len(values)), -1))
    return np.where(last >= first, values[last], default)
