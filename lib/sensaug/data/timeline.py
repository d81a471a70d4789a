"""Rows in time order, cut into gap-free runs, resampled and differentiated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sensaug.data.about import Notes
from sensaug.data.checks import is_text
from sensaug.data.limits import check_shape
from sensaug.data.names import matching_any
from sensaug.data.options import FileOptions, seconds_in
from sensaug.data.sheets import Sheet
from sensaug.data.times import seconds_since
from sensaug.messages import InputError, counted


@dataclass(frozen=True)
class Timeline:
    """A sheet in its final order and with its final index. Runs without a gap begin at `starts`."""

    table: pd.DataFrame
    times: pd.Index | None
    rows: np.ndarray
    starts: np.ndarray
    step_seconds: float | None


def arrange(
    sheet: Sheet,
    options: FileOptions,
    derived: dict[str, str],
    notes: Notes,
    *,
    causal: bool,
    outputs: Sequence[str] = (),
    failed: str | None = None,
) -> Timeline:
    """Resampling invents no `outputs` between readings, and keeps a 1 in the column `failed` wherever one was."""
    sheet = _in_order(sheet, options, notes)
    starts, seconds, step = np.array([0]), None, None
    if sheet.times is not None:
        starts = _find_starts(seconds_since(sheet.times, sheet.times[0]), options)
        if options.resample is not None:
            sheet, starts = _resample(sheet, starts, options, outputs, failed)
        assert sheet.times is not None
        seconds = seconds_since(sheet.times, sheet.times[0])
        step = _usual_step(seconds)
        _describe_times(seconds, starts, sheet.name, notes)
    table = sheet.table.copy(deep=False)
    for position in dict.fromkeys(derived.values()):
        if position in table:
            if is_text(table[position]):
                raise InputError(f"{sheet.name}: `derive` needs numbers, but {position!r} holds text.")
            velocity = _rate(table[position].to_numpy(), seconds, step, starts, causal)
            table[f"{position}_velocity"] = velocity
            table[f"{position}_acceleration"] = _rate(velocity, seconds, step, starts, causal)
    table.index = next(index for index in (sheet.user_index, sheet.times, pd.Index(sheet.rows)) if index is not None)
    return Timeline(table, sheet.times, sheet.rows, starts, step)


def _in_order(sheet: Sheet, options: FileOptions, notes: Notes) -> Sheet:
    if sheet.times is None or sheet.times.is_monotonic_increasing:
        return sheet
    backward = np.flatnonzero(sheet.times[1:] < sheet.times[:-1]) + 1
    first = sheet.table.index[backward[0]]
    where = f"{sheet.name} ({counted(len(backward), 'step')} back in time, the first in row {first})"
    if options.order == "file" and options.tag is None:
        if options.resample is not None:
            raise InputError(f"`resample` needs times in order, unlike {where}. Remove `order: file`.")
        notes.add("Rows keep the file's order, and times are not used as they run backward", where)
        return replace(sheet, times=None)
    if _swapping_day_and_month_helps(sheet.times, len(backward)):
        raise InputError(
            f"Day and month seem to be swapped in some rows of {where}. If the rows are in the right order, "
            "set `order: file`. Otherwise correct the dates, or set `date_format`."
        )
    if options.tag is None:
        if not isinstance(sheet.times, pd.DatetimeIndex) and _restarts(sheet.times, backward):
            raise InputError(
                f"The time starts again in {where}. Set `recording` to the column that tells the runs apart, "
                "or set `order: file`."
            )
        remedy = "If the file's order is right, set `order: file`; if clocks were changed, set `timezone`."
        notes.add("Rows were sorted by time", where, remedy)
    return sheet.take(np.argsort(sheet.times, kind="stable"))


def _restarts(times: pd.Index, backward: np.ndarray) -> bool:
    """Several runs in one file, which sorting would shuffle together."""
    shortest_run = np.diff(backward, prepend=0, append=len(times)).min()
    return bool(shortest_run >= 10 and times[0] <= times[backward[0] + 5] <= times[backward[0] - 1])


def _swapping_day_and_month_helps(times: pd.Index, steps_back: int) -> bool:
    if not isinstance(times, pd.DatetimeIndex):
        return False
    year, month, day = times.year.to_numpy(), times.month.to_numpy(), times.day.to_numpy()
    written = year * 10_000 + month * 100 + day
    swapped = np.where(day <= 12, year * 10_000 + day * 100 + month, written)
    days_back = min(steps_back, int((np.diff(written) < 0).sum()))
    return bool(days_back > 0 and (np.diff(swapped) >= 0).all() and (np.diff(written) > 0).any())


def _find_starts(seconds: np.ndarray, options: FileOptions) -> np.ndarray:
    pauses = np.diff(seconds)
    if options.max_gap is not None:
        longest = seconds_in(options.max_gap) * (1 + 1e-6)
    elif (pauses > 0).any():
        # A high quantile, so that an uneven clock does not cut the data into crumbs.
        longest = 1.5 * float(np.quantile(pauses[pauses > 0], 0.9, method="lower"))
        longest = max(longest, 1.5 * seconds_in(options.resample)) if options.resample else longest
    else:
        return np.array([0])
    return np.concatenate([[0], np.flatnonzero(pauses > longest) + 1])


def _usual_step(seconds: np.ndarray) -> float | None:
    pauses = np.diff(seconds)
    ticks = np.flatnonzero(pauses > 0)
    if not len(ticks):
        return None
    # A clock that is coarser than the sampling stamps several rows alike.
    rows_per_tick = np.diff(ticks, prepend=-1)
    return float(f"{np.median(pauses[ticks] / rows_per_tick):.6g}")


def _describe_times(seconds: np.ndarray, starts: np.ndarray, name: str, notes: Notes) -> None:
    pauses = np.delete(np.diff(seconds), starts[1:] - 1)
    if len(starts) > 1:
        remedy = "To bridge short pauses, set `max_gap`."
        notes.add("There are gaps in time, which no window spans", f"{len(starts) - 1:,} in {name}", remedy)
    if repeated := int((pauses == 0).sum()):
        remedy = "To merge them, set `resample`. If they come from several machines, set `recording`."
        notes.add("Rows that repeat a time were kept in file order", f"{repeated:,} in {name}", remedy)
    if (pauses > 0).any():
        low, high = np.quantile(pauses[pauses > 0], [0.05, 0.95])
        if high > 1.1 * low:
            case = f"{low:.3g} to {high:.3g} s in {name}"
            notes.add("Time steps are uneven, but windows count rows", case, "For an even step, set `resample`.")


def _resample(
    sheet: Sheet, starts: np.ndarray, options: FileOptions, outputs: Sequence[str], failed: str | None
) -> tuple[Sheet, np.ndarray]:
    """Each new row sums up the step that ends at its time, so it holds nothing from the future."""
    assert sheet.times is not None and options.resample is not None
    step, dated = seconds_in(options.resample), isinstance(sheet.times, pd.DatetimeIndex)
    origin = sheet.times[0].normalize() if dated else np.floor(sheet.times[0] / step) * step
    ticks = np.ceil(seconds_since(sheet.times, origin) / step - 1e-6).astype(np.int64)
    starts = starts[(starts == 0) | (ticks[starts] > ticks[starts - 1])]
    firsts, lasts = ticks[starts], ticks[np.append(starts[1:], len(ticks)) - 1]
    lengths = lasts - firsts + 1
    check_shape(f"{sheet.name}, resampled to {options.resample},", int(lengths.sum()), sheet.table.shape[1])
    grid = np.concatenate([np.arange(first, last + 1) for first, last in zip(firsts, lasts, strict=True)])
    runs = np.repeat(np.arange(len(starts)), lengths)

    categories = matching_any(options.categorical, sheet.table.columns)
    columns = {}
    for name, values in sheet.table.items():
        how = "max" if name == failed else "last" if name in categories or is_text(values) else options.resample_by
        stepped = values.groupby(ticks).agg(how).reindex(grid)
        columns[name] = stepped if name in outputs or name == failed else stepped.groupby(runs).ffill()
    times = origin + (pd.to_timedelta(np.round(grid * step * 1e9), unit="ns") if dated else pd.Index(grid * step))
    rows = sheet.rows[np.searchsorted(ticks, grid, side="right") - 1]
    resampled = Sheet(sheet.name, pd.DataFrame(columns, copy=False), times.rename(sheet.times.name), rows)
    return resampled, np.cumsum(lengths) - lengths


def _rate(
    values: np.ndarray, seconds: np.ndarray | None, step: float | None, starts: np.ndarray, causal: bool
) -> np.ndarray:
    """Change per second, or per row without times. NaN where a run has no neighbour to compare with."""
    pauses = np.diff(seconds) if seconds is not None else np.ones(len(values) - 1)
    if (np.delete(pauses, starts[1:] - 1) == 0).any():  # the clock is too coarse to time single rows
        pauses = np.full(len(pauses), step or 1.0)
    slopes = np.diff(values) / pauses
    slopes[starts[1:] - 1] = np.nan
    before, after = np.append(np.nan, slopes), np.append(slopes, np.nan)
    if causal:
        return before
    return np.where(np.isnan(before), after, np.where(np.isnan(after), before, (before + after) / 2))
