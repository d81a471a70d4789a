"""Numbers in words, with sensible digits."""

from numbers import Integral
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sensaug.scoring.intervals import Gain


def number(value: float) -> str:
    """Three significant digits, or all the whole ones."""
    if isinstance(value, Integral) or 1000 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value:#.3g}".rstrip(".") if value else "0"


def percent(share: float) -> str:
    return f"{share:,.0%}".replace("-0%", "0%") if abs(share) < 100 else f"{'below -' if share < 0 else 'over '}9,999%"


def signed_percent(share: float) -> str:
    return ("+" if 0.005 <= share < 100 else "") + percent(share)


def span(low: float, high: float) -> str:
    """An end near zero keeps its sign, because the verdict turns on it."""
    return " to ".join(f"{end:+.1%}" if 0 < abs(end) < 0.005 else signed_percent(end) for end in (low, high))


def with_interval(gain: "Gain") -> str:
    return f"{signed_percent(gain.estimate)} (95% interval {span(gain.low, gain.high)})"
