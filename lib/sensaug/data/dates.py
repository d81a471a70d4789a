"""Written dates as instants. dateutil reads them; we only see to it that it guesses neither the order nor the zone."""

import re
from contextlib import suppress
from datetime import datetime
from functools import partial
from zoneinfo import ZoneInfo

import pandas as pd
import pyarrow as pa
from dateutil.parser import parse

from sensaug.data.cells import as_text, fits
from sensaug.messages import InputError

YEARS = (1700, 2200)
WEEKDAY = r"(?i:mon|tue|wed|thu|fri|sat|sun)[A-Za-z]*"
YEAR_LAST = rf"^\W*(?:{WEEKDAY}\W*)?(?P<first>\d\d?)[./ -]+(?P<second>\d\d?)[./ -]+(?P<year>\d{{4}}|\d\d)(?:\D|$)"
PLAIN_ORDER = r"^\D*(1[7-9]|2[0-2])\d\d(\W+\d+\W+\d|[01]\d[0-3]\d)|JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC"
MINUTES = r"^(?P<hour>.*?[ T]\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?(?P<rest>[ A-Z+-].*|)$"
# CST, IST and BST each stand for several zones, so they are read only where `timezone` has that name for itself.
ZONE_HOURS = {"WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "JST": 9}
ZONE_HOURS |= {"UTC": 0, "GMT": 0, "Z": 0, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}


def proven_date_order(columns: list[pd.Series | None]) -> str | None:
    """day_first or month_first, if dates such as 13/02/2024 leave no doubt."""
    written = [cells for cells in columns if cells is not None and cells.dtype.kind in "OU"]
    texts = [as_text(cells) for cells in written if fits(as_text(cells.iloc[:1000]), YEAR_LAST + ".*").any()]
    if not texts:
        return None
    beginnings = pd.concat(texts).str.replace(r"[ T]\d+:.*", "", regex=True).drop_duplicates()
    fields = beginnings.str.extract(YEAR_LAST).dropna().astype(int)
    year_may_lead = fields["year"].max() <= 31 and fields["year"].nunique() > fields["first"].nunique()
    day_first, month_first = fields[["first", "second"]].max() > 12
    if year_may_lead or day_first == month_first:
        return None
    return "day_first" if day_first else "month_first"


def parse_dates(text: pd.Series, order: str | None, zone: str | None, where: str) -> pd.Series:
    """Dates in UTC if they name their zone, and NaT for text that is none."""
    with suppress(pa.ArrowInvalid):  # most dates are plain ISO
        return pd.Series(pa.array(text).cast(pa.timestamp("us")).to_numpy(zero_copy_only=False), text.index)
    # dateutil is slow, so it reads each hour once, and the minutes and seconds are added.
    text = text.str.upper().str.replace(r"([AP])\. ?M\.", r"\1M", regex=True)
    parts = text.str.extract(MINUTES)
    minute = parts["minute"].astype("float64[pyarrow]")
    second = ("0" + parts["second"].str.replace(",", ".")).astype("float64[pyarrow]")
    hours = (parts["hour"] + ":00" + parts["rest"]).fillna(text).fillna("")
    codes, distinct = pd.factorize(hours)
    examples = text[~hours.duplicated()].fillna("")
    dates = [
        _parse_date(hour, order, zone, f"{where}, row {row}, {example!r}")
        for hour, (row, example) in zip(distinct, examples.items(), strict=True)
    ]
    zoned = {date.tzinfo is not None for date in dates if date}
    if len(zoned) > 1:
        raise InputError(f"{where}: only some times name their zone. Write all alike.")
    past_the_hour = (60 * minute + second).to_numpy(dtype=float, na_value=0)
    instants = pd.to_datetime(dates, utc=True in zoned)[codes] + pd.to_timedelta((1e9 * past_the_hour).round())
    return pd.Series(instants, text.index)


def _parse_date(text: str, order: str | None, zone: str | None, where: str) -> datetime | None:
    year_last = re.match(YEAR_LAST, text)
    # dateutil would make a date of any stray number, and guess the order in any other form.
    if not (year_last or re.search(PLAIN_ORDER, text)):
        return None
    # dateutil follows POSIX, where GMT+2 lies west of Greenwich.
    text = re.sub(r"\(?(?:UTC|GMT|Z) ?([+-][\d:]+)\)?", r"\1", text)
    try:
        day_first, offset = bool(year_last) and order == "day_first", partial(_offset, zone=zone, where=where)
        date = parse(text, dayfirst=day_first, tzinfos=offset, default=datetime.min)
        date.utcoffset()  # raises for an offset of more than a day
    except InputError:
        raise
    except ValueError, ArithmeticError:
        return None
    if not YEARS[0] <= date.year <= YEARS[1]:
        return None
    if year_last and order is None and date.day != date.month:
        raise InputError(
            f"{where}: the order of day and month is unclear. "
            "Set `date_format` to day_first, month_first or a format such as '%d/%m/%Y %H:%M'."
        )
    # Where the order does not fit, dateutil takes another.
    return None if year_last and int(year_last["first"]) != (date.day if day_first else date.month) else date


def _offset(name: str | None, written: int | None, *, zone: str | None, where: str) -> int | None:
    """Seconds east of Greenwich, from a zone's name or its written offset."""
    if name is None:
        return written
    known = {abbreviation: 3600 * hours for abbreviation, hours in ZONE_HOURS.items()}
    seasons = [pd.Timestamp(2024, month, 1).tz_localize(ZoneInfo(zone or "UTC")) for month in (1, 7)]
    known |= {season.tzname(): int(season.utcoffset().total_seconds()) for season in seasons}
    if name not in known or written not in (None, known[name]):
        raise InputError(
            f"{where}: {name!r} names no one time zone. "
            "Set `timezone` to the zone that is meant, or write only an offset such as +01:00."
        )
    return known[name]
