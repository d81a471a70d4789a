"""Paired intervals, by leaving out one long block, recording or group of failures at a time (the jackknife)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

LEVEL = 0.95

# The logarithm of how many times better one arm is than another, from a mask of rows and a mask of repeats.
Advantage = Callable[[np.ndarray, np.ndarray], float]


@dataclass(frozen=True)
class Gain:
    """A relative improvement (0.1 is 10% better) with its 95% interval and two-sided p-value."""

    estimate: float
    low: float
    high: float
    p_value: float
    blocks: int


def paired_gain(advantage: Advantage, blockings: Sequence[np.ndarray], repeats: int, *, lower_is_better: bool) -> Gain:
    """The gain of one arm over another, with the widest interval that any of the `blockings` gives.

    A blocking numbers each row's block. Student's t allows for there being few blocks. Scatter between repeats
    widens the interval, but repeats never count as more data.
    """
    all_rows, all_repeats = np.ones(len(blockings[0]), dtype=bool), np.ones(repeats, dtype=bool)
    estimate = advantage(all_rows, all_repeats)
    seed_variance = _variance([advantage(all_rows, kept) for kept in ~np.eye(repeats, dtype=bool) if repeats > 1])
    options = []
    for blocking in blockings:
        blocks = np.unique(blocking)
        if len(blocks) < 2:
            options.append((np.inf, 1.0, len(blocks)))
            continue
        error = np.sqrt(seed_variance + _variance([advantage(blocking != block, all_repeats) for block in blocks]))
        p_value = 2 * stdtr(len(blocks) - 1, -abs(estimate) / max(error, 1e-12))
        options.append((error * stdtrit(len(blocks) - 1, (1 + LEVEL) / 2), p_value, len(blocks)))
    margin, p_value, count = max(options)
    logs = np.clip([estimate, estimate - margin, estimate + margin], -50, 50)
    middle, low, high = (-np.expm1(-logs) if lower_is_better else np.expm1(logs)).tolist()
    return Gain(middle + 0.0, low + 0.0, high + 0.0, float(p_value), count)


def memory_steps(series: np.ndarray) -> int:
    """After how many steps a series (rows by columns) has mostly forgotten its past: the worst column's figure."""
    every = -(-len(series) // 100_000)
    centred = series[::every] - series[::every].mean(axis=0)
    power = np.abs(np.fft.rfft(centred, 2 * len(centred), axis=0)) ** 2
    covariance = np.fft.irfft(power, axis=0)[: len(centred)]
    return every * int(np.argmax(covariance <= covariance[0] / np.e, axis=0).max())


def _variance(left_out: Sequence[float]) -> float:
    return float((len(left_out) - 1) * np.var(left_out)) if left_out else 0.0
