"""A column of times as dates where the file has dates, and otherwise as seconds."""

import reprlib
from datetime import tzinfo
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from sensaug.data.about import Notes
from sensaug.data.cells import ANY_NUMBER, as_numbers, as_text, fits, name_and_unit, plain_numbers
from sensaug.data.dates import YEARS, parse_dates
from sensaug.data.names import find_column, matching, matching_any
from sensaug.data.options import SECONDS_PER, FileOptions
from sensaug.messages import InputError, listed

TIME_NAMES = ["timestamp", "datetime", "date time", "date_time", "time stamp", "time"]
CLOCK = r"(\d+ days? )?\d+:\d\d(:\d\d([.,]\d+)?)?"


def is_dated(times: pd.Series) -> bool:
    return times.dtype.kind == "M"


def kind_of(times: pd.Series) -> str:
    if not is_dated(times):
        return "no times" if times.isna().all() else "times without dates"
    return "dates without a time zone" if times.dt.tz is None else "dates with a time zone"


def in_seconds(lengths: pd.Series) -> pd.Series:
    """Differences of dates or of seconds, as seconds."""
    return lengths.dt.total_seconds() if lengths.dtype.kind == "m" else lengths


def holds_times(values: pd.Index) -> bool:
    if values.dtype.kind in "mM" or values.inferred_type in ("datetime", "date", "timedelta", "time", "period"):
        return True
    return bool(fits(as_text(pd.Series(values[:20])), rf"\d+[./-]\w+[./-]\d+([ T].*)?|{CLOCK}").all())


def time_column(cells: pd.DataFrame, options: FileOptions, source: str) -> str | None:
    if options.time is not None:
        return find_column(options.time, cells.columns, source, "time")
    free = cells.columns.difference(matching_any(options.exclude, cells.columns), sort=False)
    with_unit = [name for name in free if matching_any(TIME_NAMES, name_and_unit(name, in_parentheses=True)[:1])]
    by_type = [name for name in free if cells[name].dtype.kind == "M"]
    return next(iter(matching_any(TIME_NAMES, free) + with_unit + by_type), None)


def pop_time_cells(cells: pd.DataFrame, options: FileOptions, source: str) -> pd.Series | None:
    """Take the time out of the table, together with the date if that has its own column."""
    if (name := time_column(cells, options, source)) is None:
        for parameter in ("date", "resample", "tag", "max_gap"):
            if getattr(options, parameter) is not None:
                raise InputError(f"{source}: `{parameter}` needs times. Set `time` to the time column.")
        return None
    times = cells.pop(name)
    if options.date or (matching("date", cells.columns) and fits(as_text(times.iloc[:1]), r"\d\d?:\d\d.*").all()):
        dates = as_text(cells.pop(find_column(options.date or "date", cells.columns, source, "date")))
        return (dates.str.replace(r"[ T]00:00:00$", "", regex=True) + " " + as_text(times)).rename(name)
    return times


def parse_times(cells: pd.Series, series: pd.Series, options: FileOptions, source: str, notes: Notes) -> pd.Series:
    """A time for every row, or an error that names the rows without one. Each of the `series` has its own clock."""
    where = f"{source}, column {cells.name!r}"
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    if cells.dtype.kind == "M" and not isinstance(cells.dtype, pd.ArrowDtype):
        times = cells
    elif options.date_format in (None, "day_first", "month_first") and _holds_numbers(cells):
        times = _from_numbers(cells, options, source, notes)
    else:
        times = _from_text(cells, series, options, where)
    bad = times.isna() | ~times.dt.year.between(*YEARS) if is_dated(times) else times.isna()
    if bad.any():
        shown = "an empty cell" if pd.isna(example := cells[bad].iloc[0]) else reprlib.repr(str(example))
        raise InputError(
            f"{where}: no usable time in {'rows' if bad.sum() > 1 else 'row'} {listed(cells.index[bad], 10)}, "
            f"such as {shown}. Correct or delete these rows, or set `time`, or `date_format` to how they are written."
        )
    if not is_dated(times):
        return times
    if options.timezone and times.dt.tz is None:
        times = _localized(times, series, ZoneInfo(options.timezone), where, notes)
    return (times.dt.tz_convert(options.timezone) if options.timezone else times).dt.as_unit("ns")


def _tidy(cells: pd.Series) -> pd.Series:
    return as_text(cells).str.strip("\"'")


def _holds_numbers(cells: pd.Series) -> bool:
    first = _tidy(cells.iloc[:100]).dropna()
    is_number = fits(first, rf"{ANY_NUMBER}|[\d ',.]+\d[.,]\d+ ?|-?[\d.,]+ ?(ms|s|min|h)")
    has_dotted_dates = fits(first, r"\d\d?\.\d\d?\.\d+").any()
    return 2 * is_number.sum() > len(first) and not has_dotted_dates


def _from_numbers(cells: pd.Series, options: FileOptions, source: str, notes: Notes) -> pd.Series:
    name, numbers = str(cells.name), plain_numbers(cells, options.decimal)
    times = pd.Series(as_numbers(cells, options.decimal, source, notes) if numbers is None else numbers, cells.index)
    # Times that no clock gives: far from the rest and out of order, or absurdly far.
    low, middle, high = times.quantile([0.05, 0.5, 0.95], interpolation="nearest")
    spans_away, out_of_order = (times - middle).abs() / (high - low or np.inf), (times.diff() < 0).any()
    times = times.mask(spans_away > (10 if out_of_order else 1e6))
    unit = options.time_unit or notes.units[source].get(name) or name_and_unit(name, in_parentheses=True)[1]
    if unit not in SECONDS_PER and times.min() > 1e11:
        raise InputError(
            f"{source}: {name!r} is {times.min():.0f}, too large for seconds. Set `time_unit`, such as ms."
        )
    if unit not in SECONDS_PER and times.min() > 36_526 and times.max() < 55_000:
        # Seconds since midnight lie in this range too, but no logger ticks in 86,400ths of a second.
        step = times.diff().abs().replace(0, np.nan).median()
        if np.isclose(step * 86_400, round(step * 86_400, 0), rtol=0.02) and not np.isclose(
            step, float(f"{step:.2g}"), rtol=1e-4, atol=0
        ):
            raise InputError(
                f"{source}: {name!r} looks like a spreadsheet's day numbers. Set `time_unit` to d, or else to s."
            )
        topic = "Times were read as seconds, but could be a spreadsheet's day numbers"
        notes.add(topic, f"{name!r} of {source}", "Set `time_unit` to s or d.")
    return times * SECONDS_PER.get(unit, 1.0)


def _from_text(cells: pd.Series, series: pd.Series, options: FileOptions, where: str) -> pd.Series:
    text, written = _tidy(cells), options.date_format
    if written not in (None, "day_first", "month_first"):
        try:
            return pd.to_datetime(
                text.astype(object), format=written, errors="coerce", utc="%z" in str(written).lower()
            )
        except ValueError as error:
            raise InputError(f"`date_format` {written!r} is not valid: {error}") from error
    if fits(text.iloc[:100], CLOCK).mean() > 0.5:
        return _from_clock(text.where(fits(text, CLOCK)).str.replace(",", "."), series)
    return parse_dates(text, written, options.timezone, where)


def _direction(times: pd.Series, series: pd.Series) -> int:
    """-1 if the newest rows come first, and else 1."""
    return -1 if np.sign(in_seconds(times.groupby(series).diff())).sum() < 0 else 1


def _from_clock(text: pd.Series, series: pd.Series) -> pd.Series:
    full = text.str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True).to_numpy(dtype=object, na_value=None)
    seconds, day = pd.Series(pd.to_timedelta(full, errors="coerce").total_seconds(), text.index), SECONDS_PER["d"]
    steps, direction = seconds.groupby(series).diff(), _direction(seconds, series)
    midnights = ((direction * steps < -day / 2) & (seconds.max() < day)).groupby(series).cumsum() * direction
    return seconds + (midnights - midnights.min()) * day


def _localized(times: pd.Series, series: pd.Series, zone: tzinfo, where: str, notes: Notes) -> pd.Series:
    """When clocks go back, the order of the rows tells the first pass through the hour from the second."""
    first, second = (times.dt.tz_localize(zone, np.full(len(times), summer), "NaT") for summer in (True, False))
    if (skipped := first.isna()).any():
        raise InputError(
            f"{where}: clocks in {zone} skipped {times[skipped].iloc[0]} (row {times.index[skipped][0]}). "
            "Check `timezone`, or export the times in UTC."
        )
    if (twice := times[first != second]).empty:
        return first
    twice = twice.iloc[:: _direction(times, series)]
    later = pd.Series(np.nan, twice.index)
    for keys in ([twice.dt.date], [twice.dt.date, series[twice.index]]):  # the whole file, then each tag or asset
        passes = (in_seconds(twice.groupby(keys).diff()) < 0).groupby(keys).cumsum()
        later = later.fillna(passes.where(passes.groupby(keys).transform("max") == 1))
    stamps = twice.groupby([twice, series[twice.index]])
    later = later.fillna(stamps.cumcount().where(stamps.transform("size") == 2))
    if later.isna().any():
        case = f"{twice[later.isna()].iloc[0]} in {where}, row {listed(later.index[later.isna()], 3)}"
        notes.add("Times that occur twice as clocks go back were taken as the earlier", case, "Export times in UTC.")
    return first.mask(later.reindex(times.index) == 1, second)
