"""Finds rows that occur on both sides of a split, even if rounded differently or under other times.

A nearest-neighbour search proposes a few ways to lay each recording over another, so that the work grows only in
step with their number. Each proposal is then checked cell by cell.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from sensaug.data.groups import recording_name, recording_numbers, seconds
from sensaug.messages import Finding, InputError, listed

STRETCH = 8  # fewer rows agree by chance
FEWEST_ROWS = 16
PROBES = 64
NEIGHBOURS = 12
DIMENSIONS = 8
TEST, UNUSED = -1, -2


def check_overlap(table: pd.DataFrame, side: np.ndarray) -> list[Finding]:
    """Refuses a recording that is largely a copy of one on another side, and reports a smaller overlap.

    `side` is TEST, UNUSED or, for a training row, the number of the validation round that withholds it.
    """
    table, side = table[side != UNUSED].select_dtypes("number"), side[side != UNUSED]
    recording = recording_numbers(table)
    piece = np.cumsum(np.diff(2 * recording + (side == TEST), prepend=-1) != 0) - 1
    if table.empty or piece[-1] == 0:
        return []
    values, pairs = table.to_numpy(dtype=float), []
    moving = np.append(False, ((values[1:] > values[:-1]) | (values[1:] < values[:-1])).any(axis=1))
    moving_rows = np.bincount(piece, moving)
    for first, second in _proposals(values, seconds(table), piece, side, moving):
        shared = (_copied(values, first, second) & (side[first] != side[second])).sum()
        if shared < FEWEST_ROWS or (share := shared / moving_rows[piece[[first[0], second[0]]]].min()) < 0.05:
            continue
        pair = " and ".join(
            f"{recording_name(table, row)} in the {'test' if side[row] == TEST else 'training'} data"
            for row in (first[0], second[0])
        )
        if share >= 0.5 and recording[first[0]] != recording[second[0]]:
            raise InputError(f"{pair} are the same recording, wholly or in large part. Leave one of the two out.")
        pairs.append(pair)
    text = f"Some rows occur on both sides of a split: {listed(dict.fromkeys(pairs), 3)}."
    return [Finding(text, "Cut the shared rows from one.", blocks_helps=True)] if pairs else []


def _proposals(
    values: np.ndarray, times: np.ndarray, piece: np.ndarray, side: np.ndarray, moving: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Positions in two pieces that may hold the same rows: at a fixed offset, or at equal times."""
    rng, edges = np.random.default_rng(0), np.searchsorted(piece, np.arange(piece[-1] + 2))
    columns = map(pd.Series, values.T)
    scaled = np.array([((one - one.mean()) / one.std()).fillna(0).to_numpy(np.float32) for one in columns]).T
    sketch = np.zeros((len(values), DIMENSIONS), dtype=np.float32)
    for lag in range(STRETCH):
        latest = scaled @ rng.standard_normal((values.shape[1], DIMENSIONS), dtype=np.float32)
        sketch += np.roll(latest, lag, axis=0)

    whole = np.arange(len(values)) - edges[piece] >= STRETCH - 1
    for one, other, offset in _best_matches(sketch, moving & whole, piece, side):
        first = np.arange(max(edges[one], edges[other] - offset), min(edges[one + 1], edges[other + 1] - offset))
        yield first, first + offset

    # A copy that lacks some rows has no fixed offset. Here, only rows of one moment are near each other.
    moment = pd.factorize(times.round(6))[0]
    repeated = (moment >= 0) & (np.bincount(moment + 1)[moment + 1] > 1)
    sketch = np.column_stack([1e4 * moment, latest[:, :3]])
    for one, other in {match[:2] for match in _best_matches(sketch, moving & repeated, piece, side)}:
        moments = (moment[edges[at] : edges[at + 1]] for at in (one, other))
        _, first, second = np.intersect1d(*moments, return_indices=True)
        yield edges[one] + np.sort(first), edges[other] + np.sort(second)


def _best_matches(
    sketch: np.ndarray, usable: np.ndarray, piece: np.ndarray, side: np.ndarray
) -> list[tuple[int, int, int]]:
    """Pairs of pieces with an offset: per piece, the match that most of its probes find, and the closest one."""
    rows = np.flatnonzero(usable)
    if len(rows) < FEWEST_ROWS:
        return []
    chance = np.minimum(PROBES / np.bincount(piece[rows])[piece[rows]], 0.5)
    probes = rows[np.random.default_rng(0).random(len(rows)) < chance]
    distance, found = KDTree(sketch[rows], balanced_tree=False).query(sketch[probes], NEIGHBOURS, eps=2)
    here, there = np.repeat(probes, NEIGHBOURS), rows[found.ravel()]
    matches = pd.DataFrame(
        {"probe": here, "one": piece[here], "other": piece[there], "offset": there - here, "far": distance.ravel()}
    )[(piece[here] != piece[there]) & (side[here] != side[there])].drop_duplicates("probe")
    votes = matches.groupby(["one", "other", "offset"], as_index=False)["far"].agg(["size", "min"])
    most, closest = votes.sort_values(["size", "min"], ascending=[False, True]), votes.sort_values("min")
    best = pd.concat([most.drop_duplicates("one"), closest.drop_duplicates("one")])[["one", "other", "offset"]]
    return sorted({(a, b, by) if a < b else (b, a, -by) for a, b, by in best.to_numpy().tolist()})


def _copied(values: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Which of these pairs of rows agree in every column, in a stretch in which the machine is not at rest."""
    none, same, columns = np.zeros(len(first), dtype=bool), np.ones(len(first), dtype=bool), []
    # Repeats share their commanded inputs, so the targets, which come last, tell them apart soonest.
    for column in values.T[::-1]:
        if same.sum() < FEWEST_ROWS:
            return none
        one, other = column[first], column[second]
        agree = _rounds_to(one, other) | _rounds_to(other, one) | np.isnan(one + other)
        same &= agree
        columns.append((agree, _changes(one), _changes(other)))
    agrees, changes, other_changes = (np.array(of) for of in zip(*columns, strict=True))
    moving = np.flatnonzero((changes * other_changes != 0).any(axis=0))
    streak = np.cumsum(~same)[moving]
    copied = moving[same[moving] & (np.bincount(streak)[streak] >= STRETCH)]
    if len(copied) < FEWEST_ROWS:
        return none
    # A lab value or a coarse sensor may be the only sign of a true repeat, and shows it only when it changes.
    span = slice(copied[0], copied[-1] + 1)
    changed = (changes[:, span] != 0) | (other_changes[:, span] != 0)
    if ((changed & ~agrees[:, span]).sum(axis=1) > 0.2 * changed.sum(axis=1) + 2).any():
        return none
    # Counters run alike on any two machines. Ups and downs, or several long curves, do not.
    signs = [row[row != 0] for row in (changes * (other_changes != 0))[:, copied]]
    turns, curves = sum(np.count_nonzero(np.diff(row)) for row in signs), sum(len(row) >= 100 for row in signs)
    return np.isin(np.arange(len(first)), copied) if turns >= STRETCH or curves > 1 else none


def _rounds_to(fine: np.ndarray, coarse: np.ndarray) -> np.ndarray:
    """Whether each coarse value may be the fine one, rounded or cut off to some decimals, digits or step."""
    levels = np.unique(coarse[~np.isnan(coarse)])
    if len(levels) < 2:
        return np.isclose(fine, coarse, rtol=0.005, atol=0.005)
    digits = 10 ** (np.floor(np.log10(np.where(levels, np.abs(levels), 1)))[:, None] - np.arange(7))
    ends_there = np.abs((levels[:, None] / digits).round() * digits - levels[:, None]) <= 1e-6 * np.abs(levels[:, None])
    gaps = np.diff(levels)
    # Rounding moves a value by less than its last digit or the column's step, and never past another level.
    reach = np.maximum((digits * ends_there).max(axis=1), gaps.min())
    below, above = np.minimum(reach, np.append(gaps[0], gaps)), np.minimum(reach, np.append(gaps, gaps[-1]))
    place = np.minimum(np.searchsorted(levels, coarse), len(levels) - 1)
    return (fine - coarse < 0.99 * above[place]) & (coarse - fine < 0.99 * below[place])


def _changes(values: np.ndarray) -> np.ndarray:
    """1 where a value is above the last known one, -1 where it is below, and else 0."""
    signs, known = np.zeros(len(values), dtype=np.int8), np.flatnonzero(~np.isnan(values))
    signs[known[1:]] = np.sign(np.diff(values[known]))
    return signs
