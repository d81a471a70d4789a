from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from sensaug.augment.base import Augmentation, Signals


class Mixup(Augmentation):
    """Blend each segment with one whose targets are close (C-Mixup). `strength` is the partner's largest share.

    With `segment=1` it blends single rows, which suits plain tables.
    """

    label = "C-Mixup"
    max_strength = 1.0
    needs_targets = True
    uses_time = False
    strength: float = 0.5
    segment: int | None = 20

    def apply(self, signals: Signals, rng: np.random.Generator) -> Signals:
        length = self.segment_length(len(signals.values))
        count = len(signals.values) // length
        kept = signals.rows(np.arange(count * length))
        pieces = kept.values.reshape(count, length, -1)
        targets = pieces[:, :, signals.n_inputs :]
        known = np.isfinite(targets).sum(axis=1)
        level = np.nansum(targets, axis=1) / np.maximum(known, 1)
        # Segments without a target are put far away, so that they pair up with each other.
        level = np.where(known, level / (level.std(axis=0) + 1e-12), -1e15)
        neighbours = min(count, 20)
        closest = KDTree(level).query(level, k=range(1, neighbours + 1))[1]
        partner = closest[np.arange(count), rng.integers(neighbours, size=count)]
        share = rng.uniform(0, self.strength, (count, 1, 1)).astype(pieces.dtype) * ~signals.fixed
        return replace(kept, values=(pieces + share * (pieces[partner] - pieces)).reshape(kept.values.shape))
