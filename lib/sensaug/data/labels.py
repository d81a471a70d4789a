"""Which rows are failures: from a label column, or from a separate log."""

import numpy as np
import pandas as pd

from sensaug.data.about import Notes
from sensaug.data.cells import TEXT, as_levels
from sensaug.data.names import folded
from sensaug.data.options import FileOptions, StreamOptions, seconds_in
from sensaug.data.sheets import read_sheet
from sensaug.data.sources import find_sources
from sensaug.data.times import seconds_since
from sensaug.messages import InputError, counted, listed

# YAML reads an unquoted yes or on as true.
SPELLINGS = {True: ["true", "1", "yes", "on"], False: ["false", "0", "no", "off"]}


def label_levels(cells: pd.Series) -> pd.Series:
    """A label column as text, NaN where it says nothing."""
    levels = as_levels(cells)
    return levels.mask(levels.isin(["inf", "-inf"]))


def choose_failure(labels: pd.Series, wanted: bool | str | None, notes: Notes) -> tuple[str, list[str]]:
    """The value that means failure, and all its spellings in the column."""
    spellings: dict[str, list[str]] = {}
    written = labels.value_counts()
    for value in written.index:
        spellings.setdefault(folded(value), []).append(value)
    counts = {key: int(written[values].sum()) for key, values in spellings.items()}
    shown = listed(repr(values[0]) for values in spellings.values())
    if len(counts) > 20 and pd.to_numeric(written.index.str.replace(",", "."), errors="coerce").notna().mean() > 0.9:
        raise InputError(
            f"The label {labels.name!r} holds {len(counts):,} different numbers. To predict a quantity, use "
            "regression_study and list it under `targets`."
        )
    if len(counts) < 2:
        raise InputError(f"The label {labels.name!r} needs failures and normal rows, but holds {shown or 'nothing'}.")
    if wanted is not None:
        keys = (
            SPELLINGS[wanted] if isinstance(wanted, bool) else [folded(as_levels(pd.Series([wanted], dtype=TEXT))[0])]
        )
        key = next((key for key in keys if key in counts), None)
        if key is None:
            raise InputError(f"`failure` is {wanted!r}, but the label {labels.name!r} holds only {shown}.")
    elif len(counts) > 2 or len(set(counts.values())) == 1:
        raise InputError(f"The label {labels.name!r} holds {shown}. Set `failure` to the value that means failure.")
    else:
        key = min(counts, key=counts.__getitem__)
        case = f"{labels.name!r} is {spellings[key][0]} on {counts[key]:,} of {counted(sum(counts.values()), 'row')}"
        notes.add("The rarer label value is taken as the failure", case, "If it is the other one, set `failure`.")
    return spellings[key][0], spellings[key]


def failed_from_events(times: pd.Index | None, step: float | None, options: StreamOptions, notes: Notes) -> np.ndarray:
    """Each event marks the last row at or before it, as a stopped machine may log nothing afterwards."""
    if times is None:
        raise InputError("`events` needs a stream with times in order. Set `time` to its time column.")
    seconds, failed = seconds_since(times, times[0]), np.zeros(len(times), dtype=bool)
    reach = seconds_in(options.max_gap) if options.max_gap else 2 * (step or 0)
    for name, events in _read_events(str(times.name), options, notes).items():
        if _kind_of(events) != _kind_of(times):
            raise InputError(
                f"{name} has {_kind_of(events)}, but the stream has {_kind_of(times)}. "
                "Write both alike, or set `timezone`."
            )
        moments = seconds_since(events, times[0])
        rows = np.searchsorted(seconds, moments + 1e-6, side="right") - 1
        inside = (rows >= 0) & (moments - seconds[rows] <= reach)
        failed[rows[inside]] = True
        if not inside.all():
            case = f"{(~inside).sum():,} of {len(inside):,} in {name}, the first at {events[~inside][0]}"
            notes.add("Events with no reading just before them were left out", case, "Check `timezone` and `max_gap`.")
    if not failed.any():
        raise InputError(
            f"No event falls within the stream, from {times[0]} to {times[-1]}. Check `events` and `timezone`."
        )
    return failed


def downtime(failed: np.ndarray, seconds: np.ndarray | None, length: int | float | str) -> np.ndarray:
    """The rows within `length` (a number of rows, or a duration) after the last row of a failure."""
    if isinstance(length, int):
        clock, span = np.arange(len(failed), dtype=float), float(length)
    elif seconds is None:
        raise InputError(f"`ignore_after: {length}` needs times in order. Set `time`, or give a number of rows.")
    else:
        clock, span = seconds, seconds_in(length)
    ends = np.flatnonzero(failed[:-1] & ~failed[1:])
    ignored = np.zeros(len(failed), dtype=bool)
    for end, stop in zip(ends, np.searchsorted(clock, clock[ends] + span + 1e-6, side="right"), strict=True):
        ignored[end + 1 : stop] = True
    return ignored


def _read_events(stream_time: str, options: StreamOptions, notes: Notes) -> dict[str, pd.Index]:
    # The log is another file, so it shares the stream's way of writing times but not its layout.
    shared = options.model_dump(include={"date_format", "time_unit", "timezone", "encoding"})
    reading = FileOptions(time=options.event_time or options.time, **shared)
    logs = {}
    for source in find_sources(options.events, "events"):
        try:
            times = read_sheet(source, reading, notes, causal=True).times
        except InputError as error:
            raise InputError(str(error).replace("`time`", "`event_time`")) from error
        if times is None:
            raise InputError(f"{source.name} has no column {stream_time!r}. Set `event_time` to its time column.")
        logs[source.name] = times
    return logs


def _kind_of(times: pd.Index) -> str:
    if not isinstance(times, pd.DatetimeIndex):
        return "times without dates"
    return "dates without a time zone" if times.tz is None else "dates with a time zone"
