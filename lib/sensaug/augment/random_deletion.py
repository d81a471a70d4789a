import numpy as np

from sensaug.augment.base import Augmentation, Signals


class RandomDeletion(Augmentation):
    """Delete random steps, which compresses time at those points. `strength` is the share deleted."""

    label = "Random deletion"
    other_strengths = (0.5, 0.9)
    max_strength = 0.99
    strength: float = 0.1

    def apply(self, signals: Signals, rng: np.random.Generator) -> Signals:
        steps = len(signals.values)
        kept = np.ones(steps, dtype=bool)
        kept[rng.choice(steps, int(self.strength * steps), replace=False, shuffle=False)] = False
        return signals.rows(np.flatnonzero(kept))
