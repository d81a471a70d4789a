"""How each reading departs from those before it: the features that failures show in."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from sensaug.data.index import run_bounds
from sensaug.features.memory import long_mean
from sensaug.features.names import sensor_of
from sensaug.features.window import Features

LOOKBACK = 8
ACTIVITY_STEPS = 2.5
ORDER_PAIRS = 5_000
# In standard errors. Unrelated rows pass it in about one of 150,000 columns.
ORDER_EVIDENCE = 4.5


class Changes(Features):
    """The readings and their recent history. No feature looks forward, or back beyond the start of its run.

    Per channel: `change_1` and `change_2` over as many steps; the `departure` from the mean of the 8 readings before,
    and their `scatter`; `activity`, the mean size of the last few steps; and `drift16` and `drift64`, the departure
    from a backward mean at each of `scales`. Over all channels: `surprise_mean`, `_85`, `_95` and `_100`, the mean and
    quantiles of how unusual the departures are.

    Levels of a category, and the columns named in `without_history`, keep only their reading. So do all columns if
    `history` is False. If it is None, `fit` decides by whether consecutive rows are related, and sets `history_`.

    >>> Changes(history=True).transform(pd.DataFrame({"load": [1, 1, 5]}))["load@change_1"].tolist()
    [0.0, 0.0, 4.0]
    """

    def __init__(
        self, history: bool | None = None, without_history: Sequence[str] = (), scales: Sequence[int] = (16, 64)
    ) -> None:
        self.history = history
        self.without_history = without_history
        self.scales = scales

    def fit(self, X: Any, y: Any = None) -> Self:
        self.history_ = follow_each_other(pd.DataFrame(X)) if self.history is None else self.history
        return super().fit(X)

    @property
    def reach(self) -> tuple[int, int]:
        """How many earlier and later steps a row needs, not counting the long means."""
        return LOOKBACK if getattr(self, "history_", self.history) is not False else 0, 0

    def blocks(self, values: np.ndarray, table: pd.DataFrame) -> Iterator[tuple[list[str], np.ndarray]]:
        names = [str(name) for name in table.columns]
        yield names, values
        moving = [sensor_of(name) == name and name not in self.without_history for name in names]
        if not any(self.reach) or not any(moving):
            return
        kinds = _recent(values[moving], table) | _drifts(values[moving], table, self.scales)
        for kind, block in kinds.items():
            yield [f"{channel}@{kind}" for channel in np.array(names)[moving]], block
        yield _surprise(kinds["departure"], kinds["scatter"])


def follow_each_other(table: pd.DataFrame) -> bool:
    """Whether any column's ranks clearly correlate with those one or two rows earlier in the same run."""
    place = np.arange(len(table)) - run_bounds(table)[0]
    for back in (1, 2):
        later = np.random.default_rng(0).permutation(np.flatnonzero(place >= back))[:ORDER_PAIRS]
        now, before = (table.iloc[rows].rank().to_numpy() - (len(later) + 1) / 2 for rows in (later, later - back))
        spread = np.sqrt((now**2).sum(axis=0) * (before**2).sum(axis=0))
        if (np.abs((now * before).sum(axis=0)) * len(later) ** 0.5 > ORDER_EVIDENCE * spread).any():
            return True
    return False


def _recent(values: np.ndarray, table: pd.DataFrame) -> dict[str, np.ndarray]:
    rows, (first, _) = np.arange(len(table)), run_bounds(table)
    # Oldest first: in another order the sums would round otherwise, and saved trees split on these values.
    changes = np.array([values - values.take(np.maximum(rows - back, first), 1) for back in range(LOOKBACK, 0, -1)])
    return {
        "change_1": changes[-1],
        "change_2": changes[-2],
        "departure": changes.mean(axis=0),
        "scatter": changes.std(axis=0),
        "activity": long_mean(np.abs(changes[-1]), table, ACTIVITY_STEPS),
    }


def _drifts(values: np.ndarray, table: pd.DataFrame, scales: Sequence[int]) -> dict[str, np.ndarray]:
    # Without its offset, a large reading keeps its small changes in float32.
    moved = values - values.take(run_bounds(table)[0], axis=1)
    return {f"drift{steps}": moved - long_mean(moved, table, steps) for steps in scales}


def _surprise(departure: np.ndarray, scatter: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The mean and three high quantiles, over the channels, of a unit-free score from 0 (as usual) to 1."""
    size = np.abs(departure)
    score = np.ascontiguousarray((size / np.maximum(size + 3 * scatter, 1e-30)).T)
    score.sort(axis=1)
    quantiles = {f"@surprise_{percent}": score[:, (len(size) - 1) * percent // 100] for percent in (85, 95, 100)}
    return ["@surprise_mean", *quantiles], np.array([score.mean(axis=1), *quantiles.values()])
