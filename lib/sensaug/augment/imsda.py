"""IMSDA: more failure rows, made by rebuilding blocks of real ones at lower rank."""

import warnings
from collections.abc import Hashable, Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from imblearn.over_sampling.base import BaseOverSampler
from imblearn.utils import check_sampling_strategy, check_target_type
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from sensaug.augment.containers import as_table, like, position_of, sensors_in, take_rows, with_readings
from sensaug.augment.imsda_passes import MIN_FAILURES, GroupRun, Row
from sensaug.messages import InputError, counted, listed, unknown_name

VARIANTS = ("standardised", "published")


class SkippedGroupWarning(UserWarning):
    """A group has too few failures to be augmented."""


class IMSDA(BaseOverSampler):
    """Imbalanced multi-sensor stream data augmentation, as an imbalanced-learn sampler.

    Failure rows are cut into blocks, and each block is rebuilt from its strongest singular values, as far as the
    sensors still follow their real values. The first pass takes consecutive blocks; later ones draw others.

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
        at the ranks that pass the threshold in all sensors, up to full rank, which is a copy. "standardised" scales
        each sensor by the group's failures and rebuilds up to 16 neighbouring failures at every rank below full.
        A new row takes a random half of the sensors that pass the threshold at its rank from the rebuilt block,
        within the block's real range, and the others from its real row. Its later passes cut the failures, in row
        order, at other places; those of "published" take any failures.
    group : column name or position, optional
        Each value of this column, such as a product grade, is augmented on its own.
    categorical : column names or positions, optional
        Numeric codes to carry over from the real row. Text, dates, categories, on/off flags (two values in all of X),
        constant sensors and empty or infinite cells are carried over without being named.
    random_state : int or RandomState, optional
        Draws the later blocks, the rebuilt sensors and the part of a pass that is kept. None means 0, so results
        always repeat.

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
        table = as_table(X)
        validate_data(self, X, skip_check_array=True)

        named = [] if self.categorical is None else np.atleast_1d(np.array(self.categorical, dtype=object)).tolist()
        carried = [position_of(table, column) for column in [*named, self.group] if column is not None]
        groups = None if self.group is None else table.iloc[:, position_of(table, self.group)]
        positions, readings = sensors_in(table, carried)
        synthetic = self._fit_resample(readings, labels, groups, table.columns[positions])

        rows = np.concatenate([np.arange(len(table)), self.origin_["row"]])
        X_all, y_all = take_rows(X, rows), take_rows(y, rows)
        X_all = with_readings(X_all, positions, synthetic)
        if isinstance(X, pd.DataFrame) and isinstance(y, pd.Series | pd.DataFrame):
            y_all.index = X_all.index
        return like(X, X_all), like(y, y_all)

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
        made: list[Row] = []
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
                run = GroupRun(readings[rows], rows, self.threshold, self.variant == "published", random)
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
            wanted = int(sizes.max() * float(self.sampling_strategy) - sizes.min())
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


def _share(amount: int, sizes: np.ndarray) -> list[int]:
    """Whole numbers in proportion to `sizes` that add up to `amount`."""
    return np.diff(amount * np.cumsum(sizes) // max(sizes.sum(), 1), prepend=0).tolist()


def _imbalance(labels: np.ndarray) -> float:
    _, sizes = np.unique(labels, return_counts=True)
    return float(sizes.min() / sizes.max())
