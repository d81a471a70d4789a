"""Checks on training rows: which columns are categories, and which give the answer away."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from sensaug.data.names import matching_any
from sensaug.messages import Finding

FEW_LEVELS = 20
LONG_RUN = 20
COPY_CORRELATION = 0.98
NOISY_COPY_CORRELATION = 0.94
COPY_AUC = 0.99
SAMPLE_ROWS = 20_000
REMEDY = "List it under `exclude`. If it really is known before the {answer} is, list it under `trusted`."


def is_text(values: pd.Series) -> bool:
    return not pd.api.types.is_numeric_dtype(values.dtype)


def discrete_columns(table: pd.DataFrame, forced: Iterable[str] = ()) -> list[str]:
    """Text, flags and numeric codes: the columns in which a value between two levels means nothing."""
    chosen = set(matching_any(forced, table.columns))
    return [name for name in table.columns if name in chosen or _is_discrete(table[name])]


def target_giveaways(inputs: pd.DataFrame, targets: pd.DataFrame, trusted: Iterable[str] = ()) -> list[Finding]:
    """Inputs that are a target in disguise: copied, rescaled, signed or with a little noise."""
    every = max(1, len(inputs) // SAMPLE_ROWS)
    suspects = _suspects(inputs, trusted).iloc[::every].select_dtypes(["number", "bool"])
    answers = {name: values.to_numpy(dtype=float) for name, values in targets.iloc[::every].items()}
    findings = []
    for name, column in suspects.items():
        values = column.to_numpy(dtype=float)
        for target, answer in answers.items():
            if correlation := _copy_correlation(values, answer) or _copy_correlation(np.abs(values), answer):
                text = f"The input {name!r} gives the target {target!r} away: their correlation is {correlation:.3f}."
                findings.append(Finding(text, REMEDY.format(answer="target"), blocks_helps=True))
                break
    return findings


def label_giveaways(inputs: pd.DataFrame, failed: np.ndarray, trusted: Iterable[str] = ()) -> list[Finding]:
    """Inputs that alone tell failures from normal rows, or that have a value which occurs only at failures."""
    failed = np.asarray(failed, dtype=bool)
    if failed.all() or not failed.any():
        return []
    findings = []
    for name, values in _suspects(inputs, trusted).items():
        if reason := _failure_only_level(values, failed) or _separates(values, failed):
            text = f"The input {name!r} gives the label away: {reason}."
            findings.append(Finding(text, REMEDY.format(answer="failure"), blocks_helps=True))
    return findings


def _suspects(inputs: pd.DataFrame, trusted: Iterable[str]) -> pd.DataFrame:
    return inputs.drop(columns=matching_any(trusted, inputs.columns))


def _is_discrete(column: pd.Series) -> bool:
    if is_text(column):
        return True
    values = column.dropna().to_numpy(dtype=float)
    if len(pd.unique(values[:1000])) > FEW_LEVELS or not 2 <= len(levels := np.sort(pd.unique(values))) <= FEW_LEVELS:
        return False
    if set(levels) in ({0, 1}, {-1, 1}):
        return True
    jumps = np.diff(values)
    jumps = np.abs(jumps[jumps != 0])
    # A slow sensor with a coarse scale also holds few levels, but it creeps from each to the next.
    creeps = len(levels) > 4 and len(jumps) > 2 * len(levels) and np.isclose(jumps, np.diff(levels).min()).mean() > 0.9
    return bool(len(values) / (len(jumps) + 1) >= LONG_RUN and not creeps)


def _copy_correlation(first: np.ndarray, second: np.ndarray) -> float | None:
    """The correlation, if it is that of a copy."""
    both = np.isfinite(first) & np.isfinite(second)
    if both.sum() < 20 or np.ptp(first[both]) == 0 or np.ptp(second[both]) == 0:
        return None
    correlation = abs(float(np.corrcoef(first[both], second[both])[0, 1]))
    if correlation < NOISY_COPY_CORRELATION:
        return None
    # A few shared peaks correlate an honest cause, such as acceleration, with a current. A copy follows throughout.
    in_rank = abs(pd.Series(first[both]).rank().corr(pd.Series(second[both]).rank()))
    return correlation if correlation >= COPY_CORRELATION or in_rank >= NOISY_COPY_CORRELATION else None


def _failure_only_level(values: pd.Series, failed: np.ndarray) -> str | None:
    if values.iloc[:1000].nunique() > FEW_LEVELS or values.nunique() > FEW_LEVELS:
        values = values.isna().map({True: np.nan, False: 0.0})  # a sensor may still fall silent at failures
    codes, levels = pd.factorize(values, use_na_sentinel=False)
    rows = np.bincount(codes)
    failures = np.bincount(codes[failed], minlength=len(levels))
    begins = failed & np.append(True, ~failed[:-1] | (codes[1:] != codes[:-1]))
    # The rows of one long failure are a single piece of evidence.
    occasions = np.bincount(codes[begins], minlength=len(levels))
    telling = (failures >= 0.9 * rows) & (occasions >= 3) & (failed.mean() ** occasions < 1e-4)
    if not telling.any():
        return None
    code = int(np.argmax(failures * telling))
    level = "empty" if pd.isna(levels[code]) else repr(str(levels[code]).removesuffix(".0"))
    return f"it is {level} on {rows[code]:,} rows, and {failures[code]:,} of those are failures"


def _separates(column: pd.Series, failed: np.ndarray) -> str | None:
    if is_text(column):
        return None
    values = column.to_numpy(dtype=float)
    normal, failures = values[~failed & np.isfinite(values)], values[failed & np.isfinite(values)]
    if len(failures) < max(4, failed.sum() / 2) or len(normal) < 20:
        return None
    normal = np.sort(normal[:: max(1, len(normal) // SAMPLE_ROWS)])
    below = np.searchsorted(normal, failures, "left") + np.searchsorted(normal, failures, "right")
    auc = below.mean() / (2 * len(normal))
    if (auc := max(auc, 1 - auc)) < COPY_AUC:
        return None
    return f"it alone tells failures from normal rows (area under the ROC curve {auc:.3f})"
