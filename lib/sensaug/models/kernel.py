"""A detector with smooth boundaries that run at any angle, which trees can only approach in steps."""

from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

# As a share of the mean variance. Directions with less than this are mostly noise, and are not blown up.
NOISE_FLOOR = 0.1


class KernelClassifier(ClassifierMixin, BaseEstimator):
    """Logistic regression on a row's likeness to `landmarks` training rows, up to half of them failures.

    Inputs are first tamed in their tails and decorrelated, so that two sensors which part ways count as unlike.
    It suits a few dozen columns at most.
    """

    def __init__(
        self, landmarks: int = 300, gamma: float = 0.3, C: float = 30, random_state: int | None = None
    ) -> None:
        self.landmarks = landmarks
        self.gamma = gamma
        self.C = C
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        self.classes_ = np.array([0, 1])
        self.centre_ = np.median(X, axis=0)
        spread = np.abs(X - self.centre_).mean(axis=0)
        self.factor_ = np.divide(0.5, spread, out=np.zeros_like(spread), where=spread > 0)
        variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(self._tamed(X).T)))
        padded = variances + NOISE_FLOOR * (variances.mean() or 1)
        self.rotation_ = directions / np.sqrt(padded * ((variances / padded).sum() or 1))
        inputs, rng = self._tamed(X) @ self.rotation_, np.random.default_rng(self.random_state or 0)
        chosen = [rng.permutation(np.flatnonzero(y == label))[: self.landmarks // 2] for label in (1, 0)]
        landmarks = inputs[np.concatenate(chosen)]
        basis = Nystroem(gamma=self.gamma, n_components=len(landmarks), random_state=0).fit(landmarks)
        model = LogisticRegression(C=self.C, max_iter=500).fit(basis.transform(inputs), y, sample_weight)
        self.landmarks_, self.intercept_ = basis.components_, float(model.intercept_[0])
        self.coef_ = basis.normalization_.T @ model.coef_[0]
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        inputs = self._tamed(validate_data(self, X, dtype=np.float64, reset=False)) @ self.rotation_
        likeness = (rbf_kernel(inputs[rows], self.landmarks_, self.gamma) for rows in gen_batches(len(inputs), 2048))
        chance = expit(np.concatenate([piece @ self.coef_ for piece in likeness]) + self.intercept_)
        return np.column_stack([1 - chance, chance])

    def predict(self, X: Any) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)

    def _tamed(self, X: np.ndarray) -> np.ndarray:
        return np.arcsinh((X - self.centre_) * self.factor_)
