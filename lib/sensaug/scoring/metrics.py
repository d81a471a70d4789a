"""How good predictions are. Each metric takes the measured and the predicted values of one target."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    lower_is_better: bool
    function: Callable[[np.ndarray, np.ndarray], float]

    def __call__(self, measured: Any, predicted: Any) -> float:
        return self.function(np.ravel(measured).astype(float), np.ravel(predicted).astype(float))

    def advantage(self, new: Any, old: Any) -> Any:
        """The logarithm of how many times better the scores `new` are than `old`."""
        return log_ratio(old, new) if self.lower_is_better else log_ratio(new, old)

    def as_gain(self, advantage: Any) -> Any:
        """An advantage as the share of the error that is removed, or as the relative rise of the score."""
        return -np.expm1(-advantage) if self.lower_is_better else np.expm1(advantage)


def mse(measured: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.square(predicted - measured).mean())


def dev(measured: np.ndarray, predicted: np.ndarray) -> float:
    """By how many percent the integral of the absolute prediction misses that of the measurement."""
    total = np.abs(measured).sum()
    return float(100 * abs(np.abs(predicted).sum() - total) / (total or 1))


def average_precision(measured: np.ndarray, predicted: np.ndarray) -> float:
    """As scikit-learn's, and 0 without failures."""
    failed = np.asarray(measured) > 0
    sums = precision_sums(failed, np.asarray(predicted), np.zeros(len(failed), dtype=int), np.ones((1, 1)))
    return float(sums[0] / max(failed.sum(), 1))


def precision_sums(failed: np.ndarray, scores: np.ndarray, block: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The precision at each failure row's score, summed, for each row of `kept`: a 0 or 1 per block.

    Only the failures' scores are sorted, and only once for all choices of blocks.
    """
    levels = np.unique(-scores[failed])
    shape = kept.shape[1], len(levels) + 1
    cell = block * shape[1] + np.searchsorted(levels, -scores)
    rows, hits = (kept @ np.bincount(at, minlength=shape[0] * shape[1]).reshape(shape) for at in (cell, cell[failed]))
    return (hits * hits.cumsum(axis=1) / np.maximum(rows.cumsum(axis=1), 1)).sum(axis=1)


METRICS = {
    "mse": Metric("mse", "MSE", True, mse),
    "dev": Metric("dev", "deviation in %", True, dev),
    "average_precision": Metric("average_precision", "average precision", False, average_precision),
}


def log_ratio(first: np.ndarray | float, second: np.ndarray | float) -> np.ndarray:
    """log(first / second), which is 0 for two perfect scores and finite for one."""
    floor = 1e-12 * np.maximum(first, second) + 1e-300
    return np.log(first + floor) - np.log(second + floor)
