"""Features are named CHANNEL for a current reading, and CHANNEL@KIND for all else, such as force@-2 or force@mean32.

A level of a category is the channel NAME=LEVEL. A feature of all channels together is @KIND.
"""

from collections.abc import Iterable

# The kinds of feature in a window, as patterns.
WINDOW = ["", "[-+]*"]


def channel_of(feature: str) -> str:
    return str(feature).partition("@")[0]


def kind_of(feature: str) -> str:
    return str(feature).partition("@")[2]


def sensor_of(feature: str) -> str:
    """
    >>> sensor_of("grade=430F@-1"), sensor_of("force@mean32"), sensor_of("@surprise")
    ('grade', 'force', '')
    """
    return channel_of(feature).partition("=")[0]


def readings(features: Iterable[str]) -> list[str]:
    return [name for name in features if not kind_of(name)]
