"""What came before a row, at several time scales."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
lazy from scipy.signal import lfilter

from sensaug.data.index import runs
from sensaug.features.window import Window


class SensorMemory(Window):
    """The window, and each channel's backward mean over about each of `scales` steps.

    `window=0` says that the rows are unrelated, so there is no memory. `reach` counts the window only.

    >>> Memory([1, 0], scales=[2]).transform(pd.DataFrame({"load": [0, 8, 8]})).to_dict("list")
    {'load@-1': [0.0, 0.0, 8.0], 'load': [0.0, 8.0, 8.0], 'load@mean2': [0.0, 4.0, 6.0]}
    """

    def __init__(self, window: int | Sequence[int] = 2, scales: Sequence[int] = (8, 32, 128, 512)) -> None:
        self.window = window
        self.scales = scales

    def blocks(self, values: np.ndarray, table: pd.DataFrame) -> Iterator[tuple[list[str], np.ndarray]]:
        yield from super().blocks(values, table)
        for scale in self.scales if any(self.reach) else ():
            yield [f"{channel}@mean{scale}" for channel in table.columns], long_mean(values, table, scale)


# `make_pipeline` names each step after its class, and a Pipeline reserves the name "memory".
Memory = SensorMemory


def long_mean(values: np.ndarray, table: pd.DataFrame, scale: float) -> np.ndarray:
    """The exponential mean up to and including each step, for `values` with a row per channel and a column per step.

    Each of the table's runs starts as if its first reading had always held. After 16 times `scale` steps, a reading
    is forgotten to float32's precision.
    """
    means = np.empty_like(values)
    new, old = np.array([1 / scale]), np.array([1, 1 / scale - 1])
    for run in runs(table):
        first = values[:, run][:, :1]
        means[:, run] = first + lfilter(new, old, values[:, run] - first)
    return means
