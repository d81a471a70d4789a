"""Rows in time order, cut into gap-free runs, resampled and differentiated. `piece` numbers the recordings."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from sensaug.data.about import Notes, Schema
from sensaug.data.limits import check_shape
from sensaug.data.options import FileOptions, seconds_in
from sensaug.data.times import in_seconds, is_dated
from sensaug.messages import InputError, counted

# One dropped sample is no gap. Where drops are common, neither are three in a row.
STEPS_TO_GAP, STEPS_TO_GAP_WITH_DROPS, COMMON_DROPS = 2.5, 4.5, 0.01
LATE = 1.5


def pauses(keys: pd.DataFrame, within: str = "piece") -> pd.Series:
    """Seconds since the row before; NaN where a recording or run begins."""
    return in_seconds(keys["time"].diff()).mask(keys[within].diff() != 0)


def in_order(keys: pd.DataFrame, options: FileOptions, notes: Notes) -> pd.DataFrame:
    """Each recording's rows together, and sorted by time."""
    keys = keys if keys["piece"].is_monotonic_increasing else keys.sort_values("piece", kind="stable")
    back = (pauses(keys) < 0) & (keys["source"].cat.codes.diff() == 0)
    if back.any():
        first = keys[back].iloc[0]
        where = f"{first['source']} ({counted(int(back.sum()), 'step')} back in time, the first in row {first['line']})"
        if options.order == "file" and options.tag is None:
            if options.resample is not None:
                raise InputError(f"`resample` needs times in order, unlike {where}. Remove `order: file`.")
            notes.add("Rows keep the file's order, and times are not used as they run backward", where)
            return keys.assign(time=np.nan)
        times = keys["time"][(keys["piece"] == first["piece"]) & (keys["source"] == first["source"])]
        if is_dated(times) and _swapping_day_and_month_helps(times):
            raise InputError(
                f"Day and month seem to be swapped in some rows of {where}. If the rows are in the right order, "
                "set `order: file`. Otherwise correct the dates, or set `date_format`."
            )
        if options.tag is None:
            if not is_dated(times) and _restarts(times.to_numpy()):
                raise InputError(
                    f"The time starts again in {where}. Set `recording` to the column that tells the runs apart, "
                    "or set `order: file`."
                )
            remedy = "If the file's order is right, set `order: file`; if clocks were changed, set `timezone`."
            notes.add("Rows were sorted by time", where, remedy)
    return keys.sort_values(["piece", "time"], kind="stable") if (pauses(keys) < 0).any() else keys


def find_runs(
    keys: pd.DataFrame, training: np.ndarray, failed: pd.Series, options: FileOptions, schema: Schema
) -> np.ndarray:
    """A number for each stretch without a gap. The labels of training rows help to settle what a gap is."""
    since = pauses(keys)
    steps = since.where(since > 0)
    if schema.longest_pause is None and steps[training].notna().any():
        # A high quantile, so that an uneven clock does not cut the data into crumbs.
        usual = steps[training].quantile(0.9, interpolation="lower")
        drops = steps[training].between(LATE * usual, STEPS_TO_GAP * usual)
        stops = drops & (failed.shift(fill_value=False) & ~failed)[training]
        if stops.sum() > max(2, drops.sum() / 2):  # short pauses follow failures, so the machine really stood
            schema.longest_pause = usual * LATE
        else:
            common = drops.sum() > max(2, COMMON_DROPS * len(drops))
            schema.longest_pause = usual * (STEPS_TO_GAP_WITH_DROPS if common else STEPS_TO_GAP)
    if options.max_gap is not None:
        longest = seconds_in(options.max_gap) * (1 + 1e-6)
    else:
        least = max(schema.longest_pause or 0, LATE * seconds_in(options.resample) if options.resample else 0)
        longest = (LATE * steps.groupby(keys["piece"]).transform("median")).clip(lower=least)
    begins = (since > longest) | (keys["piece"].diff() != 0) | (keys["cut"].diff() != 0)
    return np.cumsum(begins.to_numpy()) - 1


def usual_steps(keys: pd.DataFrame, by: str) -> pd.Series:
    """Seconds per row. A clock that is coarser than the sampling stamps several rows alike."""
    since = pauses(keys)
    ticks = np.flatnonzero(since != 0)
    steps = since.iloc[ticks] / np.diff(ticks, prepend=-1)
    medians = steps.groupby(keys[by].iloc[ticks], observed=True, sort=False).median().dropna()
    return medians.map(lambda step: float(f"{step:.6g}"))


def settle_step(keys: pd.DataFrame, schema: Schema, notes: Notes) -> None:
    steps, trained = usual_steps(keys, "recording"), usual_steps(keys[keys["role"] == "train"], "piece")
    if len(trained):
        schema.step_seconds, schema.step_range = steps.iloc[0], (trained.min(), trained.max())
    if len(steps) and steps.max() > 1.25 * steps.min():
        case = f"a step is {steps.min():g} s in {steps.idxmin()} but {steps.max():g} s in {steps.idxmax()}"
        notes.add("Recordings are sampled at different rates", case, "Set `resample` to one step for all.")


def check_step(keys: pd.DataFrame, schema: Schema, *, derives: bool) -> None:
    """Windows count rows, so new data must have the step of the training data."""
    steps = usual_steps(keys, "recording")
    if schema.step_seconds and len(steps):
        fastest, slowest = schema.step_range or (schema.step_seconds, schema.step_seconds)
        if len(off := steps[~steps.between(fastest / LATE, slowest * LATE)]):
            raise InputError(
                f"{off.index[0]} has a row every {off.iloc[0]:g} s, but the model was trained on one every "
                f"{schema.step_seconds:g} s. Export it at that rate, or set `resample`."
            )
    elif derives and keys["piece"].duplicated().any() and bool(len(steps)) != bool(schema.step_seconds):
        needs = f"{keys['source'].iloc[0]} to have {'a' if schema.step_seconds else 'no'} time column"
        raise InputError(f"`derive` needs {needs}, as in training. Check `time`.")


def describe_times(keys: pd.DataFrame, notes: Notes) -> None:
    since, names = pauses(keys, "run"), keys["recording"]
    for rows, topic, remedy in [
        (
            (keys["run"].diff() > 0) & pauses(keys).notna(),
            "There are gaps in time, which no window spans",
            "To bridge short pauses, set `max_gap`.",
        ),
        (
            since == 0,
            "Rows that repeat a time were kept in file order",
            "To merge them, set `resample`. If they come from several machines, set `asset`.",
        ),
    ]:
        for name, count in names[rows].astype(str).value_counts(sort=False).items():
            notes.add(topic, f"{count:,} in {name}", remedy)
    steps = since[since > 0].groupby(names, observed=True)
    spread = pd.DataFrame({"low": steps.quantile(0.05), "high": steps.quantile(0.95)})
    for name, low, high in spread[spread["high"] > 1.1 * spread["low"]].itertuples():
        case = f"{low:.3g} to {high:.3g} s in {name}"
        notes.add("Time steps are uneven, but windows count rows", case, "For an even step, set `resample`.")


def resample(
    keys: pd.DataFrame, values: pd.DataFrame, options: FileOptions, schema: Schema
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each new row sums up the step that ends at its time, so it holds nothing from the future."""
    step, dated = seconds_in(options.resample or 0), is_dated(keys["time"])
    origin = keys["time"].groupby(keys["piece"]).transform("first").dt.normalize() if dated else 0 * keys["time"]
    ticks = np.ceil(in_seconds(keys["time"] - origin).to_numpy() / step - 1e-6).astype(np.int64)
    begins = (keys["piece"].diff() != 0) | ((keys["run"].diff() != 0) & (np.diff(ticks, prepend=0) > 0))
    starts, run = np.flatnonzero(begins), np.cumsum(begins.to_numpy()) - 1
    lengths = np.maximum.reduceat(ticks, starts) - ticks[starts] + 1
    check_shape(f"The data, resampled to {options.resample},", int(lengths.sum()), values.shape[1])
    shifts = np.cumsum(lengths) - lengths - ticks[starts]
    slots, grid = ticks + shifts[run], np.arange(lengths.sum())

    latest = np.searchsorted(slots, grid, side="right") - 1
    seconds = (grid - shifts[run[latest]]) * step
    times = origin.iloc[latest] + (pd.to_timedelta(np.round(seconds * 1e9), unit="ns") if dated else seconds)
    keys = keys.iloc[latest].assign(run=run[latest], time=times.array).reset_index(drop=True)
    columns = {}
    for name, column in values.items():
        is_label = name in schema.targets and bool(schema.labelling)
        how = "max" if is_label else options.resample_by if column.dtype.kind == "f" else "last"
        stepped = column.groupby(slots).agg(how).reindex(grid)
        # Targets are never filled in, but a tag, the label's too, keeps its value.
        if options.tag and is_label:
            stepped = stepped.fillna(column.iloc[latest].set_axis(grid))
        within = keys["piece" if options.tag else "run"]
        columns[name] = stepped if name in schema.targets else stepped.groupby(within).ffill()
    return keys, pd.DataFrame(columns, copy=False)


def add_rates(values: pd.DataFrame, positions: Iterable[str], keys: pd.DataFrame, *, causal: bool) -> None:
    for position in dict.fromkeys(positions):
        if values[position].dtype.kind != "f":
            raise InputError(f"`derive` needs numbers, but {position!r} holds text.")
        values[f"{position}_velocity"] = _rate(values[position], keys, causal=causal)
        values[f"{position}_acceleration"] = _rate(values[f"{position}_velocity"], keys, causal=causal)


def _rate(values: pd.Series, keys: pd.DataFrame, *, causal: bool) -> pd.Series:
    """Change per second, or per row without times. NaN where a run has no neighbour to compare with."""
    since = pauses(keys, "run")
    if (since == 0).any():  # the clock is too coarse to time single rows
        coarse = (since == 0).groupby(keys["piece"]).transform("any")
        since = since.mask(coarse, keys["piece"].map(usual_steps(keys, "piece")))
    before = (values.diff() / since.fillna(1.0)).mask(keys["run"].diff() != 0)
    after = before.shift(-1)
    return before if causal else ((before + after) / 2).fillna(before).fillna(after)


def _restarts(times: np.ndarray) -> bool:
    """Several runs in one file, which sorting would shuffle together."""
    backward = np.flatnonzero(np.diff(times) < 0) + 1
    shortest_run = np.diff(backward, prepend=0, append=len(times)).min()
    return bool(shortest_run >= 10 and times[0] <= times[backward[0] + 5] <= times[backward[0] - 1])


def _swapping_day_and_month_helps(times: pd.Series) -> bool:
    year, month, day = (getattr(times.dt, part).to_numpy() for part in ("year", "month", "day"))
    written = year * 10_000 + month * 100 + day
    swapped = np.where(day <= 12, year * 10_000 + day * 100 + month, written)
    return bool((np.diff(written) < 0).any() and (np.diff(written) > 0).any() and (np.diff(swapped) >= 0).all())
