"""The training data as a table of features, with the folds on which every choice is made."""

import warnings
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline

from sensaug.data.groups import has_role, numbered
from sensaug.features.pieces import has_later_steps, in_pieces
from sensaug.messages import InputError
from sensaug.scoring.metrics import METRICS
from sensaug.selection.splits import Splitter

MOST_ROWS = 100_000
STRETCH_ROWS = 500


class Validation:
    """Fits `features` on the training rows `X` and `y`. It is never given test data.

    `table` holds the features and `y` their targets, which are empty on rows that serve only as history. A regression
    keeps random stretches with about 100,000 labelled rows at most. `cv` is any scikit-learn splitter, and gets the
    parts as its groups. Without one, rows that were set aside for validation are learnt from too.
    """

    def __init__(
        self, features: Any, X: pd.DataFrame, y: pd.DataFrame, cv: Any = None, metric: str = "mse", seed: int = 0
    ) -> None:
        self.cv, self.metric, self.seed = cv, METRICS[metric], seed
        features = features if isinstance(features, Pipeline) else make_pipeline(features)
        own = ~has_role(X, "validation") if cv is not None else np.ones(len(X), dtype=bool)
        self.features = clone(features).fit(*((X, y) if own.all() else (X[own], y[own])))
        # Leaving out normal rows would falsify a detector's chances and false alarms.
        rows = _some_stretches(y, seed) if self.metric.lower_is_better else np.arange(len(y))
        self.table = pd.concat(in_pieces(self.features, X, rows))
        self.y = y.mask(np.broadcast_to(~has_later_steps(self.features, X)[:, None], y.shape)).iloc[rows]
        self.table.attrs = self.y.attrs = {}  # names of files must not be part of a fit's key
        self.own_rows = np.flatnonzero(own[rows])

    @cached_property
    def folds(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each fold's positions to train on and to score."""
        labels, groups = self.y, None
        if not isinstance(self.cv, Splitter):
            groups = numbered(self.table, "part")
            labels = self.y if self.metric.lower_is_better else self.y.iloc[:, 0] == 1
        try:
            with warnings.catch_warnings(action="ignore"):  # that a splitter has no use for groups
                folds = [(np.sort(train), np.sort(held)) for train, held in self.cv.split(self.table, labels, groups)]
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"`cv` cannot split the training data: {error}") from None
        if not (folds := [fold for fold in folds if all(map(self._has_targets, fold))]):
            raise InputError("No validation fold has targets both to learn from and to score. Change `cv` or `folds`.")
        return folds

    @property
    def lags(self) -> dict[str, int]:
        """The steps by which each input that `Align` shifted was late."""
        return {name: lag for _, step in self.features.steps for name, lag in getattr(step, "lags_", {}).items()}

    def known(self, rows: np.ndarray) -> np.ndarray:
        return self.y.iloc[rows].notna().all(axis=1).to_numpy()

    def _has_targets(self, rows: np.ndarray) -> bool:
        targets = self.y.iloc[rows].dropna()
        return len(targets) > 0 if self.metric.lower_is_better else targets.iloc[:, 0].nunique() == 2


def _some_stretches(y: pd.DataFrame, seed: int) -> np.ndarray:
    stretch = np.arange(len(y)) // STRETCH_ROWS
    share = MOST_ROWS / max(1, y.notna().all(axis=1).sum())
    rng = np.random.default_rng(seed)
    kept = rng.random(stretch[-1] + 1) < share
    return np.flatnonzero(kept[stretch])
