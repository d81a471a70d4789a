"""Splitting recordings into training, validation and test data. Augmentation comes only afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from sensaug.data.recordings import Recording, Recordings
from sensaug.messages import InputError, counted, listed
from sensaug.scoring.intervals import memory_steps
from sensaug.study.regression_jobs import Spans

TEST_SHARE = 0.2
MIN_ROWS = 30
MOST_BLOCKS = 12
FEWEST_BLOCKS = 4


@dataclass(frozen=True)
class Fold:
    train: Spans
    held_out: Spans


def spans_of(recordings: Sequence[Recording], kept: np.ndarray | None = None) -> Spans:
    """The gap-free stretches of the rows in the mask `kept`, or of all rows."""
    offsets = np.cumsum([0, *(len(recording.table) for recording in recordings)])
    kept = np.ones(offsets[-1], dtype=bool) if kept is None else kept
    edges = [recording.starts + offset for recording, offset in zip(recordings, offsets, strict=False)]
    cuts = np.unique(np.concatenate([*edges, np.flatnonzero(np.diff(kept)) + 1, offsets])).tolist()
    return tuple((start, stop) for start, stop in pairwise(cuts) if kept[start])


def hold_out_test(data: Recordings, gap: int) -> tuple[Recordings, str]:
    """The recordings with a test set, and a sentence that says what it is."""
    if data.test:
        return data, f"The test data is {listed(one.name for one in data.test)}, as set by `test`."
    parts = list(dict.fromkeys(recording.part for recording in data.train))
    if len(parts) > 1:
        last = parts[-_held_out_count(len(parts)) :]
        train = [recording for recording in data.train if recording.part not in last]
        test = [recording for recording in data.train if recording.part in last]
    elif len(data.train) > 1:
        count = _held_out_count(len(data.train))
        train, test = data.train[:-count], data.train[-count:]
    else:
        whole = data.train[0]
        first = round((1 - TEST_SHARE) * len(whole.table))
        if first - gap < MIN_ROWS:
            raise InputError(f"{whole.name} has only {len(whole.table)} rows: too few to train, choose and test on.")
        train = [_rows_of(whole, 0, first - gap, whole.name)]
        test = [_rows_of(whole, first, len(whole.table), f"the last {TEST_SHARE:.0%} of {whole.name}")]
    sentence = f"No `test` was given, so the study held out {listed(one.name for one in test)} as test data."
    return replace(data, train=train, test=test), sentence


def validation_folds(data: Recordings, most: int, gap: int) -> tuple[list[Fold], str]:
    """Folds that imitate the test. With `data.validation`, the held-out spans count rows of those recordings."""
    known_parts = {recording.part for recording in data.train}
    test_parts = {recording.part for recording in data.test}
    if data.validation:
        if borrowed := sorted({recording.part for recording in data.validation} & test_parts - known_parts):
            raise InputError(
                f"`validation` repeats the test part {listed(borrowed)}, which would let it steer the choice. "
                "Validate on another part, or leave `validation` out."
            )
        names = listed(recording.name for recording in data.validation)
        return [Fold(spans_of(data.train), spans_of(data.validation))], f"Choices were made on {names}."

    lengths = [len(recording.table) for recording in data.train]
    test_is_known = test_parts <= known_parts and len(data.train) > len(known_parts)
    units = [recording.name if test_is_known else recording.part for recording in data.train]
    if len(distinct := list(dict.fromkeys(units))) > 1:
        count = min(most, len(distinct))
        fold_of_row = np.repeat([distinct.index(unit) * count // len(distinct) for unit in units], lengths)
        masks = [(fold_of_row != fold, fold_of_row == fold) for fold in range(count)]
        kind = "recordings" if test_is_known else "parts"
        sentence = f"Choices were made in {count} rounds, each of which withheld whole training {kind}."
    else:
        row, length = np.concatenate([np.arange(length) for length in lengths]), np.repeat(lengths, lengths)
        bounds = [(fold * length // most, (fold + 1) * length // most) for fold in range(most)]
        masks = [((row < low - gap) | (row >= high + gap), (row >= low) & (row < high)) for low, high in bounds]
        sentence = (
            f"Choices were made in {most} rounds, each of which withheld the same stretch of every training "
            f"recording, with a gap of {counted(gap, 'step')}. This only approximates a new part."
        )
    complete = np.concatenate([recording.table[data.targets].notna().all(axis=1) for recording in data.train])
    if any((train & complete).sum() < MIN_ROWS / 2 or not (held & complete).any() for train, held in masks):
        raise InputError(
            f"Only {complete.sum()} training rows have all their targets: too few for every validation round to "
            "have some. Give more data, or lower `folds` or `window`."
        )
    return [Fold(spans_of(data.train, train), spans_of(data.train, held)) for train, held in masks], sentence


def first_share(spans: Spans, share: float) -> Spans:
    """What there would be if recording had stopped after this share of the rows."""
    left, kept = max(MIN_ROWS, round(share * sum(stop - start for start, stop in spans))), []
    for start, stop in spans:
        if left > 0:
            kept.append((start, min(stop, start + left)))
        left -= stop - start
    return tuple(kept)


def blockings(test: Sequence[Recording], scored: np.ndarray, differences: np.ndarray, width: int) -> list[np.ndarray]:
    """Ways to cut the `scored` test rows into blocks that are close to independent; none if there are too few.

    Repeats of a part err at the same places, so a stretch takes the same fraction of every recording.
    It is several times as long as the `differences` between two arms stay alike.
    """
    lengths = [len(recording.table) for recording in test]
    parts = np.unique([recording.part for recording in test], return_inverse=True)[1]
    by_part = np.repeat(parts, lengths)[scored]
    stretches = min(MOST_BLOCKS, max(lengths) // max(10, 2 * width, 4 * memory_steps(differences)))
    fraction = np.concatenate([np.arange(length) / length for length in lengths])[scored]
    by_stretch = (fraction * stretches).astype(int)
    part_count = len(np.unique(by_part))
    if part_count >= MOST_BLOCKS:
        return [by_part * min(part_count, 4 * MOST_BLOCKS) // (by_part.max() + 1)]
    if len(np.unique(by_stretch)) < FEWEST_BLOCKS:
        return [by_part] if part_count >= FEWEST_BLOCKS else []
    return [by_stretch, by_part] if part_count >= 3 else [by_stretch]


def _held_out_count(available: int) -> int:
    return max(1, round(TEST_SHARE * available))


def _rows_of(recording: Recording, start: int, stop: int, name: str) -> Recording:
    inner = recording.starts[(recording.starts > start) & (recording.starts < stop)] - start
    rows = slice(start, stop)
    return Recording(name, recording.part, recording.table.iloc[rows], np.append(0, inner), recording.rows[rows])
