"""An estimator on some of the features."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from sensaug.features.encode import plain_names
from sensaug.features.names import kind_of, sensor_of


class OnFeatures(BaseEstimator):
    """`estimator` on the columns whose kind fits a pattern in `kinds`, such as "" for readings or "mean*".

    `axes` maps each axis to the names of its sensors and targets. A target then sees its own axis only, or every sensor
    if it is on none. Fitted: `parts_`, a list of (columns, positions of targets, fitted estimator).
    """

    def __init__(
        self, estimator: Any, kinds: Sequence[str] = ("*",), axes: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        self.estimator = estimator
        self.kinds = kinds
        self.axes = axes

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table, targets = pd.DataFrame(X), pd.DataFrame(y)
        self.target_shape_ = list(np.shape(y)[1:])
        # Others that take several targets, such as scikit-learn's forest, would let one target shape another's model.
        together = self._is_ours and get_tags(self.estimator).target_tags.multi_output
        shared: dict[Any, list[int]] = {}
        for position, target in enumerate(targets):
            shared.setdefault((tuple(self._columns(table, target)), together or -position - 1), []).append(position)
        last_step = f"{self.estimator.steps[-1][0]}__" if isinstance(self.estimator, Pipeline) else ""
        weights = {} if sample_weight is None else {f"{last_step}sample_weight": sample_weight}
        self.parts_ = []
        for (columns, _), positions in shared.items():
            wanted = targets.to_numpy()[:, positions if len(positions) > 1 else positions[0]]
            fitted = clone(self.estimator).fit(self._inputs(table, columns), wanted, **weights)
            self.parts_.append((list(columns), positions, fitted))
        if is_classifier(self.estimator):
            self.classes_ = fitted.classes_
        return self

    def predict(self, X: Any) -> np.ndarray:
        table = pd.DataFrame(X)
        predicted = np.empty((len(table), sum(len(positions) for _, positions, _ in self.parts_)))
        for columns, positions, fitted in self.parts_:
            predicted[:, positions] = np.reshape(fitted.predict(self._inputs(table, columns)), (len(table), -1))
        return predicted.reshape(len(table), *self.target_shape_)

    def predict_proba(self, X: Any) -> np.ndarray:
        """A classifier's chances. One that gives only a decision function has it read as log-odds."""
        [(columns, _, fitted)] = self.parts_
        inputs = self._inputs(pd.DataFrame(X), columns)
        if hasattr(fitted, "predict_proba"):
            return fitted.predict_proba(inputs)
        return 0.5 + np.outer(np.tanh(fitted.decision_function(inputs) / 2), [-0.5, 0.5])

    @property
    def _is_ours(self) -> bool:
        return type(self.estimator).__module__.startswith("sensaug.")

    def _columns(self, table: pd.DataFrame, target: Any) -> list[Any]:
        columns = [name for name in table if any(fnmatchcase(kind_of(name), kind) for kind in self.kinds)]
        axes = [names for names in (self.axes or {}).values() if target in names]
        own = {sensor for names in axes for sensor in plain_names(names)}
        return [name for name in columns if sensor_of(name) in own] or columns

    def _inputs(self, table: pd.DataFrame, columns: Sequence[Any]) -> Any:
        chosen = table[list(columns)]
        # Ours read the names. Some others refuse names with signs such as < in them.
        return chosen if self._is_ours else chosen.to_numpy()

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.estimator_type = inner.estimator_type
        tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
        tags.target_tags.required = True
        tags.target_tags.multi_output = not is_classifier(self.estimator)
        return tags
