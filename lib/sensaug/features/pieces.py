"""Applying a fitted pipeline of features to a long table, without ever holding all of its features."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from sensaug.data.index import run_bounds

PIECE_VALUES = 4_000_000
# No feature remembers more than this many steps.
HISTORY = 8192


def reach_of(features: Pipeline) -> tuple[int, int]:
    """How many earlier and later steps a row needs."""
    before, after = np.sum([getattr(step, "reach", (0, 0)) for _, step in features.steps], axis=0).tolist()
    return before, after


def has_later_steps(features: Pipeline, X: pd.DataFrame) -> np.ndarray:
    """False for the newest rows of each run, whose prediction would rest on steps that have not come yet."""
    return run_bounds(X)[1] - np.arange(len(X)) >= reach_of(features)[1]


def in_pieces(features: Pipeline, X: pd.DataFrame, rows: np.ndarray | None = None) -> Iterator[pd.DataFrame]:
    """The features at the sorted positions `rows`, each with its history in X. Only the last step makes tables wide."""
    rows = np.arange(len(X)) if rows is None else rows
    signals = features[:-1].transform(X) if len(features) > 1 else X
    first, last = run_bounds(X)
    before, after = reach_of(features)
    length = max(2 * HISTORY, PIECE_VALUES // signals.shape[1])
    for piece in np.split(rows, np.flatnonzero(np.diff(rows // length)) + 1):
        start, stop = max(first[piece[0]], piece[0] - before - HISTORY), min(last[piece[-1]], piece[-1] + after) + 1
        table = features[-1].transform(signals.iloc[start:stop])
        table = pd.DataFrame(table).set_axis(X.index[start:stop])
        yield table if len(piece) == len(table) else table.iloc[piece - start]
