"""A column of times as dates where the file has dates, and otherwise as seconds."""

import re
import reprlib
import warnings
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd
import pyarrow as pa

from sensaug.data.about import Notes
from sensaug.data.cells import ANY_NUMBER, as_numbers, as_text, fits, name_and_unit, plain_numbers
from sensaug.data.names import find_column, matching, matching_any
from sensaug.data.options import SECONDS_PER, FileOptions
from sensaug.messages import InputError, listed

TIME_NAMES = ["timestamp", "datetime", "date time", "date_time", "time stamp", "time"]
CLOCK = r"(\d+ days?,? )?\d+:\d\d(:\d\d(\.\d+)?)?"
SHORT_DATE = r"^(?P<first>\d{1,2})[./-] ?(?P<second>\d{1,2})[./-] ?(?P<year>\d{4}|\d\d),?(?P<clock>(?:[ T].*)?)$"
LOCAL = r".{6,}?(?:\d:\d\d(?::\d\d)?|T\d{6})(?:\.\d+)?(?i: ?[ap]\.?m\b\.?)?"
ZONED = f"^(?P<local>{LOCAL})" + r" *(?P<zone>.*?)(?P<year>(?: \d{4})?)$"
# CST, IST and BST each stand for several zones, so they are read only where `timezone` has that name for itself.
ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2}
ZONE_HOURS |= {"EEST": 3, "JST": 9, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}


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


def proven_date_order(columns: list[pd.Series | None]) -> str | None:
    """day_first or month_first, if dates such as 13/02/2024 leave no doubt."""
    texts = [
        _tidy(cells)
        for cells in columns
        if cells is not None and cells.dtype.kind in "OU" and fits(_tidy(cells.iloc[:1000]), SHORT_DATE).any()
    ]
    if not texts or not (short := fits(text := pd.concat(texts), SHORT_DATE)).any():
        return None
    parts = text[short].str.extract(SHORT_DATE)
    first, second, year = (parts[name].astype(int) for name in ("first", "second", "year"))
    year_may_lead = year.max() <= 31 and year.nunique() > first.nunique()
    if year_may_lead or (first.max() > 12) == (second.max() > 12):
        return None
    return "day_first" if first.max() > 12 else "month_first"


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
    bad = times.isna() | ~times.dt.year.between(1700, 2200) if is_dated(times) else times.isna()
    if bad.any():
        shown = "an empty cell" if pd.isna(example := cells[bad].iloc[0]) else reprlib.repr(str(example))
        raise InputError(
            f"{where}: no usable time in {'rows' if bad.sum() > 1 else 'row'} {listed(cells.index[bad], 10)}, "
            f"such as {shown}. Correct or delete these rows, or set `time` or `date_format`."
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
    return 2 * fits(first, rf"{ANY_NUMBER}|[\d ',.]+\d[.,]\d+ ?|-?[\d.,]+ ?(ms|s|min|h)").sum() > len(first) and (
        not fits(first, r"\d\d?\.\d\d?\.\d+").any()
    )


def _from_numbers(cells: pd.Series, options: FileOptions, source: str, notes: Notes) -> pd.Series:
    name, numbers = str(cells.name), plain_numbers(cells, options.decimal)
    times = pd.Series(as_numbers(cells, options.decimal, source, notes) if numbers is None else numbers, cells.index)
    # Times that no clock gives: far from the rest and out of order, or absurdly far.
    low, middle, high = times.quantile([0.05, 0.5, 0.95], interpolation="nearest")
    times = times.mask((times - middle).abs() / (high - low or np.inf) > (10 if (times.diff() < 0).any() else 1e6))
    unit = options.time_unit or notes.units[source].get(name) or name_and_unit(name, in_parentheses=True)[1]
    if unit not in SECONDS_PER and times.min() > 1e11:
        raise InputError(
            f"{source}: {name!r} is {times.min():.0f}, too large for seconds. Set `time_unit`, such as ms."
        )
    if unit not in SECONDS_PER and times.min() > 36_526 and times.max() < 55_000:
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
    with suppress(pa.ArrowInvalid):  # most dates are plain ISO, and this is many times faster
        return pd.Series(pa.array(text).cast(pa.timestamp("us")).to_numpy(zero_copy_only=False), text.index)
    text = text.str.replace(r"(:\d\d:\d\d),(\d)", r"\1.\2", regex=True)
    if (is_clock := fits(text, CLOCK)).mean() > 0.5:
        return _from_clock(text.where(is_clock), series)
    parts = text.str.extract(ZONED)
    text, zones = (parts["local"] + parts["year"]).fillna(text), parts["zone"].fillna("")
    if (short := fits(text, SHORT_DATE)).any():
        text = text.mask(short, _year_first(text[short], written, where))
    text = text.mask(fits(text, r"(0\d|1[0-6]|2[3-9]|[3-9]\d)\d\d[./-].*"))
    times = pd.to_datetime(text.astype(object), format="ISO8601", errors="coerce", utc=True).dt.as_unit("ns")
    # The slow parser is for spellings such as '3 Feb 2024 1:05 PM'. It would also make a date of any stray number.
    spelt = times.isna().to_numpy() & fits(text, r"\d{4}[./-]\d\d?[./-]\d.*|.*\d.*[a-z]{3}.*\d.*|[a-z]{3}.*\d\d.*")
    with warnings.catch_warnings(action="ignore"):
        slow = pd.to_datetime(text[spelt].astype(object), format="mixed", errors="coerce", utc=True)
    times = times.fillna(slow.where(slow.dt.year.between(1700, 2200)).dt.as_unit("ns"))
    local = times.dt.tz_localize(None)
    if (zones == "").all() or local.isna().any():
        return local
    instants = []
    for name, rows in zones.groupby(zones).groups.items():
        zone = _zone(name, options.timezone, f"{where}, row {rows[0]}")
        instants.append(_localized(local[rows], series[rows], zone, where, Notes()).dt.tz_convert("UTC"))
    return pd.concat(instants).sort_index()


def _from_clock(text: pd.Series, series: pd.Series) -> pd.Series:
    full = text.str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True).to_numpy(dtype=object, na_value=None)
    seconds, day = pd.Series(pd.to_timedelta(full, errors="coerce").total_seconds(), text.index), SECONDS_PER["d"]
    steps = seconds.groupby(series).diff()
    direction = -1 if (steps < 0).sum() > (steps > 0).sum() else 1
    midnights = ((direction * steps < -day / 2) & (seconds.max() < day)).groupby(series).cumsum() * direction
    return seconds + (midnights - midnights.min()) * day


def _year_first(text: pd.Series, order: str | None, where: str) -> pd.Series:
    """Dates such as 13/02/2024 as 2024-02-13."""
    parts = text.str.extract(SHORT_DATE)
    day, month = (parts[name].str.pad(2, fillchar="0") for name in ("first", "second"))
    if order is None and (day != month).any():
        raise InputError(
            f"{where}: the order of day and month is unclear in {text.iloc[0]!r} (row {text.index[0]}). "
            "Set `date_format` to day_first, month_first or a format such as '%d/%m/%Y %H:%M'."
        )
    if order == "month_first":
        day, month = month, day
    year = parts["year"].str.replace(r"^([7-9]\d)$", r"19\1", regex=True).str.replace(r"^(\d\d)$", r"20\1", regex=True)
    return (year + "-" + month + "-" + day + parts["clock"]).where(month.astype(int) <= 12)


def _zone(name: str, option: str | None, where: str) -> tzinfo:
    if offset := re.match(r"\(?(?:UTC|GMT)? ?([+\N{MINUS SIGN}-])([01]?\d):?([0-5]\d)?(?!\d)", name, re.I):
        length = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(length if offset[1] == "+" else -length)
    bare = name.strip("[]()")
    for season in (datetime(2024, month, 1, tzinfo=ZoneInfo(option or "UTC")) for month in (1, 7)):
        if season.tzname() == bare.upper():
            return timezone(season.utcoffset() or timedelta())
    if bare.upper() in ZONE_HOURS:
        return timezone(timedelta(hours=ZONE_HOURS[bare.upper()]))
    if "/" in bare and bare in available_timezones():
        return ZoneInfo(bare)
    cause = f"{name!r} names no one time zone" if name else "there is no time zone, but other rows have one"
    raise InputError(f"{where}: {cause}. Set `timezone` to the zone that is meant, or write offsets such as +01:00.")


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
    steps = in_seconds(times.groupby(series).diff())
    twice = twice.iloc[::-1] if (steps < 0).sum() > (steps > 0).sum() else twice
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
