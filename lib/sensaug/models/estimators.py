"""Any scikit-learn estimator as a model."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sensaug.models.base import Predictor, TrainingSet


@dataclass(frozen=True)
class EstimatorPredictor:
    estimator: Any

    def predict(self, rows: np.ndarray) -> np.ndarray:
        from sklearn.base import is_classifier

        if not is_classifier(self.estimator):
            return np.ravel(self.estimator.predict(rows))
        if hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(rows)[:, 1]
        return 0.5 + 0.5 * np.tanh(self.estimator.decision_function(rows) / 2)

    def save(self, stem: Path) -> Path:
        import skops.io

        path = stem.with_suffix(".skops")
        skops.io.dump(self.estimator, path)
        return path


@dataclass(frozen=True)
class Estimator:
    description: str
    estimator: Any

    def fit(self, repeats: Iterable[TrainingSet]) -> list[list[Predictor]]:
        return [[self._fit_target(data, target) for target in data.targets.T] for data in repeats]

    @property
    def weight_argument(self) -> str | None:
        """The name under which `fit` takes row weights, if it does."""
        from sklearn.utils.validation import has_fit_parameter

        name, last = getattr(self.estimator, "steps", [("", self.estimator)])[-1]
        return f"{name}__sample_weight".lstrip("_") if has_fit_parameter(last, "sample_weight") else None

    def _fit_target(self, data: TrainingSet, target: np.ndarray) -> Predictor:
        from sklearn.base import clone

        estimator = clone(self.estimator)
        settings = estimator.get_params()
        estimator.set_params(**{name: data.seed for name in settings if name.split("__")[-1] == "random_state"})
        weights = {} if data.weights is None else {str(self.weight_argument): data.weights}
        return EstimatorPredictor(estimator.fit(data.inputs[:], target, **weights))
