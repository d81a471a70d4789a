"""Refuses to train and score on the same rows."""

from itertools import combinations

import numpy as np
import pandas as pd

from sensaug.data.about import Notes
from sensaug.data.checks import is_text
from sensaug.messages import InputError

STRETCH = 8


def check_overlap(roles: dict[str, list[tuple[str, pd.DataFrame]]], notes: Notes) -> None:
    """Compare each named table with those of the other roles, by name and by content."""
    if sum(bool(tables) for tables in roles.values()) < 2:
        return
    entries = [(role, name, _stretches(table)) for role, tables in roles.items() for name, table in tables]
    for (role, name, stretches), (other_role, other_name, others) in combinations(entries, 2):
        if role == other_role:
            continue
        pair = f"{name} under `{role}` and {other_name} under `{other_role}`"
        shared = len(np.intersect1d(stretches, others, assume_unique=True))
        share = shared / max(min(len(stretches), len(others)), 1)
        if name == other_name or share >= 0.5:
            raise InputError(f"{pair} are the same recording, wholly or in large part. Keep it under one of the two.")
        if shared >= 20 and share >= 0.05:
            notes.add("Some rows occur under two roles", pair, "Cut the shared rows from one.", blocks_helps=True)


def _stretches(table: pd.DataFrame) -> np.ndarray:
    """A hash of every few consecutive rows. Single rows, and a machine at rest, repeat by chance."""
    rows = np.zeros(len(table), dtype=np.uint64)
    for _, values in table.items():
        # Rounded, so that a copy saved in another format still matches.
        with np.errstate(over="ignore"):
            cells = values.to_numpy(dtype=object) if is_text(values) else values.to_numpy(dtype=np.float32)
        rows = rows * np.uint64(1_000_003) + pd.util.hash_array(cells)
    windows = np.lib.stride_tricks.sliding_window_view(rows, min(STRETCH, len(rows)))
    hashes, moving = np.zeros(len(windows), dtype=np.uint64), np.zeros(len(windows), dtype=bool)
    for place in range(windows.shape[1]):
        hashes = hashes * np.uint64(999_983) + windows[:, place]
        moving |= windows[:, place] != windows[:, 0]
    return np.unique(hashes[moving] if moving.any() else hashes)
