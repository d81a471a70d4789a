"""IMSDA's passes over the failures of one group."""

from collections.abc import Iterator
from itertools import count
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd

from sensaug.augment.low_rank import Decomposition, spread

# Two rows can only be rebuilt as themselves.
MIN_FAILURES = 3
# The default variant's blocks are short, so that in a drifting stream a failure is rebuilt from those like it.
MAX_BLOCK_ROWS = 16
# Rebuilding every sensor pulls all new rows towards their mean, which a detector can take for a sign of failure.
REBUILT_SHARE = 0.5
# After this many passes in a row without a new row, a group is taken to have no more to give.
MAX_BARREN_PASSES = 20


class Row(NamedTuple):
    readings: np.ndarray
    real_row: int
    rank: int
    pass_number: int
    copy: bool


class _Block(NamedTuple):
    members: np.ndarray
    decomposition: Decomposition
    ranks: range


class GroupRun:
    """Steps 3 and 4 of the paper's algorithm for the failures of one group."""

    def __init__(
        self, real: np.ndarray, rows: np.ndarray, threshold: float, published: bool, random: np.random.Generator
    ) -> None:
        self.real, self.rows, self.threshold, self.published, self.random = real, rows, threshold, published, random
        self.present = np.isfinite(real)
        self.filled = real.astype(float)
        if not self.present.all():
            medians = pd.DataFrame(self.filled).where(self.present).median().fillna(0).to_numpy()
            self.filled = np.where(self.present, self.filled, medians)
        self.scale = spread(self.filled)
        self.seen = set(self._fingerprints(real))

        # The paper wants fewer rows than sensors, and one more row is needed to have any left after the first.
        self.most_rows = max(real.shape[1] - 1, 2) if published else MAX_BLOCK_ROWS
        consecutive = np.array_split(np.arange(len(real)), ceil(len(real) / self.most_rows))
        self.first_blocks = self._decompose(consecutive)

    def make(self, amount: int | None, passes: int | None) -> list[Row]:
        """Exactly `amount` rows, or else all that `passes` passes give."""
        made: list[Row] = []
        last_fruitful = 0
        for number in count(1):
            if len(made) == amount or number > (passes or last_fruitful + MAX_BARREN_PASSES):
                break
            blocks = self.first_blocks if number == 1 else self._decompose(self._draw_blocks())
            for row in self._one_pass(blocks, number):
                made.append(row)
                last_fruitful = number
                if len(made) == amount:
                    break
        made.sort(key=lambda row: (row.pass_number, row.rank, row.real_row))
        if amount is not None:
            repeated = np.resize(self.random.permutation(len(self.real)), amount - len(made))
            made += [Row(self.real[member], self.rows[member], 0, 0, True) for member in repeated]
        return made

    def _draw_blocks(self) -> list[np.ndarray]:
        """Other blocks that cover the failures. Their size varies too, or a small group would have only one."""
        total = len(self.real)
        largest = min(total, self.most_rows)
        size = self.random.integers(min(max(largest // 2, MIN_FAILURES), largest), largest + 1)
        if self.published:
            order = self.random.permutation(total)
        else:
            order = np.roll(np.arange(total), self.random.integers(total))
        # The last block is filled up from the first.
        return list(np.sort(np.resize(order, (ceil(total / size), size)), axis=1))

    def _decompose(self, blocks: list[np.ndarray]) -> list[_Block]:
        """Each block with its SVD and the ranks to rebuild it at."""
        if self.real.shape[1] == 0:
            return []
        if self.published:
            parts = [(members[1:], Decomposition(self.filled[members[1:]])) for members in blocks if len(members) > 1]
            lowest = max(svd.lowest_rank(self.threshold) for _, svd in parts)
            return [_Block(members, svd, range(lowest, svd.full_rank + 1)) for members, svd in parts]
        # Among hundreds of sensors some always fail the threshold. They stay real, and do not veto the rank.
        parts = [(members, Decomposition(self.filled[members], self.scale)) for members in blocks]
        return [_Block(members, svd, range(1, svd.full_rank)) for members, svd in parts]

    def _one_pass(self, blocks: list[_Block], number: int) -> Iterator[Row]:
        """The rows of a pass, built in rounds of one per failure, so that stopping early favours no failure or rank."""
        turns = [self.random.permuted(np.tile(block.ranks, (len(block.members), 1)), axis=1).T for block in blocks]
        keep_copies = self.published and number == 1
        for turn in range(max(map(len, turns), default=0)):
            due = [(block, ranks[turn]) for block, ranks in zip(blocks, turns, strict=True) if turn < len(ranks)]
            members = np.concatenate([block.members for block, _ in due])
            ranks = np.concatenate([ranks for _, ranks in due])
            rebuilt = np.vstack([self._rebuild(block.decomposition, ranks) for block, ranks in due])
            readings = np.where(self.present[members], rebuilt, self.real[members]).astype(self.real.dtype)
            fingerprints = self._fingerprints(readings)
            # A failure that is in two blocks still gets one turn.
            _, once_each = np.unique(members, return_index=True)
            for at in self.random.permutation(once_each):
                is_copy = fingerprints[at] in self.seen
                self.seen.add(fingerprints[at])
                if keep_copies or not is_copy:
                    yield Row(readings[at], self.rows[members[at]], ranks[at], number, is_copy)

    def _rebuild(self, svd: Decomposition, ranks: np.ndarray) -> np.ndarray:
        rebuilt = svd.rebuild(ranks, self.threshold)
        if self.published:
            return rebuilt
        in_range = rebuilt.clip(svd.block.min(axis=0), svd.block.max(axis=0))
        return np.where(self.random.random(rebuilt.shape) < REBUILT_SHARE, in_range, svd.block)

    def _fingerprints(self, readings: np.ndarray) -> list[int]:
        """A hash per row, the same for rows that differ only by rounding error."""
        millionths = np.rint((readings - self.filled[0]) / self.scale * 1e6)
        # Adding zero turns -0.0 into 0.0, which has other bytes.
        return [hash(row.tobytes()) for row in np.where(np.isfinite(millionths), millionths + 0.0, np.inf)]
