"""A recording as one block of numbers, which is what a method works on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Signals:
    """One gap-free recording: a row per step, the inputs and then the targets."""

    values: np.ndarray
    n_inputs: int
    fixed: np.ndarray  # per column: a category or a stuck sensor, whose values may move in time but never change
    source: np.ndarray  # per row: the real row it descends from
    axes: tuple[tuple[int, ...], ...] = ()  # the columns of each machine axis

    @property
    def free_inputs(self) -> np.ndarray:
        return ~self.fixed & (np.arange(len(self.fixed)) < self.n_inputs)

    @property
    def labelled(self) -> np.ndarray:
        return ~np.isnan(self.values[:, self.n_inputs :]).any(axis=1)

    def rows(self, index: np.ndarray | slice) -> Signals:
        return replace(self, values=self.values[index], source=self.source[index])

    def at(self, positions: np.ndarray) -> Signals:
        """Read all columns at the same fractional row positions, so that inputs and targets stay aligned."""
        labelled, nearest = self.labelled, np.rint(positions).astype(np.intp)
        below, above = positions.astype(np.intp), np.ceil(positions).astype(np.intp)
        # A lone target, such as a lab sample, has no neighbour to be blended with. Its row is read as it is.
        alone = labelled[nearest] & ~(labelled[below] & labelled[above])
        below[alone] = above[alone] = nearest[alone]
        start = self.values.take(below, axis=0)
        values = self.values.take(above, axis=0)
        values -= start
        values *= (positions - below).astype(values.dtype)[:, None]
        values += start
        values[:, self.fixed] = self.values[:, self.fixed][nearest]
        return replace(self, values=values, source=self.source[nearest])

    def scaled(self, factors: np.ndarray, columns: np.ndarray) -> Signals:
        values = self.values * factors
        values[:, ~columns] = self.values[:, ~columns]
        return replace(self, values=values)


def joined(stretches: Sequence[Signals]) -> Signals:
    values, source = (np.concatenate([getattr(one, part) for one in stretches]) for part in ("values", "source"))
    return replace(stretches[0], values=values, source=source)
