"""What every augmentation shares: checking the input, keeping categories intact, and returning what came in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from sensaug.data.checks import discrete_columns
from sensaug.messages import InputError, unknown_name

KNOTS = 4
CATMULL_ROM = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2


@dataclass(frozen=True)
class Signals:
    """One gap-free recording as numbers: a row per step, the inputs and then the targets."""

    values: np.ndarray
    n_inputs: int
    fixed: np.ndarray  # per column: a category or a stuck sensor, whose values may move in time but never change
    source: np.ndarray  # per row: the real row it descends from
    axes: tuple[tuple[int, ...], ...] = ()  # the columns of each machine axis

    @property
    def free_inputs(self) -> np.ndarray:
        return ~self.fixed & (np.arange(len(self.fixed)) < self.n_inputs)

    def rows(self, index: np.ndarray) -> "Signals":
        return replace(self, values=self.values.take(index, axis=0), source=self.source[index])

    def at(self, positions: np.ndarray) -> "Signals":
        """Read all columns at the same fractional row positions, so that inputs and targets stay aligned."""
        below = positions.astype(np.intp)
        share = (positions - below).astype(self.values.dtype)
        start = self.values.take(below, axis=0)
        values = self.values.take(below + (share > 0), axis=0)
        values -= start
        values *= share[:, None]
        values += start
        nearest = below + (share > 0.5)
        if self.fixed.any():
            values[:, self.fixed] = self.values[:, self.fixed][nearest]
        return replace(self, values=values, source=self.source[nearest])

    def scaled(self, factors: np.ndarray, columns: np.ndarray) -> "Signals":
        values = self.values * factors
        for column in np.flatnonzero(~columns):
            values[:, column] = self.values[:, column]
        return replace(self, values=values)


@dataclass(frozen=True, kw_only=True)
class Augmentation:
    """Base class of the methods. A subclass sets `strength`'s default and writes `apply`.

    `segment` is the number of steps that get one random draw (None: the whole recording).
    `categorical` names columns to keep as they are, beyond the text, flags and codes that are recognised.
    `axes` maps a machine axis to its columns, inputs and target alike. Arrays use positions, targets after inputs.
    """

    label: ClassVar[str]
    other_strengths: ClassVar[tuple[float, ...]] = ()  # what a search tries beside the default
    max_strength: ClassVar[float] = 10.0
    needs_axes: ClassVar[int] = 0
    uses_time: ClassVar[bool] = True  # False: also makes sense on a table of unrelated rows
    uses_segments: ClassVar[bool] = True

    strength: float
    segment: int | None = None
    categorical: Sequence[str | int] = ()
    axes: Mapping[str, Sequence[str | int]] | None = None
    random_state: int | np.random.Generator | None = None

    def apply(self, signals: Signals, rng: np.random.Generator) -> Signals:
        raise NotImplementedError

    def augment(self, X: Any, y: Any) -> tuple[Any, Any]:
        """One synthetic recording from inputs `X` and targets `y`, whose rows are steps in time.

        DataFrames come back as DataFrames, each row under the index label of the real row it descends from.

        >>> from sensaug import TimeWarp
        >>> X = np.linspace(0, 1, 50).reshape(-1, 1)
        >>> X_new, y_new = TimeWarp(random_state=0).augment(X, X[:, 0])
        >>> bool((X_new[:, 0] == y_new).all())
        True
        """
        self._check(X, y)
        (inputs, input_levels), (targets, target_levels) = _as_numbers(X), _as_numbers(y)
        values = np.concatenate([inputs, targets], axis=1)
        n_inputs = inputs.shape[1]
        names = _names(X, 0, n_inputs) + _names(y, n_inputs, targets.shape[1])
        fixed = fixed_columns(values)
        fixed[[*input_levels, *(n_inputs + column for column in target_levels)]] = True
        fixed[list(_positions(self.categorical, names))] = True
        axes = tuple(_positions(columns, names) for columns in (self.axes or {}).values())
        signals = Signals(values, n_inputs, fixed, np.arange(len(values)), axes)
        new = self.apply(signals, np.random.default_rng(self.random_state))
        return (
            _like(X, new.values[:, :n_inputs], input_levels, new.source),
            _like(y, new.values[:, n_inputs:], target_levels, new.source),
        )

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

    def _check(self, X: Any, y: Any) -> None:
        name = type(self).__name__
        if len(X) != len(y) or len(X) < 2:
            raise InputError(f"X and y need the same number of rows, at least 2; they have {len(X)} and {len(y)}.")
        if not 0 <= self.strength <= self.max_strength:
            raise InputError(f"{name} takes a strength from 0 to {self.max_strength}, not {self.strength}.")
        if self.segment is not None and self.segment < 1:
            raise InputError(f"A segment has at least 1 step, not {self.segment}.")
        if len(self.axes or {}) < self.needs_axes:
            raise InputError(f"{name} needs `axes` with {self.needs_axes} or more entries, such as {{'x': [0, 3]}}.")


def fixed_columns(values: np.ndarray) -> np.ndarray:
    """Which columns are stuck sensors, flags or numeric codes."""
    # A glance at a few rows clears nearly every sensor, so the full test rarely runs.
    glance = values[:: max(1, len(values) // 64)]
    suspect = ((glance == np.rint(glance)) | (glance == glance[0]) | np.isnan(glance)).all(axis=0)
    fixed = np.zeros(values.shape[1], dtype=bool)
    if suspect.any():
        table = pd.DataFrame(values[:, suspect], columns=np.flatnonzero(suspect).astype(str))
        stuck = table.columns[table.max() == table.min()]
        fixed[[int(column) for column in (*stuck, *discrete_columns(table, []))]] = True
    return fixed


def _as_numbers(data: Any) -> tuple[np.ndarray, dict[int, pd.Index]]:
    """A float matrix, and the levels of each column that had to be coded."""
    levels = {}
    if isinstance(data, pd.DataFrame | pd.Series):
        frame = pd.DataFrame(data).copy(deep=False)
        for position, dtype in enumerate(frame.dtypes):
            if dtype.kind not in "fiu":
                codes, levels[position] = pd.factorize(frame.iloc[:, position], use_na_sentinel=False)
                frame.isetitem(position, codes)
        data = frame.to_numpy(dtype=float, na_value=np.nan)
    array = np.asarray(data)
    if array.ndim > 2 or array.dtype.kind not in "fiub":
        raise InputError("Give one recording as numbers, a row per step. Text columns need a DataFrame.")
    return array.astype(np.result_type(array.dtype, np.float32), copy=False).reshape(len(array), -1), levels


def _like(original: Any, values: np.ndarray, levels: dict[int, pd.Index], source: np.ndarray) -> Any:
    if not isinstance(original, pd.DataFrame | pd.Series):
        return values if np.ndim(original) == 2 else values[:, 0]
    frame = pd.DataFrame(values, index=original.index[source])
    for position, known in levels.items():
        frame.isetitem(position, known.take(values[:, position].astype(int)).array)
    return frame.set_axis(original.columns, axis=1) if original.ndim == 2 else frame[0].rename(original.name)


def _names(data: Any, first: int, count: int) -> list[Any]:
    if isinstance(data, pd.DataFrame | pd.Series):
        return list(data.columns) if data.ndim == 2 else [data.name]
    return list(range(first, first + count))


def _positions(wanted: Sequence[str | int], names: list[Any]) -> tuple[int, ...]:
    wanted = [wanted] if isinstance(wanted, str) else wanted
    for name in wanted:
        if name not in names:
            raise unknown_name("column", str(name), map(str, names))
    return tuple(names.index(name) for name in wanted)
