"""Several models as one."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils import get_tags

SMALLEST_CHANCE = 1e-4


class Blend(BaseEstimator):
    """The weighted mean of the members' predictions, or for classifiers of their log-odds.

    `weights` gives each member a weight per target. By default all count alike.

    >>> from sklearn.dummy import DummyRegressor
    >>> members = {name: DummyRegressor(strategy="constant", constant=at) for name, at in [("low", 0), ("high", 8)]}
    >>> Blend(members, {"low": [0.75], "high": [0.25]}).fit([[0]], [0]).predict([[0]]).tolist()
    [2.0]
    """

    def __init__(self, members: Mapping[str, Any], weights: Mapping[str, Sequence[float]] | None = None) -> None:
        self.members = members
        self.weights = weights

    def fit(self, X: Any, y: Any) -> Self:
        fitted = {name: clone(member).fit(X, y) for name, member in self.members.items()}
        return self.of_fitted(fitted, np.shape(y)[1:])

    def of_fitted(self, fitted: Mapping[str, Any], target_shape: Sequence[int]) -> Self:
        """Take members that were fitted elsewhere, as in parallel."""
        self.fitted_ = {name: fitted[name] for name in self.members}
        self.target_shape_ = list(target_shape)
        if is_classifier(self):
            self.classes_ = np.array([0, 1])
        return self

    def predict(self, X: Any) -> np.ndarray:
        if is_classifier(self):
            return self.predict_proba(X).argmax(axis=1)
        return self._combined(X).reshape(len(X), *self.target_shape_)

    def predict_proba(self, X: Any) -> np.ndarray:
        chance = self._combined(X)
        return np.hstack([1 - chance, chance])

    def combine(self, predicted: Mapping[str, np.ndarray]) -> np.ndarray:
        """The blend's prediction from those of its members, each by row and target."""
        weights = self.weights or {name: [1 / len(self.members)] for name in self.members}
        if not is_classifier(self):
            return np.sum([predicted[name] * np.asarray(weights[name]) for name in self.members], axis=0)
        if len(self.members) == 1:
            return predicted[next(iter(self.members))]
        return expit(np.sum([log_odds(predicted[name]) * np.asarray(weights[name]) for name in self.members], axis=0))

    def _combined(self, X: Any) -> np.ndarray:
        return self.combine({name: predictions(member, X) for name, member in self.fitted_.items()})

    def __sklearn_tags__(self) -> Any:
        return get_tags(next(iter(self.members.values())))


def predictions(model: Any, X: Any) -> np.ndarray:
    """By row and target. A classifier predicts the chance of a failure."""
    predicted = model.predict_proba(X)[:, 1] if is_classifier(model) else model.predict(X)
    return np.reshape(predicted, (len(X), -1)).astype(float)


def log_odds(chances: Any) -> np.ndarray:
    """Finite even for 0 and 1."""
    return logit(SMALLEST_CHANCE + (1 - 2 * SMALLEST_CHANCE) * np.clip(np.asarray(chances, dtype=float), 0, 1))
