"""Cutting a labelled stream into consecutive blocks that share nothing, and saying what each row is to predict."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from sensaug.data.options import seconds_in
from sensaug.data.streams import NO_GROUP, Stream
from sensaug.messages import InputError
from sensaug.models.features import LOOKBACK
from sensaug.study.failure_jobs import Block

MIN_BLOCK_ROWS = 4 * LOOKBACK


@dataclass(frozen=True)
class Horizon:
    """How far ahead to warn: `rows` always, and `seconds` too if it was given as a time."""

    rows: int
    seconds: float | None

    @classmethod
    def of(cls, given: int | float | str | None, stream: Stream) -> "Horizon":
        if given is None or isinstance(given, int):
            return cls(given or 0, None)
        if stream.step_seconds is None:
            raise InputError("`horizon` as a time needs a time column in order. Set `time`, or give a number of rows.")
        if (seconds := seconds_in(given)) < 0.999 * stream.step_seconds:
            raise InputError(f"`horizon` is shorter than one step of the data, {stream.step_seconds:g} s.")
        return cls(math.ceil(seconds / stream.step_seconds - 1e-6), seconds)


def model_inputs(stream: Stream) -> pd.DataFrame:
    """The inputs, with the group among them as text, so that one model serves all groups."""
    if stream.group is None:
        return stream.table
    return stream.table.assign(
        **{str(stream.group_column): pd.Series(stream.group).mask(stream.group == NO_GROUP).array}
    )


def cut_blocks(stream: Stream, count: int, horizon: Horizon) -> list[Block]:
    """Equal blocks. Their edges depend on no label, and each block's labels on no other block."""
    # The copy joins the columns in memory, which makes every fit's encoding faster.
    table = model_inputs(stream).reset_index(drop=True).copy()
    if len(table) < count * (MIN_BLOCK_ROWS + 2 * horizon.rows):
        raise InputError(f"The stream has only {len(table)} rows: too few to cut into {count} `blocks`.")
    blocks = []
    for number, (start, stop) in enumerate(pairwise(len(table) * np.arange(count + 1) // count)):
        inner = stream.starts[(stream.starts > start) & (stream.starts < stop)] - start
        starts, rows = np.append(0, inner), slice(start, stop)
        failed, usable = stream.failed[rows] & stream.known[rows], stream.known[rows].copy()
        clock = np.arange(stop - start, dtype=float) if stream.seconds is None else stream.seconds[rows]
        failure, lead = _incidents(failed, usable, starts), np.zeros(stop - start)
        if horizon.rows:
            failure, lead = _warning_rows(failure, clock, starts, horizon)
            # A warning comes too late on the failure itself, and the last rows' future lies in the next block.
            usable &= ~failed
            usable[-horizon.rows :] &= failure[-horizon.rows :] >= 0
        last_failure = np.maximum.accumulate(np.where(failed, clock, -np.inf))
        blocks.append(Block(number, table.iloc[rows], starts, failure, usable, lead, clock - last_failure))
    return blocks


def _incidents(failed: np.ndarray, known: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Numbers the failures. A label that flickers or has empty cells within one gap-free run is still one failure."""
    rows = np.flatnonzero(failed)
    apart = np.diff(np.cumsum(known)[rows], prepend=-2 * LOOKBACK) > LOOKBACK
    new_run = np.diff(np.searchsorted(starts, rows, side="right"), prepend=0) > 0
    numbers = np.full(len(failed), -1)
    numbers[rows] = np.cumsum(apart | new_run) - 1
    return numbers


def _warning_rows(
    failure: np.ndarray, clock: np.ndarray, starts: np.ndarray, horizon: Horizon
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the failure that begins within the horizon (or -1), and how long until it does."""
    row = np.arange(len(failure))
    onsets = np.flatnonzero(np.diff(np.maximum.accumulate(failure), prepend=-1))
    upcoming = np.searchsorted(onsets, row, side="right")
    onset = np.append(onsets, 0)[upcoming]
    lead = clock[onset] - clock
    if horizon.seconds is None:
        run = np.searchsorted(starts, row, side="right")
        near = (onset - row <= horizon.rows) & (run[onset] == run)
    else:
        near = lead <= horizon.seconds * 1.001
    return np.where(near & (upcoming < len(onsets)) & (failure < 0), upcoming, -1), lead
