"""A fitted model as it is tested and handed over."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sensaug.models.blend import predictions


@dataclass(repr=False)
class Ensemble:
    """A fitted model per seed. A detector has its `alarm`, and a regression the `band` that holds 90% of its misses."""

    repeats: list[Any]
    alarm: Any = None
    band: np.ndarray | None = None  # the lower and the upper end, by target

    def raw(self, table: pd.DataFrame) -> np.ndarray:
        """By repeat, row and target."""
        return np.stack([predictions(model, table) for model in self.repeats])

    def calibrated(self, raw: np.ndarray, index: pd.Index) -> np.ndarray:
        """A detector's chances. They depend on the rows before, so this takes whole runs."""
        if self.alarm is None:
            return raw
        return np.stack([self.alarm.predict(pd.Series(one[:, 0], index))[["chance"]].to_numpy() for one in raw])
