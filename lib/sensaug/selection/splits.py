"""Splitters that withhold whole assets, parts, recordings or long stretches. Augmentation comes only afterwards."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.model_selection import BaseCrossValidator

from sensaug.data.groups import (
    failure_numbers,
    has_role,
    level_values,
    numbered,
    recording_name,
    recording_numbers,
    seconds,
    steps,
    stretches,
    whole_units,
)
from sensaug.messages import InputError, counted, listed

MIN_ROWS = 30
FEWEST_ASSETS = 3  # one to test on, one to choose on and one to learn from

Split = tuple[np.ndarray, np.ndarray]


class Splitter(BaseEstimator, BaseCrossValidator):
    """What both splitters share. `groups`, if given, say which asset each row is from."""

    gap: int
    failures: bool

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        yield from self._splits(_rows(X, y, groups))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        if X is None:
            raise InputError(f"The number of splits of {type(self).__name__} depends on the data. Pass X and y.")
        return len(self._splits(_rows(X, y, groups)))

    def _splits(self, rows: pd.DataFrame) -> list[Split]:
        raise NotImplementedError

    def _blocks(self, rows: pd.DataFrame, unit: str, count: int) -> np.ndarray:
        """Each row's block, from 0; -1 on rows that were set aside for validation or the test."""
        if count < 2:
            raise InputError(f"{type(self).__name__} needs at least 2 blocks or folds, not {count}.")
        free, block = rows[rows["free"]], np.full(len(rows), -1)
        if unit == "time":
            block[rows["free"]] = _time_blocks(free, count)
        elif unit == "stretch":
            block[rows["free"]] = stretches(free["recording"].to_numpy(), count)
        else:
            failed = free["y"].to_numpy() > 0 if self.failures else None
            block[rows["free"]] = whole_units(pd.factorize(free[unit])[0], count, failed)
        return block

    def _assets(self, rows: pd.DataFrame) -> int:
        """How many assets could be withheld. One that never fails cannot score a detector."""
        return rows["asset"][rows["free"] & (rows["y"] > 0 if self.failures else True)].nunique()

    def _apart(self, rows: pd.DataFrame, train: np.ndarray, held: np.ndarray) -> Split:
        """Positions of both sides. Training loses the gap, and any failure that reaches into it."""
        recording, step = rows["recording"].to_numpy(), rows["step"].to_numpy()
        place = recording * (np.ptp(step) + self.gap + 1) + step
        taken = np.sort(place[held])
        near = np.searchsorted(taken, place - self.gap) < np.searchsorted(taken, place + self.gap, side="right")
        if self.failures:
            # A hole in the rows, as another split leaves it, ends a failure.
            failure = failure_numbers(rows["y"].to_numpy(), np.cumsum(np.diff(place, prepend=0) != 1))
            near |= (failure >= 0) & np.isin(failure, failure[near])
        return np.flatnonzero(train & ~near), np.flatnonzero(held)


class HoldOut(Splitter):
    """The test: the rows given as `test`, or else the last of `blocks` blocks of assets, parts, recordings or time.

    With `each`, every block is the test once. With `failures`, y is 0 or 1 and an asset's files are one stream.

    >>> train, test = next(HoldOut(gap=8).split(np.zeros((100, 1))))
    >>> int(train[-1]), int(test[0])
    (71, 80)
    """

    def __init__(self, blocks: int = 5, each: bool = False, gap: int = 8, failures: bool = False) -> None:
        self.blocks = blocks
        self.each = each
        self.gap = gap
        self.failures = failures

    def describe(self, X: Any, y: Any = None) -> str:
        rows = _rows(X, y)
        splits, unit = self._splits(rows), self._unit(rows)
        if rows["test"].any():
            return f"The test data is {_names(X, rows, splits[0][1], 'recording')}, as set by `test`."
        if self.each:
            what = "consecutive blocks of time" if unit == "time" else f"groups of whole {unit}s"
            return f"Each of {len(splits)} {what} was the test data once."
        what = _names(X, rows, splits[0][1], unit) if unit != "time" else f"the last {1 / self.blocks:.0%} of the rows"
        if unit == "time" and rows["asset"].nunique() > 1:
            what += ", the same stretch of every asset,"
        return f"No `test` was given, so the study held out {what} as test data."

    def _unit(self, rows: pd.DataFrame) -> str:
        assets, parts, recordings = rows.loc[rows["free"], ["asset", "part", "recording"]].nunique()
        if self._assets(rows) >= FEWEST_ASSETS:
            return "asset"
        if self.failures or 1 < assets >= parts:
            return "time"
        return "part" if parts > 1 else "recording" if recordings > 1 else "time"

    def _splits(self, rows: pd.DataFrame) -> list[Split]:
        labelled, tests = rows["y"].notna().to_numpy(), [rows["test"].to_numpy()]
        if not tests[0].any():
            unit, count = self._unit(rows), int(rows["free"].sum())
            if unit == "time" and self.failures and count < self.blocks * (16 + 2 * self.gap):
                raise InputError(f"The stream has only {count} rows: too few to cut into {self.blocks} `blocks`.")
            if unit == "time" and count * (1 - 1 / max(self.blocks, 2)) - self.gap < MIN_ROWS:
                raise InputError(f"The data has only {count} rows: too few to train, choose and test on.")
            block = self._blocks(rows, unit, self.blocks)
            earlier = np.unique(block[labelled & (block >= 0) & (block < block.max()) & self.each])
            tests = [block == number for number in [*earlier, block.max()]]
        if self.failures and not labelled[tests[-1]].any():
            raise InputError("The last block of the stream has no labelled row to test on. Cut the unlabelled end off.")
        for role, side in [("training", rows["free"] & ~tests[-1]), ("test", tests[-1])]:
            if not labelled[side].any():
                raise InputError(f"No row of the {role} data has a value for every target. Study them one by one.")
        return [self._apart(rows, ~test, test) for test in tests]


class RecordingSplit(Splitter):
    """Validation that imitates the test: the rows given as `validation`, or else up to `folds` rounds.

    `known_assets` and `known_parts` say that the test holds only assets or parts that training has too.
    With `failures`, y is 0 or 1, and a round is left out unless both of its sides have both.
    """

    def __init__(
        self,
        folds: int = 3,
        gap: int = 8,
        failures: bool = False,
        known_assets: bool = False,
        known_parts: bool = False,
    ) -> None:
        self.folds = folds
        self.gap = gap
        self.failures = failures
        self.known_assets = known_assets
        self.known_parts = known_parts

    def describe(self, X: Any, y: Any = None) -> str:
        rows = _rows(X, y)
        splits, unit = self._splits(rows), self._unit(rows)
        if rows["validation"].any():
            return f"Choices were made on {_names(X, rows, splits[0][1], 'recording')}."
        gap = f"with a gap of {counted(self.gap, 'step')}"
        what = {
            "time": f"one stretch of time{' from every asset' * (rows['asset'].nunique() > 1)}, {gap}",
            "stretch": f"the same stretch of every training recording, {gap}",
        }.get(unit, f"whole training {unit}s")
        sentence = f"Choices were made in {counted(len(splits), 'round')}, each of which withheld {what}."
        if unit == "stretch" and not self.known_parts:
            sentence += " This only approximates a new part."
        if left_out := int(self._blocks(rows, unit, self.folds).max()) + 1 - len(splits):
            sentence += f" Too few failures left {counted(left_out, 'more round')} unusable."
        return sentence

    def _unit(self, rows: pd.DataFrame) -> str:
        assets, parts, recordings = rows.loc[rows["free"], ["asset", "part", "recording"]].nunique()
        if self._assets(rows) > 1 and not self.known_assets:
            return "asset"
        if self.failures or (assets > 1 and self.known_parts):
            return "time"
        return "recording" if self.known_parts and recordings > parts else "part" if parts > 1 else "stretch"

    def _splits(self, rows: pd.DataFrame) -> list[Split]:
        free, y, withheld = rows["free"].to_numpy(), rows["y"].to_numpy(), [rows["validation"].to_numpy()]
        if not withheld[0].any():
            block = self._blocks(rows, self._unit(rows), self.folds)
            withheld = [block == number for number in range(block.max() + 1)]
        elif np.isnan(y[withheld[0]]).all():
            raise InputError("No row of the validation data has a value for every target. Study them one by one.")
        splits = [self._apart(rows, free & ~held, held) for held in withheld]
        if self.failures:
            splits = [split for split in splits if all((y[side] > 0).any() and (y[side] == 0).any() for side in split)]
            if not splits:
                count = failure_numbers(np.where(free, y, np.nan), rows["recording"].to_numpy()).max() + 1
                raise InputError(
                    f"The training blocks hold {counted(count, 'failure')}. A study needs failures in at least two "
                    "of them, one to learn from and one to choose on. Give a longer stream, or change `blocks`."
                )
        elif any(np.isfinite(y[train]).sum() < MIN_ROWS / 2 or np.isnan(y[held]).all() for train, held in splits):
            raise InputError(
                f"Only {np.isfinite(y[free]).sum()} training rows have all their targets: too few for every "
                "validation round to have some. Give more data, or lower `folds` or `window`."
            )
        return splits


def validation_for(data: Any, test: Any, folds: int = 3, gap: int = 8, failures: bool = False) -> RecordingSplit:
    """The validation that imitates a test on these positions of `data`. It is to split the training rows."""
    tested, validation = np.zeros(len(data), dtype=bool), has_role(data, "validation")
    tested[test] = True
    assets, parts = level_values(data, "asset"), level_values(data, "part")
    new_assets, new_parts = (
        set(of[tested].unique()) - set(of[~tested & ~validation].unique()) for of in (assets, parts)
    )
    if borrowed := sorted(new_parts & set(parts[validation].unique())):
        raise InputError(
            f"`validation` repeats the test part {listed(borrowed)}, which would let it steer the choice. "
            "Validate on another part, or leave `validation` out."
        )
    return RecordingSplit(folds, gap, failures, known_assets=not new_assets, known_parts=not new_parts)


def _rows(X: Any, y: Any, groups: Any = None) -> pd.DataFrame:
    """All that a split depends on, by position. `y` is NaN where any target is."""
    test, validation = has_role(X, "test"), has_role(X, "validation")
    asset = numbered(X, "asset") if groups is None else pd.factorize(np.asarray(groups))[0]
    columns = {
        "test": test,
        "validation": validation,
        "free": ~test & ~validation,
        "asset": asset,
        "part": numbered(X, "part"),
        "recording": pd.factorize(recording_numbers(X) * len(X) + asset)[0],
        "step": steps(X),
        "seconds": seconds(X),
        "y": 0.0 if y is None else np.asarray(y, dtype=float).reshape(len(X), -1).sum(axis=1),
    }
    return pd.DataFrame(columns)


def _time_blocks(rows: pd.DataFrame, count: int) -> np.ndarray:
    """Consecutive blocks of equally many rows, whose edges depend on no label. Assets are cut at the same times."""
    asset, times = rows["asset"].to_numpy(), rows["seconds"]
    if np.ptp(asset) == 0 or times.isna().any() or (times.groupby(asset).diff() < 0).any():
        return stretches(asset, count)
    return np.searchsorted(np.sort(times)[len(rows) * np.arange(1, count) // count], times, side="right")


def _names(X: Any, rows: pd.DataFrame, positions: np.ndarray, unit: str) -> str:
    if unit == "asset":
        names = level_values(X, "asset")[positions].unique()
        return f"the asset{'s' * (len(names) > 1)} {listed(names)}"
    firsts = rows["recording"].iloc[positions].drop_duplicates().index
    # Only the first few are shown, and a fleet may have thousands.
    return listed([recording_name(X, first) if place < 6 else "" for place, first in enumerate(firsts)])
