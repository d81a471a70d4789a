"""Low-rank versions of a block of failure rows, and how closely each sensor still follows its real values."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sensaug.messages import InputError

# A singular value this far below the largest is rounding error, even in single precision.
NEGLIGIBLE = 1e-6


class Decomposition:
    """One SVD of a block (rows x sensors), from which every rank follows as a running sum.

    Without `scale` the block is decomposed as it stands, as in the paper. With it, each sensor is centred and
    divided by its entry of `scale` first, so neither its unit nor its zero point matters.
    """

    def __init__(self, block: np.ndarray, scale: np.ndarray | None = None) -> None:
        self.block = block
        # Not `std > 0`: rounding gives some constant columns a tiny spread.
        self.varies = block.max(axis=0) > block.min(axis=0)
        self.centre = np.zeros(block.shape[1]) if scale is None else np.where(self.varies, block.mean(axis=0), block[0])
        self.scale = np.ones(block.shape[1]) if scale is None else scale
        self.patterns, strengths, directions = np.linalg.svd((block - self.centre) / self.scale, full_matrices=False)
        self.loadings = strengths[:, None] * directions
        self.full_rank = len(strengths) if scale is None else int(np.sum(strengths > NEGLIGIBLE * strengths[0]))
        self.similarity = self._correlations()[: self.full_rank]

    def _correlations(self) -> np.ndarray:
        """Pearson correlation of each sensor with its reconstruction (ranks x sensors); NaN for a constant sensor."""
        patterns = self.patterns - self.patterns.mean(axis=0)
        real = (self.block - self.block.mean(axis=0)) / self.scale
        covariance = np.cumsum(self.loadings * (patterns.T @ real), axis=0)
        # Each rank adds its own variance and twice its covariance with the ranks below it.
        overlap = patterns.T @ patterns
        added = self.loadings * ((np.tril(overlap) + np.tril(overlap, -1)) @ self.loadings)
        norms = np.sqrt(np.cumsum(added, axis=0).clip(min=0)) * np.linalg.norm(real, axis=0)
        correlations = np.divide(covariance, norms, out=np.zeros_like(norms), where=norms > 0)
        return np.where(self.varies, correlations.clip(-1, 1), np.nan)

    def lowest_rank(self, threshold: float) -> int:
        """The last rank, going down from full rank, before some sensor's similarity falls below the threshold."""
        failing = np.flatnonzero((self.similarity[:-1] < threshold).any(axis=1)) + 1
        return int(failing.max(initial=0)) + 1

    def rebuild(self, ranks: np.ndarray, threshold: float = -1.0) -> np.ndarray:
        """Each row at its own rank. A sensor that is constant, or below the threshold at that rank, stays real."""
        used = np.arange(len(self.loadings)) < ranks[:, None]
        rebuilt = (self.patterns * used) @ self.loadings * self.scale + self.centre
        changes = (self.similarity[ranks - 1] >= threshold) & (ranks < self.full_rank)[:, None]
        return np.where(changes, rebuilt, self.block)

    def table(self, sensors: pd.Index) -> pd.DataFrame:
        ranks = pd.RangeIndex(1, self.full_rank + 1, name="rank")
        return pd.DataFrame(self.similarity.T, index=sensors, columns=ranks)


def spread(rows: np.ndarray) -> np.ndarray:
    """Each sensor's standard deviation, or 1 where it is constant, so that dividing by it is safe."""
    deviation = rows.std(axis=0)
    return np.where((rows.max(axis=0) > rows.min(axis=0)) & (deviation > 0), deviation, 1.0)


def similarity_table(block: pd.DataFrame | ArrayLike, *, standardise: bool = False) -> pd.DataFrame:
    """How closely each column follows its real values at each rank (columns x ranks); NaN for a constant column.

    The paper calls this cosine similarity, but its printed values are Pearson correlations.
    `standardise=True` gives the table of the default IMSDA variant.

    >>> similarity_table([[1, 5, 2], [2, 3, 9], [4, 4, 1]]).round(2)[3].tolist()
    [1.0, 1.0, 1.0]
    """
    frame = pd.DataFrame(block)
    return _decompose(frame, standardise).table(frame.columns)


def reconstruct(block: pd.DataFrame | ArrayLike, rank: int, *, standardise: bool = False) -> pd.DataFrame:
    """The block rebuilt from its `rank` strongest singular values. Constant columns keep their value.

    >>> reconstruct([[1, 2], [2, 4], [3, 6]], rank=1).round(6)[1].tolist()
    [2.0, 4.0, 6.0]
    """
    frame = pd.DataFrame(block)
    decomposition = _decompose(frame, standardise)
    if not 1 <= rank <= decomposition.full_rank:
        raise InputError(f"This block has ranks 1 to {decomposition.full_rank}, so it cannot be rebuilt at {rank}.")
    return pd.DataFrame(decomposition.rebuild(np.full(len(frame), rank)), index=frame.index, columns=frame.columns)


def _decompose(frame: pd.DataFrame, standardise: bool) -> Decomposition:
    values = frame.to_numpy(dtype=float)
    if not np.isfinite(values).all():
        raise InputError("The block has empty or infinite cells. Fill them, or leave those columns out.")
    return Decomposition(values, spread(values) if standardise else None)
