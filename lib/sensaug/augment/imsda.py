"""IMSDA: more failure rows, made by rebuilding blocks of real ones at lower rank."""

import warnings
from collections.abc import Hashable, Iterator, Sequence
from itertools import count
from math import ceil
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from imblearn.over_sampling.base import BaseOverSampler
from imblearn.utils import check_sampling_strategy, check_target_type
from scipy import sparse
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from sensaug.augment.low_rank import Decomposition, spread
from sensaug.messages import InputError, counted, listed, unknown_name

VARIANTS = ("standardised", "published")
# Two rows can only be rebuilt as themselves.
MIN_FAILURES = 3
# An SVD costs more than linear time in its rows, so the default variant bounds them.
MAX_BLOCK_ROWS = 128
# After this many passes in a row without a new row, a group is taken to have no more to give.
MAX_BARREN_PASSES = 20


class SkippedGroupWarning(UserWarning):
    """A group has too few failures to be augmented."""


class IMSDA(BaseOverSampler):
    """Imbalanced multi-sensor stream data augmentation, as an imbalanced-learn sampler.

    Failure rows are cut into blocks, and each block is rebuilt from its strongest singular values at every rank at
    which all sensors still follow their real values. The first pass takes consecutive blocks; later ones draw others.

    Parameters
    ----------
    sampling_strategy : float, str, dict or callable
        As in imbalanced-learn. A number is the wanted ratio of failures to normal rows (the paper's equation 6);
        nothing is added if the data already has it. Groups share the amount in proportion to their failures.
    beta : float in (0, 1], optional
        Instead, close this share of the gap between failures and normal rows (equation 7).
    passes : int, optional
        Instead, add whatever this many passes give.
    threshold : float in (0, 1]
        The least correlation between a sensor's real and rebuilt values in a block.
    variant : "standardised" or "published"
        "published" is the paper's procedure: unscaled blocks with fewer rows than sensors, less their first row,
        up to full rank, which is a copy. "standardised" scales each sensor by the group's failures, uses every
        row and stops below full rank. Where no rank passes the threshold in all sensors, it takes the rank just
        below full and leaves the sensors that fail at their real values.
    group : column name or position, optional
        Each value of this column, such as a product grade, is augmented on its own.
    categorical : column names or positions, optional
        Numeric codes to carry over from the real row. Text, dates, categories, on/off flags (two values in all of X),
        constant sensors and empty or infinite cells are carried over without being named.
    random_state : int or RandomState, optional
        Draws the later blocks and the part of a pass that is kept. None means 0, so results always repeat.

    Attributes
    ----------
    origin_ : DataFrame
        A row per synthetic row: `row` (position of its real row in X), `group`, `rank`, `pass`, and `copy` (its
        sensors repeat a real failure or another synthetic row). Plain copies that make up an amount that the data
        cannot give have rank and pass 0.
    n_copies_ : int
        How many synthetic rows are copies.
    skipped_groups_ : dict
        The failure count of each group with fewer than `MIN_FAILURES`. Without `group`, the one group is None.
    imbalance_, imbalance_after_ : float
        Rows of the rarest class per row of the commonest, before and after (equations 5 and 10).
    similarity_tables_ : dict
        For each group, a table (sensors x ranks) per block of the first pass.
    sampling_strategy_ : dict
        How many rows each class gained.
    n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> X, y = np.random.default_rng(0).normal(size=(100, 8)), np.repeat([0, 1], [90, 10])
    >>> sampler = IMSDA(sampling_strategy=0.5)
    >>> X_all, y_all = sampler.fit_resample(X, y)
    >>> int(y_all.sum()), sampler.n_copies_
    (45, 0)
    """

    def __init__(
        self,
        *,
        sampling_strategy: Any = "auto",
        beta: float | None = None,
        passes: int | None = None,
        threshold: float = 0.5,
        variant: str = "standardised",
        group: Hashable | None = None,
        categorical: Sequence[Hashable] | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.sampling_strategy = sampling_strategy
        self.beta = beta
        self.passes = passes
        self.threshold = threshold
        self.variant = variant
        self.group = group
        self.categorical = categorical
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the attributes without returning the rows."""
        self.fit_resample(X, y)
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """The real rows followed by the synthetic ones, in the kind of container they came in.

        A synthetic row has the index label of its real row, except that a plain 0, 1, 2... index counts on.
        Integer sensors come back as floats.
        """
        # The base class would force X into one numeric array, losing text columns and the index.
        self._check_settings()
        check_classification_targets(y)
        labels = check_target_type(y)
        check_consistent_length(X, labels)
        table = _as_table(X)
        validate_data(self, X, skip_check_array=True)

        named = [] if self.categorical is None else np.atleast_1d(np.array(self.categorical, dtype=object)).tolist()
        carried = [_position(table, column) for column in [*named, self.group] if column is not None]
        groups = None if self.group is None else table.iloc[:, _position(table, self.group)]
        positions, readings = _sensors(table, carried)
        synthetic = self._fit_resample(readings, labels, groups, table.columns[positions])

        rows = np.concatenate([np.arange(len(table)), self.origin_["row"]])
        X_all, y_all = _take(X, rows), _take(y, rows)
        X_all = _with_readings(X_all, positions, synthetic)
        if isinstance(X, pd.DataFrame) and isinstance(y, pd.Series | pd.DataFrame):
            y_all.index = X_all.index
        return _like(X, X_all), _like(y, y_all)

    def _fit_resample(
        self, readings: np.ndarray, labels: np.ndarray, groups: pd.Series | None, sensors: pd.Index
    ) -> np.ndarray:
        """The sensor values of the synthetic rows, made class by class and group by group."""
        random = np.random.default_rng(check_random_state(self.random_state or 0).randint(2**31 - 1))
        if groups is None:
            codes, names = np.zeros(len(labels), dtype=int), [None]
        else:
            codes, levels = pd.factorize(groups, use_na_sentinel=False)
            names = levels.tolist()
        self.skipped_groups_: dict[Hashable, int] = {}
        self.similarity_tables_: dict[Hashable, list[pd.DataFrame]] = {}
        amounts = self._amounts(labels)
        made: list[_Row] = []
        for label, amount in amounts.items():
            if amount == 0:
                continue
            failures = np.flatnonzero(labels == label)
            sizes = np.bincount(codes[failures], minlength=len(names))
            usable = np.flatnonzero(sizes >= MIN_FAILURES)
            self.skipped_groups_ |= {names[code]: int(sizes[code]) for code in np.flatnonzero(sizes < MIN_FAILURES)}
            shares = [None] * len(usable) if amount is None else _share(amount, sizes[usable])
            for code, share in zip(usable, shares, strict=True):
                rows = failures[codes[failures] == code]
                run = _GroupRun(readings[rows], rows, self.threshold, self.variant == "published", random)
                made += run.make(share, self.passes)
                tables = [block.decomposition.table(sensors) for block in run.first_blocks]
                self.similarity_tables_.setdefault(names[code], []).extend(tables)

        origin = pd.DataFrame([row[1:] for row in made], columns=["row", "rank", "pass", "copy"])
        self.origin_ = origin.astype({"row": int, "rank": int, "pass": int, "copy": bool})
        self.origin_.insert(1, "group", pd.Series(names).to_numpy()[codes[self.origin_["row"]]])
        self.n_copies_ = int(self.origin_["copy"].sum())
        new_labels = labels[self.origin_["row"]]
        self.sampling_strategy_ = {label: int(np.sum(new_labels == label)) for label in amounts}
        self.imbalance_ = _imbalance(labels)
        self.imbalance_after_ = _imbalance(np.concatenate([labels, new_labels]))
        self._warn_of_skipped_groups()
        return np.array([row.readings for row in made], dtype=readings.dtype).reshape(len(made), len(sensors))

    def _amounts(self, labels: np.ndarray) -> dict[Any, int | None]:
        """How many rows each class should gain; None where `passes` decides."""
        classes, sizes = np.unique(labels, return_counts=True)
        if len(classes) < 2:
            raise InputError("IMSDA needs failures and normal rows, but y holds only one class.")
        if isinstance(self.sampling_strategy, Real) and len(classes) == 2:
            # Rounded down as in imbalanced-learn, so that other samplers add the same number.
            wanted = int(sizes.max() * self.sampling_strategy - sizes.min())
            return {classes[sizes.argmin()]: max(wanted, 0)}
        gaps = check_sampling_strategy(self.sampling_strategy, labels, "over-sampling")
        if self.passes is not None:
            return dict.fromkeys(gaps)
        return {label: round(gap * (self.beta or 1)) for label, gap in gaps.items()}

    def _check_settings(self) -> None:
        if self.variant not in VARIANTS:
            raise unknown_name("IMSDA variant", str(self.variant), VARIANTS)
        fractions: dict[str, Any] = {"threshold": self.threshold}
        if self.beta is not None:
            fractions["beta"] = self.beta
        if not (isinstance(self.sampling_strategy, str | dict) or callable(self.sampling_strategy)):
            fractions["sampling_strategy"] = self.sampling_strategy
        for name, value in fractions.items():
            if not (isinstance(value, Real) and 0 < float(value) <= 1):
                raise InputError(f"{name} must be a number above 0 and at most 1, not {value!r}.")
        if self.passes is not None and not (isinstance(self.passes, Integral) and self.passes >= 1):
            raise InputError(f"passes must be a whole number of at least 1, not {self.passes!r}.")
        given = [name for name in ("beta", "passes") if getattr(self, name) is not None]
        if self.sampling_strategy != "auto":
            given.insert(0, "sampling_strategy")
        if len(given) > 1:
            raise InputError(f"{listed(given)} each set the amount of synthetic data. Give only one of them.")

    def _warn_of_skipped_groups(self) -> None:
        if not self.skipped_groups_:
            return
        skipped = [
            f"{'the data' if self.group is None else f'group {name}'} ({counted(size, 'failure')})"
            for name, size in self.skipped_groups_.items()
        ]
        message = f"IMSDA needs at least {MIN_FAILURES} failures, so it made no rows for {listed(skipped, 20)}."
        warnings.warn(message, SkippedGroupWarning, stacklevel=4)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags


class _Row(NamedTuple):
    readings: np.ndarray
    real_row: int
    rank: int
    pass_number: int
    copy: bool


class _Block(NamedTuple):
    members: np.ndarray
    decomposition: Decomposition
    ranks: range


class _GroupRun:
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

    def make(self, amount: int | None, passes: int | None) -> list[_Row]:
        """Exactly `amount` rows, or else all that `passes` passes give."""
        made: list[_Row] = []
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
            made += [_Row(self.real[member], self.rows[member], 0, 0, True) for member in repeated]
        return made

    def _draw_blocks(self) -> list[np.ndarray]:
        """Random blocks that cover the failures. Their size varies too, or a small group would have only one."""
        largest = min(len(self.real), self.most_rows)
        size = self.random.integers(min(max(largest // 2, MIN_FAILURES), largest), largest + 1)
        # The last block is filled up from the first.
        blocks = np.resize(self.random.permutation(len(self.real)), (ceil(len(self.real) / size), size))
        return list(np.sort(blocks, axis=1))

    def _decompose(self, blocks: list[np.ndarray]) -> list[_Block]:
        """Each block with its SVD and the ranks that pass the threshold."""
        if self.real.shape[1] == 0:
            return []
        if self.published:
            parts = [(members[1:], Decomposition(self.filled[members[1:]])) for members in blocks if len(members) > 1]
            lowest = max(svd.lowest_rank(self.threshold) for _, svd in parts)
            return [_Block(members, svd, range(lowest, svd.full_rank + 1)) for members, svd in parts]
        decomposed = []
        for members in blocks:
            svd = Decomposition(self.filled[members], self.scale)
            # Among hundreds of sensors some always fail. They must not veto the block, so one rank is always kept.
            lowest = min(svd.lowest_rank(self.threshold), svd.full_rank - 1)
            decomposed.append(_Block(members, svd, range(max(lowest, 1), svd.full_rank)))
        return decomposed

    def _one_pass(self, blocks: list[_Block], number: int) -> Iterator[_Row]:
        """The rows of a pass, built in rounds of one per failure, so that stopping early favours no failure or rank."""
        turns = [self.random.permuted(np.tile(block.ranks, (len(block.members), 1)), axis=1).T for block in blocks]
        keep_copies = self.published and number == 1
        for turn in range(max(map(len, turns), default=0)):
            due = [(block, ranks[turn]) for block, ranks in zip(blocks, turns, strict=True) if turn < len(ranks)]
            members = np.concatenate([block.members for block, _ in due])
            ranks = np.concatenate([ranks for _, ranks in due])
            rebuilt = np.vstack([block.decomposition.rebuild(ranks, self.threshold) for block, ranks in due])
            readings = np.where(self.present[members], rebuilt, self.real[members]).astype(self.real.dtype)
            fingerprints = self._fingerprints(readings)
            # A failure that is in two blocks still gets one turn.
            _, once_each = np.unique(members, return_index=True)
            for at in self.random.permutation(once_each):
                is_copy = fingerprints[at] in self.seen
                self.seen.add(fingerprints[at])
                if keep_copies or not is_copy:
                    yield _Row(readings[at], self.rows[members[at]], ranks[at], number, is_copy)

    def _fingerprints(self, readings: np.ndarray) -> list[int]:
        """A hash per row, the same for rows that differ only by rounding error."""
        millionths = np.rint((readings - self.filled[0]) / self.scale * 1e6)
        # Adding zero turns -0.0 into 0.0, which has other bytes.
        return [hash(row.tobytes()) for row in np.where(np.isfinite(millionths), millionths + 0.0, np.inf)]


def _share(amount: int, sizes: np.ndarray) -> list[int]:
    """Whole numbers in proportion to `sizes` that add up to `amount`."""
    return np.diff(amount * np.cumsum(sizes) // max(sizes.sum(), 1), prepend=0).tolist()


def _imbalance(labels: np.ndarray) -> float:
    _, sizes = np.unique(labels, return_counts=True)
    return float(sizes.min() / sizes.max())


def _as_table(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X.infer_objects()
    values = X.toarray() if sparse.issparse(X) else X
    if np.ndim(values) != 2:
        raise InputError("X must be a table with a row per time step and a column per sensor.")
    return pd.DataFrame(values, copy=False).infer_objects()


def _position(table: pd.DataFrame, column: Any) -> int:
    """Where a column is, given its name or, failing that, its position."""
    names = table.columns.tolist()
    if column in names:
        return names.index(column)
    if isinstance(column, Integral) and -len(names) <= int(column) < len(names):
        return int(column) % len(names)
    if isinstance(column, Integral) or isinstance(table.columns, pd.RangeIndex):
        raise InputError(f"X has no column {column!r}. Give a position from 0 to {len(names) - 1}.")
    raise unknown_name("column", str(column), map(str, names))


def _sensors(table: pd.DataFrame, carried: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The positions and values of the columns to decompose: numeric, not named as carried, and not on/off flags."""
    dtypes = table.dtypes.tolist()
    numeric = np.array([at for at, dtype in enumerate(dtypes) if dtype.kind in "fiu" and at not in carried], dtype=int)
    precision = np.float32 if all(dtypes[at] == np.float32 for at in numeric) else np.float64
    values = table.iloc[:, numeric].to_numpy(dtype=precision)
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    is_flag = (low < high) & ~((low < values) & (values < high)).any(axis=0)
    return numeric[~is_flag], values[:, ~is_flag] if is_flag.any() else values


def _take(data: Any, rows: np.ndarray) -> Any:
    if isinstance(data, pd.DataFrame | pd.Series):
        taken = data.take(rows)
        return taken.reset_index(drop=True) if data.index.equals(pd.RangeIndex(len(data))) else taken
    if sparse.issparse(data):
        return data.toarray()[rows]
    # A list may mix text and numbers, which a plain array would turn into text.
    return np.asarray(data, dtype=object if isinstance(data, list) else None)[rows]


def _with_readings(X_all: Any, positions: np.ndarray, synthetic: np.ndarray) -> Any:
    """Write the synthetic sensor values into the last rows, widening integers so that nothing is truncated."""
    first = len(X_all) - len(synthetic)
    if isinstance(X_all, np.ndarray):
        X_all = X_all.astype(float) if X_all.dtype.kind in "iu" else X_all
        X_all[first:, positions] = synthetic
        return X_all
    columns = [column for _, column in X_all.items()]
    for at, new in zip(positions, synthetic.T, strict=True):
        real = columns[at].iloc[:first]
        values = np.concatenate([real.to_numpy(dtype=float, na_value=np.nan), new])
        columns[at] = pd.Series(values, index=X_all.index, dtype=real.dtype if real.dtype.kind == "f" else float)
    return pd.concat(columns, axis=1).set_axis(X_all.columns, axis=1)


def _like(original: Any, result: Any) -> Any:
    if sparse.issparse(original):
        return type(original)(result)
    return result.tolist() if isinstance(original, list) else result
