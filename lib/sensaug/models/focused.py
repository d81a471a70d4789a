"""Learning failures quickly from tables that are long or wide."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data
lazy import lightgbm

from sensaug.features.names import kind_of
from sensaug.models.trees import TreeClassifier

HARD_SHARE = 0.25
NORMAL_ROWS_PER_FAILURE_ROW = 3
COLUMNS_PER_TREE = 150


class WideTrees(TreeClassifier):
    """No tree sees more than 150 random columns, so a wide table costs little more than a narrow one."""

    def _grow(self, X: np.ndarray, targets: np.ndarray, weights: Any) -> list[str]:
        settings = self.settings or {}
        share = min(settings.get("feature_fraction", 1), COLUMNS_PER_TREE / X.shape[1])
        narrow = TreeClassifier(self.trees, settings | {"feature_fraction": share}, self.bins, self.random_state)
        return narrow._grow(X, targets, weights)


class Focused(ClassifierMixin, BaseEstimator):
    """`estimator` on every failure row and `rows` normal ones, and with `columns` on only that many columns.

    Most normal rows are plainly normal and teach nothing. A quarter of those kept are the ones that the cheap LightGBM
    model `scout` finds most like failures, and the rest are random. High chances thus stay true, and low ones come out
    too high. The columns are those that the scout gains most from. `readings_only` leaves out the features made from
    history, unless X has no others. Fitted: `estimator_`, and the positions of its `columns_`.
    """

    def __init__(
        self,
        estimator: Any,
        scout: Any,
        rows: int = 4000,
        columns: int | None = None,
        readings_only: bool = False,
        random_state: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.scout = scout
        self.rows = rows
        self.columns = columns
        self.readings_only = readings_only
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float32)
        self.classes_ = np.array([0, 1])
        self.columns_ = np.arange(X.shape[1])
        bare = [not kind_of(name) for name in getattr(self, "feature_names_in_", ())]
        if self.readings_only and any(bare):
            X, self.columns_ = X[:, bare], self.columns_[bare]
        rows = self._rows(X, y)
        weights = None
        if sample_weight is not None:
            # Leaving out normal rows has already done that much of a failure's weighting.
            kept, weights = (y[rows] == 0).sum() / max((y == 0).sum(), 1), np.asarray(sample_weight, dtype=float)[rows]
            weights = np.where(y[rows] == 1, np.maximum(weights * kept, np.minimum(weights, 1)), weights)
        X, y = X[rows], y[rows]
        if self.columns and self.columns < X.shape[1]:
            best = np.argsort(-_gains(self._seeded(self.scout).fit(X, y)), kind="stable")[: self.columns]
            X, self.columns_ = X[:, best], self.columns_[best]
        self.estimator_ = self._seeded(self.estimator).fit(X, y, sample_weight=weights)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float32, reset=False)
        return self.estimator_.predict_proba(X[:, self.columns_] if self.columns or self.readings_only else X)

    def predict(self, X: Any) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)

    def _rows(self, X: np.ndarray, y: np.ndarray) -> np.ndarray | slice:
        failed, normal = (
            np.flatnonzero(y),
            np.random.default_rng(self.random_state or 0).permutation(np.flatnonzero(y == 0)),
        )
        wanted = max(self.rows, NORMAL_ROWS_PER_FAILURE_ROW * len(failed))
        if len(normal) <= wanted:
            return slice(None)
        first = np.sort(np.append(failed, normal[:wanted]))
        chance = self._seeded(self.scout).fit(X[first], y[first]).predict_proba(X)[normal, 1]
        hard = np.zeros(len(normal), dtype=bool)
        hard[np.argsort(-chance, kind="stable")[: int(HARD_SHARE * wanted)]] = True
        return np.sort(np.concatenate([failed, normal[hard], normal[~hard][: wanted - hard.sum()]]))

    def _seeded(self, estimator: Any) -> Any:
        return clone(estimator).set_params(random_state=self.random_state)


def _gains(trees: TreeClassifier) -> np.ndarray:
    return lightgbm.Booster(model_str=trees.texts_[0]).feature_importance("gain")
