"""Shifting the inputs that lead or trail the targets."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from sensaug.data.index import run_bounds

LONGEST_LAG = 64
NEAR = 2  # a window sees this far by itself
LEAST_MATCH = 0.3
LEAST_EVENTS = 8
MOST_ROWS = 50_000


class Align(TransformerMixin, BaseEstimator):
    """Finds channels whose jumps come a fixed number of steps after or before a target's, and shifts them into line.

    Fitted: `lags_`, the steps by which each such channel is late (positive) or early. Shifting a late channel looks
    ahead, which `backward_only` forbids. Channels in `skip` stay as they are. No shift leaves a run.

    >>> force = np.random.default_rng(0).normal(size=500)
    >>> Align().fit(pd.DataFrame({"force": np.roll(force, 9)}), 2 * force).lags_
    {'force': 9}
    """

    def __init__(self, skip: Sequence[str] = (), backward_only: bool = False) -> None:
        self.skip = skip
        self.backward_only = backward_only

    def fit(self, X: Any, y: Any) -> Self:
        table = pd.DataFrame(X).drop(columns=list(self.skip), errors="ignore")
        lags = np.arange(-LONGEST_LAG, LONGEST_LAG + 1)
        match, events = _matches(table, pd.DataFrame(y), lags)
        near = match[np.abs(lags) <= NEAR].max(axis=(0, 2))
        # One jump that happens to follow another matches perfectly, and proves nothing.
        match = np.where(events >= LEAST_EVENTS, match, 0).max(axis=2)
        best, peak = lags[match.argmax(axis=0)], match.max(axis=0)
        found: dict[Any, int] = {}
        for channel in np.argsort(-peak):
            if peak[channel] > max(LEAST_MATCH, 2 * near[channel]):
                # Channels from one logger share a lag, and the clearest of them tells it best.
                shared = [lag for lag in found.values() if abs(lag - best[channel]) <= 2 * NEAR]
                found[table.columns[channel]] = shared[0] if shared else int(best[channel])
        self.lags_ = {
            name: found[name] for name in table if name in found and (found[name] < 0 or not self.backward_only)
        }
        return self

    @property
    def reach(self) -> tuple[int, int]:
        """How many earlier and later steps a row needs."""
        return -min([0, *self.lags_.values()]), max([0, *self.lags_.values()])

    def transform(self, X: Any) -> pd.DataFrame:
        table = pd.DataFrame(X).copy(deep=False)
        rows, bounds = np.arange(len(table)), run_bounds(table)
        for name, lag in self.lags_.items():
            table[name] = table[name].to_numpy()[np.clip(rows + lag, *bounds)]
        return table


def _matches(table: pd.DataFrame, targets: pd.DataFrame, lags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Per lag, channel and target: the correlation of their jumps' sizes, and about how many jumps it rests on."""
    first, last = run_bounds(table)
    rows = np.sort(np.random.default_rng(0).permutation(len(table))[:MOST_ROWS])
    inputs, wanted = _jump_sizes(table, first), _jump_sizes(targets, first)[rows]
    first, last = first[rows], last[rows]
    match, events = np.zeros((2, len(lags), table.shape[1], targets.shape[1]))
    for place, lag in enumerate(lags):
        shifted = inputs.take(rows + lag, axis=0, mode="clip")
        shifted[(rows + lag < first) | (rows + lag > last)] = 0
        together, squares = shifted.T @ wanted, np.square(shifted).T @ np.square(wanted)
        match[place], events[place] = together / len(rows), together**2 / (squares + 1e-9)
    return match, events


def _jump_sizes(table: pd.DataFrame, first: np.ndarray) -> np.ndarray:
    """The standardised size of each step within a run, and 0 where there is none."""
    sizes = table.reset_index(drop=True).astype(np.float32).diff().abs()
    sizes.iloc[np.unique(first)] = np.nan
    # Capped at the tenth largest, so that a few glitches cannot drown the real jumps.
    cap = sizes.quantile(max(0.9, 1 - 10 / max(len(sizes), 1)))
    sizes = sizes.clip(upper=cap.fillna(0), axis=1)
    return np.ascontiguousarray(((sizes - sizes.mean()) / sizes.std()).fillna(0), dtype=np.float32)
