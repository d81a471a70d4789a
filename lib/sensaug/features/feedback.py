"""The target's own past as an input."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from sensaug.data.index import run_bounds
from sensaug.messages import InputError


class Feedback(TransformerMixin, BaseEstimator):
    """Gives each row the value that `columns` had `delay` steps earlier, which is empty at the start of a run.

    A window that looks ahead takes its steps off the delay, so add them to it.

    >>> Feedback(["purity"], 2).transform(pd.DataFrame({"flow": [1, 2, 3], "purity": [7, 8, 9]})).to_dict("list")
    {'flow': [1, 2, 3], 'purity': [nan, nan, 7.0]}
    """

    def __init__(self, columns: Sequence[str] = (), delay: int = 1) -> None:
        self.columns = columns
        self.delay = delay

    @property
    def reach(self) -> tuple[int, int]:
        return self.delay, 0

    def fit(self, X: Any, y: Any = None) -> Self:
        self.n_features_in_ = np.shape(X)[1]
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        if self.delay < 1:
            raise InputError("`feedback` must be at least one step, or the model would be given its own target.")
        table = pd.DataFrame(X).copy(deep=False)
        known = np.arange(len(table)) - self.delay >= run_bounds(table)[0]
        for name in self.columns:
            table[name] = table[name].shift(self.delay).where(known)
        return table
