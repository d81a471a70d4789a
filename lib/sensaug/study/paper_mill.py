"""The computations of the IMSDA paper's case study: sheet breaks in a paper mill.

`table` is the paper-mill data in time order, with columns y and x1..x61. Columns named `printed_...` are the paper's.
`run` takes a list of jobs and returns their results, so that the caller can cache them or run them in parallel.

>>> table = pd.DataFrame({"y": [0, 0, 0, 0, 1], "x28": 96})
>>> table_2(table, grades=[96])[["failures", "imbalance", "printed_failures"]]
   failures  imbalance  printed_failures
0         1       0.25                72
"""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.metrics import average_precision_score, precision_recall_fscore_support
from sklearn.model_selection import KFold, StratifiedKFold, train_test_split
from sklearn.preprocessing import StandardScaler

from sensaug.augment.imsda import IMSDA
from sensaug.augment.low_rank import reconstruct, similarity_table
from sensaug.messages import InputError, listed
from sensaug.study import paper_mill_printed as printed

Run = Callable[[list[partial[Any]]], Sequence[Any]]
Split = tuple[np.ndarray, np.ndarray]

GRADE_COLUMN = "x28"
# x61 is left out, as in the paper: it is 1 only on breaks.
SENSORS = [f"x{number}" for number in range(1, 61) if number != 28]
GRADES = (96, 82, 118, 139, 112)
EXAMPLE_GRADE = 139
DETECTORS = ("logistic", "forest")
FOLDS = 5
# The paper gives no number of trees, so its table gets scikit-learn's default. The folds get half, to save time.
PAPER_TREES = 100
FOLD_TREES = 50

NOTHING = "no augmentation"
COPIES = "plain copies"
AFTER_SPLIT = "IMSDA on training rows"
BEFORE_SPLIT = "IMSDA before the split"


def table_2(table: pd.DataFrame, grades: Sequence[int] = GRADES) -> pd.DataFrame:
    """Normal rows, failures and their ratio per grade."""
    rows = []
    for grade in grades:
        normal, failures = np.bincount(_rows_of(table, grade)["y"], minlength=2)
        rows.append({"grade": grade, "normal": normal, "failures": failures, "imbalance": failures / normal})
    return _beside(pd.DataFrame(rows), printed.TABLE_2, ["grade"])


def table_3(table: pd.DataFrame, grades: Sequence[int] = GRADES) -> pd.DataFrame:
    """The ranks kept, the failures after one pass, and how many of those are exact copies."""
    rows = []
    for grade in grades:
        X, y = _arrays(table, grade)
        sampler = _published_sampler().fit(X, y)
        rows.append(
            {
                "grade": grade,
                "lowest_rank": sampler.origin_["rank"].min(),
                "highest_rank": sampler.origin_["rank"].max(),
                "failures": y.sum() + len(sampler.origin_),
                "copies": sampler.n_copies_,
                "imbalance": sampler.imbalance_after_,
            }
        )
    return _beside(pd.DataFrame(rows), printed.TABLE_3, ["grade"])


def table_4(table: pd.DataFrame, sensors: Sequence[str] = ("x1", "x2", "x3", "x60")) -> pd.DataFrame:
    """The similarity of each sensor at each rank in the example grade. The paper prints these four sensors."""
    similarity = similarity_table(_example_block(table)).loc[list(sensors)].rename_axis("sensor")
    return _beside(similarity.stack().reset_index(name="similarity"), printed.TABLE_4, ["sensor", "rank"])


def figure_2(
    table: pd.DataFrame, sensors: Sequence[str] = ("x1", "x3"), ranks: Sequence[int] = (8, 5, 1)
) -> pd.DataFrame:
    """Real and rebuilt values of the example grade's failures, which are numbered in time order."""
    block = _example_block(table)
    similarity = similarity_table(block)
    curves = [
        pd.DataFrame(
            {
                "sensor": sensor,
                "rank": rank,
                "failure": np.arange(len(block)) + 2,
                "real": block[sensor],
                "synthetic": reconstruct(block, rank)[sensor],
                "similarity": similarity.loc[sensor, rank],
            }
        )
        for sensor, rank in product(sensors, ranks)
    ]
    return pd.concat(curves, ignore_index=True)


def table_7(table: pd.DataFrame, run: Run, grades: Sequence[int] = GRADES) -> pd.DataFrame:
    """Logistic regression, fitted on a random 60% of the rows and scored on a validation set of 20% (Table 6)."""

    def split(y: np.ndarray, grade: int) -> list[Split]:
        # The paper changes the seed for this grade, whose validation set would have no failure.
        seed = 1 if grade == EXAMPLE_GRADE else 0
        rest, _ = train_test_split(np.arange(len(y)), test_size=0.2, random_state=seed)
        train, validation = train_test_split(rest, test_size=0.25, random_state=seed)
        return [(train, validation)]

    return _paper_scores(table, run, grades, "logistic", split, printed.TABLE_7)


def table_9(table: pd.DataFrame, run: Run, grades: Sequence[int] = GRADES) -> pd.DataFrame:
    """A random forest, fitted on a random 80% of the rows and scored on the rest (Table 8)."""

    def split(y: np.ndarray, grade: int) -> list[Split]:
        train, test = train_test_split(np.arange(len(y)), test_size=0.2, random_state=0)
        return [(train, test)]

    return _paper_scores(table, run, grades, "forest", split, printed.TABLE_9)


def shuffled_fold_scores(table: pd.DataFrame, run: Run, grades: Sequence[int] = GRADES) -> pd.DataFrame:
    """Every real row's score from shuffled stratified folds, with IMSDA before the split, after it, or not at all."""

    def split(y: np.ndarray, grade: int) -> list[Split]:
        folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(y, y)
        # In random order, as in the paper's splits, or the logistic detector would tune itself on time blocks.
        return [(np.random.default_rng(0).permutation(train), test) for train, test in folds]

    return _held_out_scores(table, run, grades, DETECTORS, (NOTHING, AFTER_SPLIT, BEFORE_SPLIT), split, FOLD_TREES)


def time_block_scores(table: pd.DataFrame, run: Run, grades: Sequence[int] = GRADES) -> pd.DataFrame:
    """Every real row's score when each consecutive block of its grade is predicted from the other blocks."""

    def split(y: np.ndarray, grade: int) -> list[Split]:
        return list(KFold(FOLDS).split(y))

    scores = _held_out_scores(table, run, grades, DETECTORS, (NOTHING, COPIES, AFTER_SPLIT), split, FOLD_TREES)
    return scores.rename(columns={"fold": "block"})


def summarise(scores: pd.DataFrame, by: Sequence[str] = ("grade", "detector", "arm")) -> pd.DataFrame:
    """Counts and metrics of held-out scores, with an alarm above 0.5. Leave "grade" out of `by` to pool the grades."""
    rows = []
    for names, part in scores.groupby(list(by), sort=False):
        failed, alarm = part["y"] == 1, part["score"] > 0.5
        precision, recall, f1, _ = precision_recall_fscore_support(failed, alarm, average="binary", zero_division=0)
        rows.append(
            dict(zip(by, names, strict=True))
            | {
                "failures": failed.sum(),
                "caught": (failed & alarm).sum(),
                "false_alarms": (~failed & alarm).sum(),
                "accuracy": (failed == alarm).mean(),
                "f1": f1,
                "precision": precision,
                "recall": recall,
                "average_precision": average_precision_score(failed, part["score"]) if failed.any() else np.nan,
                "base_rate": failed.mean(),
            }
        )
    return pd.DataFrame(rows)


def fit_and_score(
    X: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray, detector: str, arm: str, trees: int
) -> np.ndarray:
    """One job: the failure probability of each test row. Test rows are always real."""
    X_new = added_failures(X, y, train, arm)
    X_train, y_train = np.vstack([X[train], X_new]), np.concatenate([y[train], np.ones(len(X_new), dtype=int)])
    if not y_train.any():
        return np.zeros(len(test))
    if detector == "forest":
        model = RandomForestClassifier(trees, random_state=0)
    elif y_train.sum() == 1:
        # Cross-validation would leave one of its folds without a failure to learn from.
        model = LogisticRegression(max_iter=10_000)
    else:
        model = LogisticRegressionCV(cv=5, scoring="accuracy", max_iter=10_000, random_state=0)
    scaler = StandardScaler().fit(X_train)
    with warnings.catch_warnings():
        # LogisticRegressionCV announces new defaults for settings that older scikit-learn versions do not accept.
        warnings.simplefilter("ignore", FutureWarning)
        model.fit(scaler.transform(X_train), y_train)
    return model.predict_proba(scaler.transform(X[test]))[:, 1]


def added_failures(X: np.ndarray, y: np.ndarray, train: np.ndarray, arm: str) -> np.ndarray:
    """The rows that an arm adds to the training rows. Only BEFORE_SPLIT looks at other rows: that is its leak."""
    source = np.arange(len(y)) if arm == BEFORE_SPLIT else np.sort(train)
    X, y = X[source], y[source]
    if arm == NOTHING or not y.any():
        return X[:0]
    synthetic = _published_sampler().fit_resample(X, y)[0][len(X) :]
    # As many copies as IMSDA adds rows, so that the two differ only in what the rows hold.
    return np.resize(X[y == 1], synthetic.shape) if arm == COPIES else synthetic


def _held_out_scores(
    table: pd.DataFrame,
    run: Run,
    grades: Sequence[int],
    detectors: Sequence[str],
    arms: Sequence[str],
    split: Callable[[np.ndarray, int], list[Split]],
    trees: int,
) -> pd.DataFrame:
    """A row per grade, detector, arm and held-out row; `row` is its position in `table`."""
    jobs, parts = [], []
    for grade in grades:
        X, y = _arrays(table, grade)
        rows = np.flatnonzero(table[GRADE_COLUMN] == grade)
        for detector, arm, (fold, (train, test)) in product(detectors, arms, enumerate(split(y, grade))):
            jobs.append(partial(fit_and_score, X, y, train, test, detector, arm, trees))
            names = {"grade": grade, "detector": detector, "arm": arm, "fold": fold}
            parts.append(pd.DataFrame(names | {"row": rows[test], "y": y[test]}))
    return pd.concat(parts, ignore_index=True).assign(score=np.concatenate(run(jobs)))


def _paper_scores(
    table: pd.DataFrame,
    run: Run,
    grades: Sequence[int],
    detector: str,
    split: Callable[[np.ndarray, int], list[Split]],
    printed_table: pd.DataFrame,
) -> pd.DataFrame:
    # The paper does not say whether it augments before or after splitting, so its row stands beside both.
    scores = _held_out_scores(table, run, grades, [detector], (NOTHING, AFTER_SPLIT, BEFORE_SPLIT), split, PAPER_TREES)
    ours = summarise(scores, by=["grade", "arm"]).drop(columns=["average_precision", "base_rate"])
    ours["augmented"] = ours["arm"] != NOTHING
    return _beside(ours, printed_table, ["grade", "augmented"]).drop(columns="augmented")


def _published_sampler() -> IMSDA:
    return IMSDA(variant="published", passes=1, threshold=0.5)


def _rows_of(table: pd.DataFrame, grade: int) -> pd.DataFrame:
    rows = table[table[GRADE_COLUMN] == grade]
    if rows.empty:
        raise InputError(f"No row has paper grade {grade}. The grades are {listed(table[GRADE_COLUMN].unique(), 10)}.")
    return rows


def _arrays(table: pd.DataFrame, grade: int) -> tuple[np.ndarray, np.ndarray]:
    rows = _rows_of(table, grade)
    return rows[SENSORS].to_numpy(dtype=float), rows["y"].to_numpy(dtype=int)


def _example_block(table: pd.DataFrame) -> pd.DataFrame:
    """The example grade's failures, less the first, which the published procedure drops."""
    rows = _rows_of(table, EXAMPLE_GRADE)
    return rows.loc[rows["y"] == 1, SENSORS].iloc[1:]


def _beside(ours: pd.DataFrame, printed_table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    return ours.join(printed_table.set_index(keys).add_prefix("printed_"), on=keys)
