"""Paired intervals, by leaving out one long block, part, asset or group of failures at a time (the jackknife)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from sensaug.data.groups import failure_numbers, recording_numbers
from sensaug.messages import counted
from sensaug.scoring.blocks import FEWEST_BLOCKS, failure_blockings, regression_blockings
from sensaug.scoring.metrics import Metric, precision_sums

LEVEL = 0.95
FEWEST_FAILURES = 10
SETTLING_CHANCE = 0.8
DATA_FACTORS = (2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100)


@dataclass(frozen=True)
class Gain:
    """A relative improvement (0.1 is 10% better) with its 95% interval and two-sided p-value."""

    estimate: float
    low: float
    high: float
    p_value: float
    blocks: int
    too_little: str = ""  # why the test data cannot settle anything, if so
    lower_is_better: bool = True


def paired_gain(
    measured: pd.DataFrame,
    new: np.ndarray,
    old: np.ndarray,
    metric: Metric,
    *,
    width: int = 1,
    failure: Any = None,
    rounds: Any = None,
) -> Gain:
    """The gain of the mean of the `new` predictions over that of the `old`, both by repeat, row and target.

    `width` is the window's, `failure` numbers the rows of each failure, and `rounds` says which separately
    calibrated model scored each row. Of the ways to cut the rows into blocks, the widest interval counts.
    Scatter between repeats widens it, but repeats never count as more data.
    """
    truth = np.asarray(measured, dtype=float).reshape(len(measured), -1)
    arms = [np.asarray(arm, dtype=float).reshape(-1, *truth.shape) for arm in (new, old)]
    means = [arm.mean(axis=0) for arm in arms]
    if metric.name == "average_precision":
        failure = failure_numbers(truth[:, 0], recording_numbers(measured)) if failure is None else np.asarray(failure)
        blockings, count = failure_blockings(measured, failure), len(np.unique(failure[failure >= 0]))
        enough = count >= FEWEST_FAILURES
        lack = f"the test data holds only {counted(count, 'failure')}, and a verdict needs {FEWEST_FAILURES}"
    else:
        differences = _misses(metric, truth, means[0]) - _misses(metric, truth, means[1])
        blockings = regression_blockings(measured, differences, width)
        enough, lack = bool(blockings), f"the test data is too short to cut into {FEWEST_BLOCKS} independent blocks"

    def advantage(pair: list[np.ndarray], block: np.ndarray, kept: np.ndarray) -> np.ndarray:
        """The logarithm of how many times better the new arm is, averaged over targets, per row of `kept`."""
        return metric.advantage(*(_totals(metric, truth, one, block, kept, rounds) for one in pair)).mean(axis=1)

    options, repeats = [], max(map(len, arms))
    for block in blockings or [np.zeros(len(truth), dtype=int)]:
        count = int(block.max()) + 1
        every = np.ones((1, count))
        estimate, *without_block = advantage(means, block, np.vstack([every, 1 - np.eye(count)]))
        without_repeat = [
            advantage([_mean_without(*one, repeat) for one in zip(arms, means, strict=True)], block, every)[0]
            for repeat in range(repeats if repeats > 1 else 0)
        ]
        error = np.sqrt(_variance(without_block) + _variance(without_repeat))
        margin = error * stdtrit(count - 1, (1 + LEVEL) / 2) if count > 1 else np.inf
        p_value = 2 * stdtr(count - 1, -abs(estimate) / max(error, 1e-12)) if count > 1 else 1.0
        options.append((margin, float(p_value), count, estimate))
    margin, p_value, count, estimate = max(options)
    logs = np.clip([estimate, estimate - margin, estimate + margin], -50, 50)
    middle, low, high = (metric.as_gain(logs) + 0.0).tolist()
    return Gain(middle, low, high, p_value, count, "" if enough else lack, metric.lower_is_better)


def pooled_score(metric: Metric, measured: Any, predicted: Any, rounds: Any = None) -> float:
    """One target's score over several rounds.

    Each round's model has its own calibration, so rows are ranked only within a round. The rounds' average
    precisions are weighted by their failure rows.
    """
    if rounds is None or metric.name != "average_precision":
        return metric(measured, predicted)
    truth, scores = (np.asarray(values, dtype=float).reshape(-1, 1) for values in (measured, predicted))
    total = _totals(metric, truth, scores, np.zeros(len(truth), dtype=int), np.ones((1, 1)), rounds)
    return total.item() / max(int((truth > 0).sum()), 1)


def more_data_needed(gain: Gain, min_gain: float) -> int | None:
    """How many times the test data would settle an `unclear` four times in five.

    None if the interval is not what leaves it open, if there is too little data to tell, or beyond 100 times.
    """
    sign = -1 if gain.lower_is_better else 1
    with np.errstate(divide="ignore", invalid="ignore"):
        estimate, low, least = sign * np.log1p(sign * np.array([gain.estimate, gain.low, min_gain]))
    if gain.too_little or gain.high < min_gain or (gain.low > 0 and gain.estimate >= min_gain):
        return None
    for factor in DATA_FACTORS:
        margin = (estimate - low) / np.sqrt(factor)
        # The next estimate scatters around a true gain that is itself known only as well as this interval says.
        scatter = (estimate - low) / stdtrit(gain.blocks - 1, (1 + LEVEL) / 2) * np.sqrt(1 + 1 / factor)
        open_between = np.array([least - margin, max(least, margin)])
        if np.diff(stdtr(gain.blocks - 1, (open_between - estimate) / max(scatter, 1e-12)))[0] <= 1 - SETTLING_CHANCE:
            return factor
    return None


def _misses(metric: Metric, truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return np.abs(predicted) - np.abs(truth) if metric.name == "dev" else np.square(predicted - truth)


def _totals(
    metric: Metric, truth: np.ndarray, predicted: np.ndarray, block: np.ndarray, kept: np.ndarray, rounds: Any
) -> np.ndarray:
    """The score by row of `kept` (a 0 or 1 per block) and target, up to a factor that is the same for every arm."""
    if metric.name == "average_precision":
        each = [slice(None)] if rounds is None else [np.asarray(rounds) == one for one in pd.Series(rounds).unique()]
        sums = [precision_sums(truth[rows, 0] > 0, predicted[rows, 0], block[rows], kept) for rows in each]
        return np.sum(sums, axis=0)[:, None]
    # `dev` is taken block by block. Over all rows its misses cancel to near zero, where a jackknife fails.
    return kept @ np.abs([np.bincount(block, misses) for misses in _misses(metric, truth, predicted).T]).T


def _mean_without(arm: np.ndarray, mean: np.ndarray, repeat: int) -> np.ndarray:
    return mean + (mean - arm[repeat]) / (len(arm) - 1) if repeat < len(arm) > 1 else mean


def _variance(left_out: list[float]) -> float:
    return float((len(left_out) - 1) * np.var(left_out)) if left_out else 0.0
