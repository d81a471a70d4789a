"""Synthetic rows on their way from a sampler to the caller: where they came from, and which form a run."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sensaug.data.index import has_level, run_starts
from sensaug.messages import InputError

PIECE_ROWS = 200


class Rows(NamedTuple):
    """New rows under the index labels of their real rows. `run` numbers the stretches that are unbroken in time."""

    X: pd.DataFrame
    y: pd.DataFrame
    run: np.ndarray

    @property
    def source(self) -> np.ndarray:
        """The positions of the real rows, if those were `numbered`."""
        return self.X.index.get_level_values("step").to_numpy()

    def take(self, positions: np.ndarray) -> Rows:
        """Only these rows. A run ends where the next row is left out."""
        ends = (np.diff(self.run[positions], prepend=-1) != 0) | (np.diff(positions, prepend=-2) != 1)
        return Rows(self.X.iloc[positions], self.y.iloc[positions], np.cumsum(ends) - 1)


def stacked(parts: Sequence[Rows], index: pd.Index) -> Rows:
    """One part after the other. `index` is that of the real rows."""
    labels = index[np.concatenate([part.source for part in parts])]
    first_runs = np.cumsum([0, *(part.run.max(initial=-1) + 1 for part in parts)])
    return Rows(
        pd.concat([part.X for part in parts], ignore_index=True).set_axis(labels),
        pd.concat([part.y for part in parts], ignore_index=True).set_axis(labels),
        np.concatenate([part.run + first for part, first in zip(parts, first_runs, strict=False)]),
    )


def as_tables(X: Any, y: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Both as DataFrames with one index. Arrays get positions as names, targets after inputs. No y: no columns."""
    if np.ndim(X) > 2 or not (isinstance(X, pd.DataFrame | pd.Series) or np.asarray(X).dtype.kind in "fiub"):
        raise InputError("Give one recording as numbers, a row per step. Text columns need a DataFrame.")
    inputs = pd.DataFrame(X)
    targets = inputs.iloc[:, :0] if y is None else pd.DataFrame(y)
    if len(inputs) != len(targets) or len(inputs) < 2:
        raise InputError(f"X and y need the same number of rows, at least 2; they have {len(X)} and {len(targets)}.")
    if not isinstance(y, pd.DataFrame) and getattr(y, "name", None) is None:
        targets.columns = pd.RangeIndex(targets.shape[1]) + inputs.shape[1]
    return inputs, targets.set_axis(inputs.index)


def as_given(table: pd.DataFrame, given: Any) -> Any:
    """The table in the kind of container that the caller gave."""
    if given is None or isinstance(given, pd.DataFrame):
        return None if given is None else table
    if isinstance(given, pd.Series):
        return table.iloc[:, 0].rename(given.name)
    return table.to_numpy(copy=True).reshape(-1, *np.shape(given)[1:])


def is_labelled(y: pd.DataFrame) -> np.ndarray:
    return ~y.isna().to_numpy(dtype=bool).any(axis=1)


def run_numbers(table: Any) -> np.ndarray:
    starts = run_starts(table)
    return np.repeat(np.arange(len(starts)), np.diff(starts, append=len(table)))


def numbered(X: pd.DataFrame, y: pd.DataFrame) -> Rows:
    """The real rows with their position as `step`, so that a new row's label tells where it came from."""
    run = run_numbers(X)
    index = _with_levels(X.index, run=run, step=np.arange(len(X)))
    return Rows(X.set_axis(index), y.set_axis(index), run)


def index_in_runs(real: pd.DataFrame, everything: Rows) -> pd.Index:
    """Labels for the real rows followed by new ones, whose runs and steps count on from the real ones."""
    counters = {"run": everything.run, "step": np.arange(len(everything.run))}
    levels = {"run": everything.run}
    for name, counter in counters.items():
        if has_level(real, name) and (own := real.index.get_level_values(name)).dtype.kind in "iu":
            levels[name] = np.concatenate([own, counter[len(real) :] - counter[len(real) - 1] + own.max()])
    return _with_levels(real.index[everything.source], **levels)


def whole_pieces(run: np.ndarray, labelled: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Positions of random unbroken pieces that hold exactly `count` labelled rows, in their original order."""
    position = np.arange(len(run))
    piece = np.cumsum((position - np.searchsorted(run, run)) % PIECE_ROWS == 0) - 1
    shuffled = np.argsort(rng.permutation(piece[-1] + 1)[piece], kind="stable")
    return np.sort(shuffled[np.cumsum(labelled[shuffled]) - labelled[shuffled] < count])


def _with_levels(index: pd.Index, **values: np.ndarray) -> pd.MultiIndex:
    index = index if isinstance(index, pd.MultiIndex) else pd.MultiIndex.from_arrays([index])
    coded = [
        (name, *pd.factorize(values.pop(name))) if name in values else (name, codes, level)
        for name, codes, level in zip(index.names, index.codes, index.levels, strict=True)
    ]
    names, codes, levels = zip(*coded, *((name, *pd.factorize(new)) for name, new in values.items()), strict=True)
    return pd.MultiIndex(levels, codes, names=names, verify_integrity=False)
