"""Windows over recordings, kept as positions so that they take no more memory than the recordings do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

BATCH_VALUES = 4_000_000


@dataclass(frozen=True)
class Windows:
    """Acts as a matrix with a row per window: `width` consecutive steps of all channels, the oldest step first."""

    steps: np.ndarray
    first: np.ndarray  # each window's first row in `steps`
    width: int

    @classmethod
    def over(cls, runs: Sequence[np.ndarray], before: int, after: int) -> "Windows":
        """A window per row. Each run's end rows are repeated, so that no window reaches into another run."""
        lengths = [len(run) for run in runs]
        pieces = [piece for run in runs for piece in (run[:1].repeat(before, 0), run, run[-1:].repeat(after, 0))]
        first = np.arange(sum(lengths)) + (before + after) * np.repeat(np.arange(len(runs)), lengths)
        return cls(np.concatenate(pieces, dtype=np.float32), first, before + after + 1)

    @classmethod
    def joined(cls, parts: Sequence["Windows"]) -> "Windows":
        offsets = np.cumsum([0, *(len(part.steps) for part in parts[:-1])])
        first = np.concatenate([part.first + offset for part, offset in zip(parts, offsets, strict=True)])
        return cls(np.concatenate([part.steps for part in parts]), first, parts[0].width)

    @classmethod
    def of_rows(cls, matrix: np.ndarray) -> "Windows":
        return cls(np.ascontiguousarray(matrix, dtype=np.float32), np.arange(len(matrix)), 1)

    @property
    def columns(self) -> int:
        return self.width * self.steps.shape[1]

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, rows: slice | np.ndarray) -> np.ndarray:
        every_window = np.lib.stride_tricks.sliding_window_view(self.steps.ravel(), self.columns)
        return every_window[:: self.steps.shape[1]][self.first[rows]]

    def only(self, rows: np.ndarray) -> "Windows":
        return replace(self, first=self.first[rows])

    def batches(self) -> Iterator[np.ndarray]:
        size = max(1, BATCH_VALUES // self.columns)
        for start in range(0, len(self), size):
            yield self[start : start + size]
