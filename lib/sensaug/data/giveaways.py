"""Inputs that are the answer in disguise. Shifts and changes never reach from one run into another."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sensaug.data.index import run_bounds
from sensaug.messages import Finding, counted

FEW_LEVELS = 20
COPY_CORRELATION = 0.98
NOISY_COPY_CORRELATION = 0.94
COPY_AUC = 0.99
SAMPLE_ROWS = 20_000
MOST_LAG = 64  # as far as `Align` looks
REMEDY = "List it under `exclude`. If it really is known before the {answer} is, list it under `trusted`."


def target_giveaways(inputs: pd.DataFrame, targets: pd.DataFrame, window: tuple[int, int] = (2, 2)) -> list[Finding]:
    """Inputs that are a target copied, rescaled, signed, summed up or with a little noise, at any lag in reach."""
    inputs, (first, last) = inputs.select_dtypes(["number", "bool"]), run_bounds(inputs)
    rows, reach = _sample(np.arange(len(inputs))), MOST_LAG + max(window)
    now, before = (inputs.iloc[at].to_numpy(dtype=float) for at in (rows, rows - 1))
    forms = np.hstack([now, np.abs(now), np.where((rows > first[rows])[:, None], now - before, np.nan)])
    lags = np.array(sorted(range(-reach, reach + 1), key=abs))
    shifted = rows - lags[:, None]
    inside = (shifted >= first[rows]) & (shifted <= last[rows])
    findings: dict[str, Finding] = {}
    for target, values in targets.items():
        answers = np.where(inside, values.to_numpy(dtype=float).take(shifted, mode="clip"), np.nan)
        correlations = _correlations(answers, forms)
        for form in np.flatnonzero(correlations.max(axis=0) >= NOISY_COPY_CORRELATION):
            name, best = inputs.columns[form % inputs.shape[1]], correlations[:, form].round(3).argmax()
            # A few shared peaks correlate an honest cause, such as acceleration, with a current. A copy follows
            # throughout.
            in_rank = abs(pd.Series(forms[:, form]).corr(pd.Series(answers[best]), method="spearman"))
            if correlations[best, form] >= COPY_CORRELATION or in_rank >= NOISY_COPY_CORRELATION:
                how = _how(int(lags[best]), by_changes=form >= 2 * inputs.shape[1])
                text = f"The input {name!r} gives the target {target!r} away{how}: their correlation is"
                text += f" {correlations[best, form]:.3f}."
                findings.setdefault(name, Finding(text, REMEDY.format(answer="target"), blocks_helps=True))
    return list(findings.values())


def label_giveaways(inputs: pd.DataFrame, y: np.ndarray, window: tuple[int, int] = (2, 2)) -> list[Finding]:
    """Inputs that alone tell failures from normal rows, or have a value that occurs only at failures."""
    rows = np.flatnonzero(~np.isnan(y))
    failed, (first, last) = y[rows] > 0, run_bounds(inputs)
    if failed.all() or not failed.any():
        return []
    lags = sorted(range(-window[0], window[1] + 1), key=abs)
    shifted = {lag: np.clip(rows + lag, first[rows], last[rows]) for lag in lags}
    samples = _sample(np.flatnonzero(failed)), _sample(np.flatnonzero(~failed))

    def reasons(column: pd.Series) -> Iterator[str]:
        forms = [column]
        if numeric := pd.api.types.is_numeric_dtype(column):
            # A counter of failures gives them away only by its changes.
            forms.append(column.astype(float).diff().where(np.arange(len(column)) > first, 0).round(9))
        for form in forms:
            codes, levels = _levels(form)
            values = form.to_numpy(dtype=float) if numeric else None
            for lag, at in shifted.items():
                reason = _failure_only_level(codes[at], levels, failed) if len(levels) > 1 else ""
                if not reason and values is not None:
                    reason = _separates(*(values[at[sample]] for sample in samples))
                if reason:
                    yield f"{_how(lag, by_changes=form is not column)}: {reason}"

    return [
        Finding(f"The input {name!r} gives the label away{reason}.", REMEDY.format(answer="failure"), blocks_helps=True)
        for name, column in inputs.reset_index(drop=True).items()
        if (reason := next(reasons(column), ""))
    ]


def _sample(rows: np.ndarray) -> np.ndarray:
    return np.sort(np.random.default_rng(0).choice(rows, min(len(rows), SAMPLE_ROWS), replace=False))


def _how(lag: int, *, by_changes: bool) -> str:
    shift = f", {counted(abs(lag), 'step')} {'late' if lag > 0 else 'early'}"
    return " by its changes" * int(by_changes) + shift * int(lag != 0)


def _correlations(answers: np.ndarray, forms: np.ndarray) -> np.ndarray:
    """The size of the correlation of each row of `answers` with each column of `forms`, where both are known."""
    has_a, has_f = np.isfinite(answers).astype(float), np.isfinite(forms).astype(float)
    a = np.ma.masked_invalid(answers).anom().filled(0)
    f = np.ma.masked_invalid(forms).anom(axis=0).filled(0)
    count = np.maximum(has_a @ has_f, 1)
    sum_a, sum_f, square_a, square_f = a @ has_f, has_a @ f, a**2 @ has_f, has_a @ f**2
    spread_a, spread_f = square_a - sum_a**2 / count, square_f - sum_f**2 / count
    # A few rows of two slow signals correlate by chance, and of a constant one only rounding error is left.
    valid = (
        (count >= np.maximum(20, count.max(axis=0) / 2)) & (spread_a > 1e-9 * square_a) & (spread_f > 1e-9 * square_f)
    )
    return valid * np.abs(a @ f - sum_a * sum_f / count) / np.sqrt(np.where(valid, spread_a * spread_f, 1))


def _levels(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    if column.iloc[:1000].nunique() > FEW_LEVELS or column.nunique() > FEW_LEVELS:
        column = pd.Series(np.where(column.isna(), np.nan, np.inf))  # a sensor may still fall silent at failures
    return pd.factorize(column, use_na_sentinel=False)


def _failure_only_level(codes: np.ndarray, levels: pd.Index, failed: np.ndarray) -> str:
    rows, failures = (np.bincount(of, minlength=len(levels)) for of in (codes, codes[failed]))
    begins = failed & np.append(True, ~failed[:-1] | (codes[1:] != codes[:-1]))
    # The rows of one long failure are a single piece of evidence.
    occasions = np.bincount(codes[begins], minlength=len(levels))
    telling = (failures >= 0.9 * rows) & (occasions >= 3) & (failed.mean() ** occasions < 1e-4)
    for code in sorted(np.flatnonzero(telling), key=lambda code: -failures[code]):
        if failures[code] >= failed.sum() / 2 or not _is_on_scale(levels, int(code)):
            level = "empty" if pd.isna(levels[code]) else repr(str(levels[code]).removesuffix(".0"))
            level = "filled in" if level == "'inf'" else level
            return f"it is {level} on {rows[code]:,} rows, and {failures[code]:,} of those are failures"
    return ""


def _is_on_scale(levels: pd.Index, code: int) -> bool:
    """Whether a level is just one more reading of a coarse sensor, and neither a state nor a code that stands apart."""
    others = levels.delete(code).dropna()
    if not pd.api.types.is_numeric_dtype(levels) or len(others) < 3:
        return False
    return bool(np.abs(others - levels[code]).min() <= others.max() - others.min())


def _separates(failures: np.ndarray, normal: np.ndarray) -> str:
    known, normal = failures[np.isfinite(failures)], np.sort(normal[np.isfinite(normal)])
    if len(known) < max(4, len(failures) / 2) or len(normal) < 20:
        return ""
    auc = (np.searchsorted(normal, known, "left") + np.searchsorted(normal, known, "right")).mean() / (2 * len(normal))
    if (auc := max(auc, 1 - auc)) < COPY_AUC:
        return ""
    return f"it alone tells failures from normal rows (area under the ROC curve {auc:.3f})"
