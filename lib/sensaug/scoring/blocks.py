"""Ways to cut test rows into blocks that are close to independent. A blocking gives each row's block, from 0."""

import numpy as np
import pandas as pd
from scipy import fft

from sensaug.data.groups import numbered, recording_numbers, steps, stretches, whole_units

MOST_BLOCKS = 12
FEWEST_BLOCKS = 4
FEWEST_UNITS = 3


def regression_blockings(test: pd.DataFrame, differences: np.ndarray, width: int) -> list[np.ndarray]:
    """Stretches, whole parts and whole assets, as far as there are enough of each; none if the data is too short.

    Repeats of a part err at the same places, so a stretch takes the same fraction of every recording.
    It is several times as long as the `differences` between two arms (rows by targets) stay alike.
    """
    units = [unit for level in ("part", "asset") if (unit := numbered(test, level)).max() + 1 >= FEWEST_UNITS]
    blockings = [whole_units(unit, 4 * MOST_BLOCKS) for unit in units]
    most_units = max((unit.max() + 1 for unit in units), default=0)
    if most_units >= MOST_BLOCKS:
        return blockings
    recording = recording_numbers(test)
    spans = pd.Series(steps(test)).groupby(recording).agg(["min", "max", "size"])
    by_window = (spans["max"] - spans["min"] + 1).max() // (2 * width)
    count = min(MOST_BLOCKS, by_window, spans["size"].max() // max(10, 4 * memory_steps(differences)))
    if count >= FEWEST_BLOCKS:
        return [stretches(recording, count), *blockings]
    return blockings if most_units >= FEWEST_BLOCKS else []


def failure_blockings(test: pd.DataFrame, failure: np.ndarray) -> list[np.ndarray]:
    """Consecutive blocks with equally many whole failures, at least two each, and whole assets if enough fail."""
    failed, asset = failure >= 0, numbered(test, "asset")
    failing_assets = len(np.unique(asset[failed]))
    by_asset = [whole_units(asset, MOST_BLOCKS, failed)] if failing_assets >= FEWEST_UNITS else []
    if failing_assets >= MOST_BLOCKS:
        return by_asset
    latest = np.zeros(len(failure), dtype=int)
    latest[failed] = pd.factorize(failure[failed])[0]
    count = min(MOST_BLOCKS, (latest.max() + 1) // 2)
    return [whole_units(np.maximum.accumulate(latest), count), *by_asset] if count >= 2 else []


def memory_steps(series: np.ndarray) -> int:
    """After how many steps a series (rows by columns) has mostly forgotten its past: the worst column's figure."""
    centred, size = (series - series.mean(axis=0)).T, fft.next_fast_len(2 * len(series), real=True)
    covariance = fft.irfft(np.abs(fft.rfft(centred, size)) ** 2, size)[:, : len(series)]
    return int(np.argmax(covariance <= covariance[:, :1] / np.e, axis=1).max())
