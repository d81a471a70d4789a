from dataclasses import replace

import numpy as np

from sensaug.augment.base import Augmentation, Signals


class Noise(Augmentation):
    """Add independent Gaussian noise to each input. `strength` is its size relative to that input's spread."""

    label = "Noise"
    other_strengths = (0.01, 0.3)
    uses_time = False
    strength: float = 0.05

    def apply(self, signals: Signals, rng: np.random.Generator) -> Signals:
        spread = signals.values.std(axis=0, dtype=float)
        if np.isnan(spread[signals.free_inputs]).any():
            spread = np.ma.masked_invalid(signals.values).std(axis=0).filled(0)
        noise = _gaussian(signals.values.size, rng).reshape(signals.values.shape)
        noise *= np.where(signals.free_inputs, self.strength * spread, 0).astype(np.float32)
        return replace(signals, values=signals.values + noise)


def _gaussian(count: int, rng: np.random.Generator) -> np.ndarray:
    """The Box-Muller transform, which runs on vector instructions and so beats `rng.standard_normal`."""
    pairs = rng.random((2, (count + 1) // 2), dtype=np.float32)
    radius, angle = np.sqrt(-2 * np.log(1 - pairs[0])), 2 * np.pi * pairs[1]
    np.cos(angle, out=pairs[0])
    np.sin(angle, out=pairs[1])
    pairs *= radius
    return pairs.ravel()[:count]
