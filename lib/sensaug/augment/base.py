"""The three kinds of sampler: any sampler, a method that changes signals, and a method that adds failures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from inspect import get_annotations
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from sensaug.augment.columns import as_numbers, fixed_columns, from_numbers, named
from sensaug.augment.rows import (
    Rows,
    as_given,
    as_tables,
    index_in_runs,
    is_labelled,
    numbered,
    run_numbers,
    stacked,
    whole_pieces,
)
from sensaug.augment.signals import Signals, joined
from sensaug.data.index import runs
from sensaug.features.changes import follow_each_other
from sensaug.features.names import readings
from sensaug.messages import InputError

KNOTS = 4
CATMULL_ROM = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
# However few rows are wanted, they come from this many runs, or from all.
MIN_RUNS = 32
MAX_EMPTY_PASSES = 20


@dataclass_transform(kw_only_default=True, eq_default=False)
class _Estimator(BaseEstimator):
    """Every subclass is a dataclass: its annotated attributes are its parameters, unless it has an `__init__`."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if get_annotations(cls):
            dataclass(kw_only=True, eq=False, repr=False)(cls)


class Sampler(_Estimator):
    """Adds `ratio` synthetic rows per labelled real row. A subclass writes `draw`."""

    label: ClassVar[str] = ""
    other_strengths: ClassVar[tuple[float, ...]] = ()  # what a search tries beside the default
    on_signals: ClassVar[bool] = False  # True: it takes readings in time order, and features are made afterwards

    ratio: float = 1.0
    random_state: int | np.random.Generator | None = None

    def draw(self, X: pd.DataFrame, y: pd.DataFrame, count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Exactly `count` labelled rows, each under the index label of its real row.

        Rows without a label may come along as history. Without targets, `y` has no columns.
        """
        raise NotImplementedError

    def amount(self, y: pd.DataFrame) -> int:
        """The number of real rows that `ratio` refers to."""
        return int(is_labelled(y).sum())

    def suits(self, X: Any, y: Any) -> bool:
        """Whether it makes sense to try this sampler on the data."""
        return True

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def fit_resample(self, X: Any, y: Any = None) -> tuple[Any, Any]:
        """The real rows and then the synthetic ones, in the kind of container they came in.

        The index level `run` tells a later `Window` where each stretch ends. Arrays cannot carry it.
        """
        if not 0 <= self.ratio < np.inf:
            raise InputError(f"The ratio of synthetic to real rows is 0 or more, not {self.ratio}.")
        inputs, targets = as_tables(X, y)
        real = numbered(inputs, targets)
        everything = stacked([real, *self._added(real, round(self.ratio * self.amount(targets)))], real.X.index)
        index = index_in_runs(inputs, everything)
        return as_given(everything.X.set_axis(index), X), as_given(everything.y.set_axis(index), y)

    def new_rows(self, X: pd.DataFrame, y: pd.DataFrame, count: int, features: Any = None) -> Rows:
        """What `draw` gives, with its runs. If `features` made X, the rows are features too, and all are labelled."""
        rng = np.random.default_rng(self.random_state)
        transformed = self.on_signals and features is not None
        given = X[readings(X.columns)] if transformed else X
        rows = self._at_least(given, y, count, rng)
        if features is None:
            labelled = is_labelled(rows.y)
            return rows if labelled.sum() == count else rows.take(whole_pieces(rows.run, labelled, count, rng))
        if transformed:
            rows = self._as_features(rows, X, clone(features).fit(given, None))
        return rows.take(self._pick(rows.y, count, rng))

    def _added(self, real: Rows, count: int) -> list[Rows]:
        return [self.new_rows(real.X, real.y, count)] if count else []

    def _at_least(self, X: pd.DataFrame, y: pd.DataFrame, count: int, rng: np.random.Generator) -> Rows:
        X_new, y_new = self.draw(X, y, count)
        return Rows(X_new, y_new, run_numbers(X_new))

    def _as_features(self, rows: Rows, X: pd.DataFrame, features: Any) -> Rows:
        """Each row's features come from its own run only."""
        in_runs = rows.X.set_axis(pd.MultiIndex.from_arrays([rows.run], names=["run"]))
        table = pd.DataFrame(features.transform(in_runs))
        if not table.columns.equals(X.columns):
            raise InputError("X must be the table that `features` makes. Without one, leave `features` out.")
        return rows._replace(X=table.set_axis(rows.X.index))

    def _pick(self, y: pd.DataFrame, count: int, rng: np.random.Generator) -> np.ndarray:
        return np.sort(rng.permutation(np.flatnonzero(is_labelled(y)))[:count])


class Augmentation(Sampler):
    """Base class of the methods on signals. A subclass sets `strength`'s default and writes `apply`.

    `segment` is the number of steps that get one random draw (None: the whole run).
    `categorical` names columns to keep as they are, beyond the text, flags and codes that are recognised.
    `axes` maps a machine axis to its columns, inputs and target alike. Arrays use positions, targets after inputs.
    """

    on_signals = True
    max_strength: ClassVar[float] = 10.0
    needs_axes: ClassVar[int] = 0  # how many it cannot work without
    needs_targets: ClassVar[bool] = False
    uses_time: ClassVar[bool] = True  # False: also makes sense on a table of unrelated rows

    strength: float
    segment: int | None = None
    categorical: Sequence[str | int] = ()
    axes: Mapping[str, Sequence[str | int]] | None = None

    def apply(self, signals: Signals, rng: np.random.Generator) -> Signals:
        """One synthetic run from a real one."""
        raise NotImplementedError

    def prepare(self, signals: Signals) -> Signals:
        """A look at all the runs together, before `apply` gets them one by one."""
        return signals

    def augment(self, X: Any, y: Any = None) -> tuple[Any, Any]:
        """One synthetic recording from inputs `X` and targets `y`, whose rows are steps in time.

        DataFrames come back as DataFrames, each row under the index label of the real row it descends from.

        >>> from sensaug import TimeWarp
        >>> X = np.linspace(0, 1, 50).reshape(-1, 1)
        >>> X_new, y_new = TimeWarp(random_state=0).augment(X, X[:, 0])
        >>> bool((X_new[:, 0] == y_new).all())
        True
        """
        inputs, targets = as_tables(X, y)
        signals, rng = self.signals(inputs, targets), np.random.default_rng(self.random_state)
        new = _as_rows([self.apply(signals.rows(run), rng) for run in runs(inputs)], inputs, targets)
        return as_given(new.X, X), as_given(new.y, y)

    def draw(self, X: pd.DataFrame, y: pd.DataFrame, count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self.new_rows(*as_tables(X, y), count)[:2]

    def suits(self, X: Any, y: Any) -> bool:
        X, y = as_tables(X, y)
        bare, labelled = X[readings(X.columns)], is_labelled(y)
        if len(self.axes or {}) < self.needs_axes or (self.needs_targets and y.empty):
            return False
        if self.uses_time and bare.shape == X.shape and not follow_each_other(bare.select_dtypes("number")):
            return False
        # Few targets must not get much fewer, as they do when two rows need one for a blend to have one.
        return bool(labelled.all() or is_labelled(clone(self).augment(bare, y)[1]).mean() > labelled.mean() / 3)

    def signals(self, X: pd.DataFrame, y: pd.DataFrame) -> Signals:
        self._check(y)
        table = pd.concat([X.reset_index(drop=True), y.reset_index(drop=True)], axis=1)
        axes = tuple(tuple(named(columns, table.columns)) for columns in (self.axes or {}).values())
        fixed = fixed_columns(table, self.categorical)
        return self.prepare(Signals(as_numbers(table), X.shape[1], fixed, np.arange(len(X)), axes))

    def smooth_curves(self, steps: int, count: int, rng: np.random.Generator, dtype: Any = np.float64) -> np.ndarray:
        """`count` positive random curves around 1: the exponential of a spline with four inner knots a segment."""
        pieces = 1 + max(KNOTS, KNOTS * steps // (self.segment or steps))
        knots = rng.normal(0, self.strength, (pieces + 3, count)).astype(dtype)
        length = -(-steps // pieces)
        along = np.arange(length) / length
        # Evenly spaced knots share one basis, which turns the whole spline into a matrix product.
        basis = (np.array([along**0, along, along**2, along**2 * along]).T @ CATMULL_ROM).astype(dtype)
        curves = (basis @ knots[np.arange(pieces)[:, None] + np.arange(4)]).reshape(-1, count)[:steps]
        return np.exp(curves, out=curves)

    def segment_length(self, steps: int) -> int:
        return min(self.segment or steps, steps)

    def _at_least(self, X: pd.DataFrame, y: pd.DataFrame, count: int, rng: np.random.Generator) -> Rows:
        signals, real_runs = self.signals(X, y), runs(X)
        made: list[Signals] = []
        found = 0
        while found < max(count, 1):
            if not found and len(made) > MAX_EMPTY_PASSES * len(real_runs):
                raise InputError(f"Too few rows have a target for {type(self).__name__}. Leave it out of `methods`.")
            for at in rng.permutation(len(real_runs)):
                made.append(self.apply(signals.rows(real_runs[at]), rng))
                found += made[-1].labelled.sum()
                if found >= count and len(made) >= MIN_RUNS:
                    break
        return _as_rows(made, X, y)

    def _check(self, y: pd.DataFrame) -> None:
        name = type(self).__name__
        if not 0 <= self.strength <= self.max_strength:
            raise InputError(f"{name} takes a strength from 0 to {self.max_strength}, not {self.strength}.")
        if self.segment is not None and self.segment < 1:
            raise InputError(f"A segment has at least 1 step, not {self.segment}.")
        if len(self.axes or {}) < self.needs_axes:
            raise InputError(f"{name} needs `axes` with {self.needs_axes} or more entries, such as {{'x': [0, 3]}}.")
        if self.needs_targets and y.empty:
            raise InputError(f"{name} needs the targets. Give y, or leave this method out.")


class Oversampler(Sampler):
    """Adds `ratio` failures per real failure row. `y` is 1 for a failure, 0 for normal running and else empty."""

    min_failures: ClassVar[int] = 1  # with fewer, it gives copies

    def new_failures(self, X: pd.DataFrame, y: pd.DataFrame, count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        """As `draw`, once it is known that there are enough real failures."""
        raise NotImplementedError

    def draw(self, X: pd.DataFrame, y: pd.DataFrame, count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        X, y = as_tables(X, y)
        return (
            self.new_failures(X, y, count)
            if count and self.amount(y) >= self.min_failures
            else self.copies(X, y, count)
        )

    def copies(self, X: pd.DataFrame, y: pd.DataFrame, count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        if count and not self.amount(y):
            raise InputError(f"{type(self).__name__} needs a failure to start from, but no row of y is 1.")
        source = np.resize(np.random.default_rng(self.random_state).permutation(failure_positions(y)), count)
        return X.iloc[source], y.iloc[source]

    def amount(self, y: pd.DataFrame) -> int:
        return len(failure_positions(y))

    def suits(self, X: Any, y: Any) -> bool:
        return y is not None and self.amount(pd.DataFrame(y)) >= self.min_failures


def failure_positions(y: pd.DataFrame) -> np.ndarray:
    labels = as_numbers(y * 1) if y.shape[1] == 1 and y.dtypes.iloc[0].kind in "fiub" else None
    if labels is None or not np.isin(labels[~np.isnan(labels)], (0, 1)).all():
        raise InputError("To add failures, y must be one column with 1 for a failure and 0 for normal running.")
    return np.flatnonzero(labels == 1)


def _as_rows(stretches: list[Signals], X: pd.DataFrame, y: pd.DataFrame) -> Rows:
    new = joined(stretches)
    return Rows(
        from_numbers(new.values[:, : new.n_inputs], X, new.source),
        from_numbers(new.values[:, new.n_inputs :], y, new.source),
        np.repeat(np.arange(len(stretches)), [len(one.values) for one in stretches]),
    )
