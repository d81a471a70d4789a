"""A smooth model with trees on top."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin, clone

from sensaug.features.names import channel_of, kind_of
from sensaug.models.scaling import MOST_ROWS, some_rows


class Corrected(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """`smooth` learns the targets, and `trees` learn what it leaves.

    Trees alone cannot leave the range that they have seen, and a smooth model alone misses sharp events. The trees get
    the window and its departures from the current reading, which they could not form themselves. They get no long
    means, by which they would tell the time in a recording and learn it by heart.
    """

    def __init__(self, smooth: Any, trees: Any, random_state: int | None = None) -> None:
        self.smooth = smooth
        self.trees = trees
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        rows = some_rows(len(X), MOST_ROWS, self.random_state)
        table, y = pd.DataFrame(X).iloc[rows], np.asarray(y)[rows]
        smooth, trees = (clone(model).set_params(random_state=self.random_state) for model in (self.smooth, self.trees))
        self.smooth_ = smooth.fit(table, y)
        self.trees_ = trees.fit(_with_departures(table), y - smooth.predict(table))
        return self

    def predict(self, X: Any) -> np.ndarray:
        table = pd.DataFrame(X)
        return self.smooth_.predict(table) + self.trees_.predict(_with_departures(table))


def _with_departures(table: pd.DataFrame) -> np.ndarray:
    window = [name for name in table if not kind_of(name).startswith("mean")]
    lags = [name for name in window if kind_of(name) and channel_of(name) in table]
    departures = table[lags].to_numpy(np.float32) - table[[channel_of(name) for name in lags]].to_numpy(np.float32)
    return np.hstack([table[window].to_numpy(np.float32), departures])
