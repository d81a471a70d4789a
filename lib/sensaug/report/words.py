"""Numbers in words, with sensible digits."""

from numbers import Integral

from sensaug.data.options import seconds_in
from sensaug.messages import counted
from sensaug.scoring.intervals import Gain
from sensaug.scoring.verdicts import percent

UNITS = {"day": 86_400, "hour": 3600, "minute": 60}


def number(value: float) -> str:
    """Three significant digits, or all the whole ones."""
    if isinstance(value, Integral) or 1000 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value:#.3g}".rstrip(".") if value else "0"


def duration(span: int | float | str) -> str:
    """A whole number counts rows.

    >>> duration(15), duration("4min"), duration("90s"), duration("1h")
    ('15 rows', '4 minutes', '90 seconds', '1 hour')
    """
    if isinstance(span, int):
        return counted(span, "row")
    seconds = seconds_in(span)
    whole = (counted(int(seconds // length), unit) for unit, length in UNITS.items() if seconds % length == 0)
    return next(whole, f"{seconds:g} seconds")


def signed(gain: float, min_gain: float | None = None) -> str:
    """In whole percent. With `min_gain`, a verdict turns on it, so decimals show its side of that and of zero."""
    if abs(gain) >= 100:
        return "over 9,999%" if gain > 0 else "below -9,999%"
    gain = round(gain, 2) if min_gain is None else gain
    return "+" * int(gain > 0) + percent(gain, min_gain or 0)


def interval(low: float, high: float, min_gain: float) -> str:
    return f"{signed(low, min_gain)} to {signed(high, min_gain)}"


def with_interval(gain: Gain, min_gain: float) -> str:
    return f"{signed(gain.estimate, min_gain)} (95% interval {interval(gain.low, gain.high, min_gain)})"
