"""Bringing inputs to a common scale."""

import numpy as np


def some_rows(rows: int, most: int, seed: int | None = 0) -> np.ndarray | slice:
    """All rows, or `most` random ones in order. A fixed stride could fall in step with a machine's cycle."""
    return slice(None) if rows <= most else np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))


def centre_and_scale(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation, which is 1 for a constant column."""
    scale = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0, dtype=float), 1.0)
    return values.mean(axis=0, dtype=float).astype(np.float32), scale.astype(np.float32)
