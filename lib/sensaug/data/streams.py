"""A labelled stream for a failure study. Nothing in a row comes from a later time."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from sensaug.data.about import About, Notes
from sensaug.data.cells import as_levels
from sensaug.data.columns import (
    agree_on_types,
    choose_inputs,
    derived_columns,
    describe_inputs,
    note_extra_columns,
    stored_columns,
)
from sensaug.data.labels import choose_failure, downtime, failed_from_events, label_levels
from sensaug.data.limits import check_shape
from sensaug.data.long_format import widen
from sensaug.data.names import find_column
from sensaug.data.options import StreamOptions
from sensaug.data.sheets import Sheet, read_sheet, read_values, split_positions
from sensaug.data.sources import find_sources
from sensaug.data.timeline import Timeline, arrange
from sensaug.data.times import seconds_since
from sensaug.messages import InputError, counted

NO_GROUP = "(none)"


@dataclass(frozen=True)
class Stream:
    """Inputs in time order, and which rows failed.

    Rows that are not `known` have no label or lie in downtime: they serve as history only. `seconds` counts from the
    first row, gap-free runs begin at the positions in `starts`, and `rows` holds each row's position in its source.
    """

    table: pd.DataFrame
    failed: np.ndarray
    known: np.ndarray
    seconds: np.ndarray | None
    group: np.ndarray | None
    group_column: str | None
    starts: np.ndarray
    rows: np.ndarray
    step_seconds: float | None
    failure_value: str
    about: About


def load_stream(options: StreamOptions) -> Stream:
    """Read and check the stream. Several files are joined in time order."""
    sources = find_sources(options.data, "data")
    if not sources or (options.label is None and options.events is None):
        raise InputError("Set `data` to your stream, and `label` to its failure column or `events` to a failure log.")
    notes = Notes()
    sheets: list[Sheet] = []
    for source in sources:
        sheet = widen(read_sheet(source, options, notes, causal=True), options, [options.label, options.group], notes)
        if not sheets:
            derived = derived_columns(sheet, options)
            available = [*sheet.table.columns, *derived]
            keys = {
                role: find_column(name, available, sheet.name, role)
                for role in ("label", "group", "recording")
                if (name := getattr(options, role)) is not None
            }
            inputs = choose_inputs(available, list(keys.values()), options, sheet.name)
        note_extra_columns(sheet, sources[0].name, available, options, notes)
        sheets += _read_pieces(sheet, stored_columns(inputs, derived), keys, options, notes)
        check_shape("The data", sum(len(sheet.rows) for sheet in sheets), len(inputs))
    agree_on_types(sheets, options)

    label, group = keys.get("label"), keys.get("group")
    failure_value = _mark_failures(sheets, label, options, notes) if label else "event"
    timeline = _join(
        [arrange(sheet, options, derived, notes, causal=True, failed=label) for sheet in _chain(sheets, options)]
    )
    table, times = timeline.table, timeline.times
    seconds = None if times is None else seconds_since(times, times[0])
    if label:
        failed, known = (table[label] == 1).to_numpy(copy=True), table[label].notna().to_numpy(copy=True)
    else:
        failed, known = failed_from_events(times, timeline.step_seconds, options, notes), np.ones(len(table), bool)
    if not known.all():
        notes.add("Rows with an empty label are neither trained nor scored on", counted(int((~known).sum()), "row"))
    if options.ignore_after:
        ignored = downtime(failed, seconds, options.ignore_after)
        case = f"{counted(int(ignored.sum()), 'row')}, {(ignored & failed).sum():,} of them marked as failures"
        notes.add("Downtime after failures is neither trained nor scored on", case)
        known &= ~ignored
    describe_inputs([table], inputs, options, notes)
    return Stream(
        table=table[inputs],
        failed=failed,
        known=known,
        seconds=seconds,
        group=_groups(table[group], notes) if group else None,
        group_column=group,
        starts=timeline.starts,
        rows=timeline.rows,
        step_seconds=timeline.step_seconds,
        failure_value=failure_value,
        about=notes.about(),
    )


def _read_pieces(
    sheet: Sheet, stored: list[str], keys: dict[str, str], options: StreamOptions, notes: Notes
) -> list[Sheet]:
    """The sheet's inputs, with its label and group as text, cut by the `recording` column."""
    levels = {
        name: (label_levels if role == "label" else as_levels)(sheet.column(name, role))
        for role, name in keys.items()
        if role != "recording"
    }
    positions = split_positions(sheet, keys["recording"]) if "recording" in keys else None
    sheet = read_values(sheet, stored, options, notes)
    sheet = replace(sheet, table=pd.concat([sheet.table, pd.DataFrame(levels, index=sheet.table.index)], axis=1))
    if positions is None:
        return [sheet]
    return [replace(sheet.take(rows), name=f"{sheet.name}:{value}") for value, rows in positions.items()]


def _mark_failures(sheets: list[Sheet], label: str, options: StreamOptions, notes: Notes) -> str:
    """Turn the label column into 1, 0 and NaN, and return the value that became 1."""
    value, spellings = choose_failure(pd.concat([sheet.table[label] for sheet in sheets]), options.failure, notes)
    for sheet in sheets:
        labels = sheet.table[label]
        if options.tag and sheet.times is not None:
            # A historian logs a state when it changes.
            order = np.argsort(sheet.times, kind="stable")
            labels = labels.iloc[order].ffill().iloc[np.argsort(order)]
        sheet.table[label] = np.where(labels.isna(), np.nan, labels.isin(spellings))
    return value


def _chain(sheets: list[Sheet], options: StreamOptions) -> list[Sheet]:
    """The sheets in time order. Files that carry on from each other become one, so that no run ends needlessly."""
    timed = [(sheet, sheet.times) for sheet in sheets if sheet.times is not None]
    if len(sheets) == 1 or not timed:
        return sheets
    if len(timed) < len(sheets) or len({(times.dtype.kind, getattr(times, "tz", None)) for _, times in timed}) > 1:
        raise InputError("The files of `data` do not all have the same kind of time. Check `time` and `timezone`.")
    if options.order == "time":
        timed.sort(key=lambda pair: pair[1].min())
        for (earlier, earlier_times), (later, later_times) in pairwise(timed):
            if later_times.min() < earlier_times.max():
                raise InputError(
                    f"{earlier.name} and {later.name} overlap in time, so they are not one stream. "
                    "To put them one after the other, set `order: file`."
                )
    sheets = [sheet for sheet, _ in timed]
    times = timed[0][1].append([times for _, times in timed[1:]])
    if options.recording or (options.order == "file" and not times.is_monotonic_increasing):
        return sheets
    indexes = [sheet.user_index for sheet in sheets if sheet.user_index is not None]
    return [
        Sheet(
            name=f"{sheets[0].name} to {sheets[-1].name}",
            table=pd.concat([sheet.table for sheet in sheets]),
            times=times,
            rows=np.concatenate([sheet.rows for sheet in sheets]),
            user_index=indexes[0].append(indexes[1:]) if len(indexes) == len(sheets) else None,
        )
    ]


def _join(timelines: list[Timeline]) -> Timeline:
    if len(timelines) == 1:
        return timelines[0]
    offsets = np.cumsum([0, *(len(timeline.rows) for timeline in timelines[:-1])])
    clocks = [timeline.times for timeline in timelines if timeline.times is not None]
    times = clocks[0].append(clocks[1:]) if len(clocks) == len(timelines) else None
    return Timeline(
        table=pd.concat([timeline.table for timeline in timelines]),
        times=times if times is not None and times.is_monotonic_increasing else None,
        rows=np.concatenate([timeline.rows for timeline in timelines]),
        starts=np.concatenate([timeline.starts + offset for timeline, offset in zip(timelines, offsets, strict=True)]),
        step_seconds=timelines[0].step_seconds,
    )


def _groups(levels: pd.Series, notes: Notes) -> np.ndarray:
    if missing := int(levels.isna().sum()):
        notes.add(f"Rows with an empty {levels.name!r} form the group {NO_GROUP}", counted(missing, "row"))
    return levels.to_numpy(dtype=object, na_value=NO_GROUP).astype(str)
