"""Fast forests and gradient boosting, on LightGBM."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from sensaug.messages import InputError
from sensaug.models.scaling import some_rows

# 0.632 is the share of distinct rows in a bootstrap sample, which LightGBM can only imitate without replacement.
FOREST = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.632, "min_data_in_leaf": 1}
BINNING_ROWS = 50_000
COMMON = {
    "verbose": -1,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "min_data_in_bin": 1,
    "feature_pre_filter": False,
    "enable_bundle": False,
    "use_missing": False,
}


class Trees(BaseEstimator):
    """`trees` trees with LightGBM's `settings`, on inputs cut into at most `bins` bins that all targets share."""

    def __init__(
        self, trees: int = 100, settings: dict[str, Any] | None = None, bins: int = 254, random_state: int | None = None
    ) -> None:
        self.trees = trees
        self.settings = settings
        self.bins = bins
        self.random_state = random_state

    def _grow(self, X: np.ndarray, targets: np.ndarray, weights: Any) -> list[str]:
        lightgbm = _lightgbm()
        settings = {**COMMON, **(self.settings or {}), "seed": self.random_state or 0}
        if len(X) < 10:
            settings["bagging_fraction"] = 0.99
        edges = lightgbm.Dataset(bin_centres(X, self.bins), params=settings)
        binned = lightgbm.Dataset(X, np.zeros(len(X)), weight=weights, reference=edges, params=settings).construct()
        return [
            lightgbm.train(settings, binned.set_label(target), self.trees, keep_training_booster=True).model_to_string()
            for target in np.ascontiguousarray(targets.T, dtype=np.float32)
        ]

    def _outputs(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float32, reset=False)
        return np.column_stack([_lightgbm().Booster(model_str=text).predict(X, num_threads=1) for text in self.texts_])


class TreeRegressor(MultiOutputMixin, RegressorMixin, Trees):
    """Fitted: `texts_`, a LightGBM model per target of its departure from `centres_`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float32, multi_output=True, y_numeric=True)
        # A LightGBM forest that finds nothing to split on predicts 0, not the mean.
        self.centres_ = np.asarray(np.average(y.astype(float), axis=0, weights=sample_weight))
        self.texts_ = self._grow(X, (y - self.centres_).reshape(len(y), -1), sample_weight)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._outputs(X).reshape(-1, *self.centres_.shape) + self.centres_


class TreeClassifier(ClassifierMixin, Trees):
    """For labels 0 and 1. Without the objective `binary` in `settings`, a leaf holds its share of ones."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float32)
        self.classes_ = np.array([0, 1])
        self.texts_ = self._grow(X, y[:, None], sample_weight)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        chance = self._outputs(X).clip(0, 1)
        return np.hstack([1 - chance, chance])

    def predict(self, X: Any) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)


def bin_centres(X: np.ndarray, bins: int) -> np.ndarray:
    """Values per column for LightGBM to make one bin each of.

    Its own equal-count bins lump a signal's rare spikes together. Equal steps in the cube root of the gaps between
    sorted values lie between equal counts and equal widths, and keep the spikes apart.
    """
    # With the extremes, even an input that is on in a single row gets a bin for it.
    ordered = np.sort(np.vstack([X[some_rows(len(X), BINNING_ROWS)], X.min(axis=0), X.max(axis=0)]).T, axis=1)
    travelled = np.cumsum(np.cbrt(np.diff(ordered, axis=1, prepend=ordered[:, :1])), axis=1, dtype=float)
    marks = np.linspace(0, 1, bins)
    return np.column_stack(
        [column[np.searchsorted(way, marks * way[-1])] for column, way in zip(ordered, travelled, strict=True)]
    )


def _lightgbm() -> Any:
    try:
        import lightgbm
    except OSError as error:
        raise InputError(
            f"LightGBM needs the system's OpenMP library, and could not load: {error}. Install it with "
            "`brew install libomp` on macOS, or `apt-get install libgomp1` on Debian and Ubuntu."
        ) from None
    return lightgbm
