"""What alarms are worth to an operator. Rows are in time order, and no alarm lasts from one run into the next.

`failure` numbers the rows of each failure, and is -1 on normal rows. A false alarm is one that meets no failure row,
and counts once however long it lasts. A Series brings its runs in its index, and an array is one run.
"""

from typing import Any

import numpy as np
import pandas as pd

from sensaug.data.index import has_level, run_starts

DAY_SECONDS = 86_400


def alarm_scores(failure: Any, alarm: Any) -> dict[str, float]:
    """Scores by row, the number of failures `caught` on any of their rows, and the number of `false_alarms`."""
    failure, on = np.asarray(failure), np.asarray(alarm, dtype=bool)
    failed = failure >= 0
    hits = int((failed & on).sum())
    return {
        "f1": 2 * hits / max(int(failed.sum() + on.sum()), 1),
        "precision": hits / max(int(on.sum()), 1),
        "recall": hits / max(int(failed.sum()), 1),
        "accuracy": float((failed == on).mean()),
        "normal_time_in_alarm": float(on[~failed].sum() / max((~failed).sum(), 1)),
        "caught": len(np.unique(failure[failed & on])),
        "false_alarms": int(false_alarms_at(np.ones(1), failure, alarm)[0]),
    }


def false_alarms_at(thresholds: np.ndarray, failure: Any, chance: Any) -> np.ndarray:
    """The number of false alarms at each threshold."""
    failed, now = np.flatnonzero(np.asarray(failure) >= 0), np.asarray(chance, dtype=float)
    before = np.roll(now, 1)
    before[run_starts(chance)] = -np.inf
    # Alarms are alarmed rows less the unbroken links between them: over all rows, and over failure rows alone.
    links = np.minimum(now, before)
    between_failed = np.minimum.reduceat(np.append(links, 0), failed + 1)[:-1]
    alarms, true_ones = (
        at_or_above(thresholds, rows) - at_or_above(thresholds, joins)
        for rows, joins in [(now, links), (now[failed], between_failed)]
    )
    return alarms - true_ones


def at_or_above(thresholds: np.ndarray, values: np.ndarray) -> np.ndarray:
    return len(values) - np.searchsorted(np.sort(values), thresholds)


def alarm_curve(failure: Any, chance: Any, step_seconds: float | None = None) -> pd.DataFrame:
    """A row per threshold at which another failure is caught, from the highest down, with what that costs.

    The rate is `false_alarms_per_day`, or without `step_seconds` it is `false_alarms_per_1000_rows`. At low thresholds
    alarms run together and so get fewer, which `normal_time_in_alarm` shows.
    """
    failure, values = np.asarray(failure), np.asarray(chance, dtype=float)
    failed = failure >= 0
    peaks = pd.Series(values[failed]).groupby(failure[failed]).max().to_numpy()
    thresholds = np.unique(peaks)[::-1]
    caught, false_alarms = at_or_above(thresholds, peaks), false_alarms_at(thresholds, failure, chance)
    unit, rows = ("day", DAY_SECONDS / step_seconds) if step_seconds else ("1000_rows", 1000)
    columns = {
        "threshold": thresholds,
        "caught": caught,
        "share_caught": caught / max(len(peaks), 1),
        "false_alarms": false_alarms,
        f"false_alarms_per_{unit}": false_alarms * rows / len(values),
        "normal_time_in_alarm": at_or_above(thresholds, values[~failed]) / max((~failed).sum(), 1),
    }
    return pd.DataFrame(columns)


def episodes(alarms: pd.DataFrame) -> pd.DataFrame:
    """A row per unbroken alarm in a table of `chance` and `alarm`.

    `start` and `end` are those of its first and last row: their times, or else their rows in the source. `peak_row` is
    the position in `alarms` of its `peak_chance`. `recording` is there if an asset has several.
    """
    on, begins = alarms["alarm"].to_numpy(dtype=bool), _beginnings(alarms["alarm"])
    chances = pd.Series(alarms["chance"].to_numpy())[on].groupby(np.cumsum(begins)[on])
    first, rows = np.flatnonzero(begins), chances.size().to_numpy()
    when, owners = _when(alarms), _owners(alarms)
    return (
        owners.iloc[first]
        .reset_index(drop=True)
        .assign(
            start=when[first],
            end=when[first + rows - 1],
            rows=rows,
            peak_chance=chances.max().to_numpy(),
            peak_row=chances.idxmax().to_numpy(dtype=int),
        )
    )


def lead_times(failure: Any, alarm: Any, lead: Any) -> pd.DataFrame:
    """A row per failure: whether it was `warned` of, and its `lead`, which is NaN if not and negative if late.

    The lead counts from the first row of the alarm that reaches the failure's rows or its onset, however long before
    the horizon that was, but not from before the previous failure. The argument `lead` is that of `failure_rows`.
    Give the rows without a label too, since with a horizon the onset is one.
    """
    failure, lead, on = np.array(failure), np.asarray(lead, dtype=float), np.asarray(alarm, dtype=bool)
    nearing = np.diff(lead, prepend=np.nan) <= 0
    onsets = np.flatnonzero(nearing & (lead == 0) & (failure < 0))
    failure[onsets] = failure[onsets - 1]
    began = np.maximum.accumulate(np.where(_beginnings(alarm) | ~nearing, np.arange(len(on)), 0))
    rows = _owners(alarm).assign(failure=failure, warned=on, lead=np.where(on, lead[began], np.nan))[failure >= 0]
    how = dict.fromkeys(rows.columns.drop("failure"), "first") | {"warned": "any"}
    return rows.groupby("failure", as_index=False).agg(how)


def _beginnings(alarm: Any) -> np.ndarray:
    on = np.asarray(alarm, dtype=bool)
    before = np.roll(on, 1)
    before[run_starts(alarm)] = False
    return on & ~before


def _owners(table: Any) -> pd.DataFrame:
    levels = {name: table.index.get_level_values(name) for name in ("asset", "recording") if has_level(table, name)}
    owners = pd.DataFrame({"asset": "", **levels}, pd.RangeIndex(len(table)))
    return owners if len(owners.drop_duplicates()) > owners["asset"].nunique() else owners[["asset"]]


def _when(table: pd.DataFrame) -> pd.Index:
    if has_level(table, "time") and (times := table.index.get_level_values("time")).notna().any():
        return times
    return table.index.get_level_values("row") if has_level(table, "row") else pd.RangeIndex(len(table))
