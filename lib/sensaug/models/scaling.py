"""Preparing rows for a learner: drawing some, and bringing them to a common scale."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin, TransformerMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from sensaug.features.names import channel_of, kind_of

MOST_ROWS = 60_000
SCALING_ROWS = 20_000
RARE = 0.002  # the share of rows at each end that may be glitches
CURVE_WIDTHS = (0.03, 0.3, 1.0)  # in standard deviations: from nearly a sign, as in dry friction, to a gentle bend


def some_rows(rows: int, most: int, seed: int | None = 0) -> np.ndarray | slice:
    """All rows, or `most` random ones in order. A fixed stride could fall in step with a machine's cycle."""
    return slice(None) if rows <= most else np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))


def batches(rows: int, size: int, steps: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Positions for each step of training, dealt out in shuffled passes."""
    waiting = np.empty(0, dtype=int)
    for _ in range(steps):
        while len(waiting) < size:
            waiting = np.append(waiting, rng.permutation(rows))
        batch, waiting = waiting[:size], waiting[size:]
        yield batch


def centre_and_scale(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation, which is 1 for a constant column."""
    scale = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0, dtype=float), 1.0)
    return np.asarray(values.mean(axis=0, dtype=float), dtype=np.float32), scale.astype(np.float32)


class RobustBasis(TransformerMixin, BaseEstimator):
    """Features on their channel's scale, which a glitch cannot flatten, and then curves of each current reading.

    A lag or mean becomes its departure from the current reading. Fitted, per output column: `channels_`, the number of
    its channel, and `slow_`, whether it is a long mean.
    """

    def __init__(self, departure_gain: float = 0.5) -> None:
        self.departure_gain = departure_gain

    def fit(self, X: Any, y: Any = None) -> Self:
        names = [str(name) for name in pd.DataFrame(X).columns]
        values = np.asarray(X, dtype=np.float32)[some_rows(len(X), SCALING_ROWS)]
        place = {name: at for at, name in enumerate(names)}
        own = [place.get(channel_of(name), at) for at, name in enumerate(names)]
        self.readings_, self.channel_of_ = np.unique(own, return_inverse=True)

        low, high = _usual_range(values[:, self.readings_])
        usual = values[:, self.readings_].clip(low, high)
        # Friction and backlash turn at zero, so a channel that reaches zero keeps it as its centre.
        centre = np.where((low <= 0.02 * (high - low)) & (high >= 0), 0, np.median(usual, axis=0))
        limits = [2 * low - high, 2 * high - low, centre, centre_and_scale(usual)[1]]
        self.low_, self.high_, self.centre_, self.scale_ = np.array(limits, dtype=np.float32)[:, self.channel_of_]

        expanded = self._expand(values)
        self.mean_, spread = centre_and_scale(expanded)
        # Small departures carry the dynamics, but at full size their noise would count as much as the reading.
        self.spread_ = np.maximum(spread, 0.3)
        self.spread_[: len(names)] = np.maximum(spread[: len(names)], 1e-3) ** self.departure_gain
        curves = np.arange(expanded.shape[1] - len(names))
        self.channels_ = np.append(self.channel_of_, curves % len(self.readings_))
        self.slow_ = np.append([kind_of(name).startswith("mean") for name in names], curves < 0)
        return self

    def transform(self, X: Any) -> np.ndarray:
        expanded = self._expand(np.asarray(X, dtype=np.float32))
        expanded -= self.mean_
        expanded /= self.spread_
        return expanded

    def _expand(self, values: np.ndarray) -> np.ndarray:
        scaled = (values.clip(self.low_, self.high_) - self.centre_) / self.scale_
        now = scaled[:, self.readings_]
        scaled -= now[:, self.channel_of_]
        scaled[:, self.readings_] = now
        return np.hstack([scaled, *(np.tanh(now / width) for width in CURVE_WIDTHS), np.abs(now)])


def _usual_range(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's extremes, leaving out values further from the bulk than the bulk is wide."""
    low, high = np.quantile(values, [RARE, 1 - RARE], axis=0)
    usual = (high == low) | ((values >= 2 * low - high) & (values <= 2 * high - low))
    return values.min(axis=0, where=usual, initial=np.inf), values.max(axis=0, where=usual, initial=-np.inf)


class OnBasis(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Base of the regressors that learn standardised targets from a `RobustBasis` of at most `MOST_ROWS` rows."""

    random_state: int | None

    def _learn(self, inputs: np.ndarray, targets: np.ndarray) -> None:
        raise NotImplementedError

    def _outputs(self, inputs: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        values, y = validate_data(self, X, y, dtype=np.float32, multi_output=True, y_numeric=True)
        rows = some_rows(len(y), MOST_ROWS, self.random_state)
        self.basis_ = RobustBasis().fit(X)
        self.target_centre_, self.target_scale_ = centre_and_scale(y)
        targets = ((y - self.target_centre_) / self.target_scale_).astype(np.float32).reshape(len(y), -1)
        self._learn(np.ascontiguousarray(self.basis_.transform(values[rows])), targets[rows])
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=np.float32, reset=False)
        pieces = [self._outputs(self.basis_.transform(values[rows])) for rows in gen_batches(len(values), 2048)]
        return (
            np.vstack(pieces, dtype=float).reshape(-1, *self.target_centre_.shape) * self.target_scale_
            + self.target_centre_
        )
