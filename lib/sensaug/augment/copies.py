"""Real rows again: the cheap alternative that synthetic rows have to beat."""

from dataclasses import field

import numpy as np
import pandas as pd

from sensaug.augment.base import Oversampler, Sampler
from sensaug.augment.rows import as_tables, is_labelled, run_numbers, whole_pieces
from sensaug.messages import InputError


class Copies(Sampler):
    """All rows as often as they fit into the amount, and random stretches of them for the rest."""

    label = "Copies"
    ratio: float = field(default=1.0, kw_only=False)

    def draw(self, X: pd.DataFrame, y: pd.DataFrame, count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        X, y = as_tables(X, y)
        if not self.amount(y):
            raise InputError("No row has a target, so there is nothing to copy.")
        times, rest = divmod(count, self.amount(y))
        pieces = whole_pieces(run_numbers(X), is_labelled(y), rest, np.random.default_rng(self.random_state))
        source = np.concatenate([np.tile(np.arange(len(X)), times), pieces])
        return X.iloc[source], y.iloc[source]


class FailureCopies(Oversampler):
    """Each failure row again, all equally often."""

    label = "Copies"
    ratio: float = field(default=1.0, kw_only=False)

    def new_failures(self, X: pd.DataFrame, y: pd.DataFrame, count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self.copies(X, y, count)
