from dataclasses import dataclass, replace

import numpy as np

from sensaug.augment.base import Augmentation, Signals


@dataclass(frozen=True, kw_only=True)
class Noise(Augmentation):
    """Add independent Gaussian noise to each input. `strength` is its size relative to that input's spread."""

    label = "Noise"
    other_strengths = (0.01, 0.3)
    uses_time = False
    uses_segments = False
    strength: float = 0.05

    def apply(self, signals: Signals, rng: np.random.Generator) -> Signals:
        # Some thousands of rows give the spread closely enough, at a fraction of the cost of all.
        sample = signals.values[:: max(1, len(signals.values) // 20_000)]
        spread = sample.std(axis=0)
        if np.isnan(spread).any():
            spread = np.ma.masked_invalid(sample).std(axis=0).filled(0)
        size = (self.strength * spread * signals.free_inputs).astype(signals.values.dtype)
        values = rng.standard_normal(signals.values.shape, dtype=np.float32) * size
        values += signals.values
        return replace(signals, values=values)
