"""Regression errors. Rows run along the second-to-last axis and targets along the last."""

from collections.abc import Callable

import numpy as np


def mse(measured: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return np.square(predicted - measured, dtype=float).mean(axis=-2)


def dev(measured: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """By how many percent the integral of the absolute prediction misses that of the measurement."""
    total = np.abs(measured).sum(axis=-2, dtype=float)
    return 100 * np.abs(np.abs(predicted).sum(axis=-2, dtype=float) - total) / np.where(total > 0, total, 1)


METRICS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {"mse": mse, "dev": dev}


def log_ratio(first: np.ndarray | float, second: np.ndarray | float) -> np.ndarray:
    """log(first / second), which is 0 for two perfect scores and finite for one."""
    floor = 1e-12 * np.maximum(first, second) + 1e-300
    return np.log(first + floor) - np.log(second + floor)
