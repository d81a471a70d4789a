"""A column of times as an index: dates where the file has dates, otherwise seconds."""

import reprlib
import warnings

import numpy as np
import pandas as pd

from sensaug.data.about import Notes
from sensaug.data.cells import as_numbers, as_text, fits
from sensaug.data.options import SECONDS_PER, FileOptions
from sensaug.messages import InputError, listed

CLOCK = r"\d+:\d\d(:\d\d(\.\d+)?)?"
SHORT_DATE = r"^(?P<first>\d{1,2})[./-] ?(?P<second>\d{1,2})[./-] ?(?P<year>\d{4}|\d\d),?(?P<clock>(?:[ T].*)?)$"
HAS_ZONE = r".*:\d\d(\.\d+)? ?(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)"


def parse_times(cells: pd.Series, options: FileOptions, decimal: str | None, source: str, notes: Notes) -> pd.Index:
    """Times for every row, or an error that names the rows without one."""
    where = f"{source}, column {cells.name!r}"
    if pd.api.types.is_datetime64_any_dtype(cells.dtype):
        times = pd.DatetimeIndex(cells)
    elif pd.api.types.is_timedelta64_dtype(cells.dtype):
        times = pd.Index(cells.dt.total_seconds())
    elif options.date_format is None and (numbers := _numbers(cells, decimal, source)) is not None:
        _check_readable(cells, np.isnan(numbers) | _far_out(numbers), where)
        times = _from_numbers(numbers, options.time_unit or notes.units.get(str(cells.name)), where, notes)
    else:
        times = _from_text(as_text(cells).str.strip("\"'"), options.date_format, where)
    _check_readable(cells, times.isna(), where)
    if isinstance(times, pd.DatetimeIndex) and options.timezone:
        times = _in_zone(times, options.timezone, where)
    return times.rename(cells.name)


def seconds_since(times: pd.Index, origin: object) -> np.ndarray:
    elapsed = times - origin
    return np.asarray(
        elapsed / pd.Timedelta(seconds=1) if isinstance(times, pd.DatetimeIndex) else elapsed, dtype=float
    )


def _numbers(cells: pd.Series, decimal: str | None, source: str) -> np.ndarray | None:
    if as_numbers(cells.iloc[:1000], decimal, source, Notes()) is None:
        return None
    return as_numbers(cells, decimal, source, Notes())


def _check_readable(cells: pd.Series, bad: np.ndarray, where: str) -> None:
    if bad.any():
        example = cells[bad].iloc[0]
        shown = "an empty cell" if pd.isna(example) else reprlib.repr(str(example))
        raise InputError(
            f"{where}: no usable time in {'rows' if bad.sum() > 1 else 'row'} {listed(cells.index[bad], 10)}, "
            f"such as {shown}. Correct or delete these rows, or set `time` or `date_format`."
        )


def _far_out(numbers: np.ndarray) -> np.ndarray:
    """Times that no clock gives: far from the rest and out of order, or absurdly far."""
    if np.isnan(numbers).all():
        return np.isnan(numbers)
    low, middle, high = np.nanquantile(numbers, [0.05, 0.5, 0.95], method="nearest")
    lengths_away = np.abs(numbers - middle) / (high - low or np.inf)
    return lengths_away > (10 if (np.diff(numbers) < 0).any() else 1e6)


def _from_numbers(numbers: np.ndarray, unit: str | None, where: str, notes: Notes) -> pd.Index:
    if unit not in SECONDS_PER:
        if numbers.min() > 1e11:
            raise InputError(f"{where}: {numbers[0]:.0f} is too large to be seconds. Set `time_unit`, such as ms.")
        if numbers.min() > 36_526 and numbers.max() < 55_000:
            topic = "Times were read as seconds, but could be a spreadsheet's day numbers"
            notes.add(topic, where, "Set `time_unit` to s or d.")
    return pd.Index(numbers * SECONDS_PER.get(unit or "s", 1.0))


def _from_text(text: pd.Series, date_format: str | None, where: str) -> pd.Index:
    if date_format not in (None, "day_first", "month_first"):
        try:
            return pd.DatetimeIndex(pd.to_datetime(text, format=date_format, errors="coerce", utc="%z" in date_format))
        except ValueError as error:
            raise InputError(f"`date_format` {date_format!r} is not valid: {error}") from error
    text = text.str.replace(r"(:\d\d:\d\d),(\d)", r"\1.\2", regex=True)
    if fits(text, CLOCK).mean() > 0.5:
        return _from_clock(text.where(fits(text, CLOCK)))
    if (short := fits(text, SHORT_DATE)).any():
        text = text.mask(short, _year_first(text[short], date_format, where))
    zoned = fits(text, HAS_ZONE)
    if zoned.any() and len(plain := text[~zoned].dropna()):
        raise InputError(f"{where}: row {plain.index[0]} has no time zone, but other rows have one. Write all alike.")
    times = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True).dt.as_unit("ns")
    # The slow parser is for spellings such as '3 Feb 2024 1:05 PM'. It would also make a date of any stray number.
    spelt = times.isna().to_numpy() & fits(text, r"\d{4}[./-]\d\d?[./-]\d.*|.*\d.*[A-Za-z]{3}.*\d.*|[A-Za-z]{3}.*\d\d")
    with warnings.catch_warnings(action="ignore"):
        times[spelt] = pd.to_datetime(text[spelt], format="mixed", errors="coerce", utc=True)
    return pd.DatetimeIndex(times if zoned.any() else times.dt.tz_localize(None))


def _from_clock(text: pd.Series) -> pd.Index:
    full = text.str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True).to_numpy(dtype=object, na_value=None)
    seconds = pd.to_timedelta(full, errors="coerce").total_seconds().to_numpy()
    midnights = np.cumsum(np.diff(seconds, prepend=seconds[0]) < -SECONDS_PER["d"] / 2)
    return pd.Index(seconds + midnights * SECONDS_PER["d"])


def _year_first(text: pd.Series, order: str | None, where: str) -> pd.Series:
    """Dates such as 13/02/2024 as 2024-02-13, with one order of day and month for the whole column."""
    parts = text.str.extract(SHORT_DATE)
    first, second, year = (parts[name].astype(int) for name in ("first", "second", "year"))
    if order is None:
        possible = {"day_first": second.max() <= 12, "month_first": first.max() <= 12}
        year_may_lead = year.max() <= 31 and year.nunique() > first.nunique()
        if year_may_lead or not any(possible.values()) or (all(possible.values()) and (first != second).any()):
            raise InputError(
                f"{where}: the order of day and month is unclear in {text.iloc[0]!r} (row {text.index[0]}). "
                "Set `date_format` to day_first, month_first or a format such as '%d/%m/%Y %H:%M'."
            )
        order = "day_first" if possible["day_first"] else "month_first"
    day, month = (parts["first"], parts["second"]) if order == "day_first" else (parts["second"], parts["first"])
    full_year = year.where(year > 99, year + np.where(year < 69, 2000, 1900)).astype(str).astype(text.dtype)
    date = full_year + "-" + month.str.pad(2, fillchar="0") + "-" + day.str.pad(2, fillchar="0")
    return (date + parts["clock"]).where(month.astype(int) <= 12)


def _in_zone(times: pd.DatetimeIndex, zone: str, where: str) -> pd.DatetimeIndex:
    if times.tz is not None:
        return times.tz_convert(zone)
    try:
        return times.tz_localize(zone, ambiguous="infer")
    except Exception as error:  # the class depends on the version of pandas
        raise InputError(
            f"{where}: a time near a clock change does not fit {zone} ({str(error).partition('. ')[0]}). "
            "Check `timezone`, or export the times in UTC."
        ) from error
