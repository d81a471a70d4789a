"""What there is to say about the values of the inputs, and where later data departs from the training data."""

import numpy as np
import pandas as pd

from sensaug.data.about import Column, Notes, Schema
from sensaug.data.columns import derived_from
from sensaug.data.index import level_codes
from sensaug.data.limits import MAX_CATEGORIES
from sensaug.data.names import matching_any
from sensaug.messages import InputError, counted, listed

ROWS_TO_BE_EMPTY = 10
ROWS_TO_BE_STUCK = 30
FAR = "far outside the training range"


def learn_values(table: pd.DataFrame, schema: Schema, notes: Notes) -> None:
    """Put each input's range and habits in these training rows into the schema."""
    starts = _recording_starts(table)
    for name in schema.inputs:
        values, column = table[name], schema.columns.setdefault(name, Column())
        column.may_be_empty = not np.logical_or.reduceat(values.notna().to_numpy(), starts).all()
        if values.isna().all():
            notes.add("Columns with no values at all", repr(name), "List them under `exclude`.")
            continue
        if column.type == "number":
            column.range = (values.min(), values.max())
            holds, lengths = _holds(values, starts), np.diff(starts, append=len(table))
            flat = (holds[starts] == lengths) & (lengths >= ROWS_TO_BE_EMPTY)
            column.longest_hold = None if flat.any() else int(holds.max())
        if len(set(column.range or column.levels)) == 1:
            notes.add("Columns that never change", repr(name), "They do no harm, but check for a stuck sensor.")
        elif column.type == "text" and name != schema.group and not matching_any(schema.reading.categorical, [name]):
            levels = len(column.levels)
            if levels > MAX_CATEGORIES or (levels > 20 and 2 * levels > values.count()):
                raise InputError(
                    f"Column {name!r} holds {levels:,} different texts, such as {column.levels[0]!r}, so it is neither "
                    "numbers nor categories. Name it under `time`, `asset`, `exclude` or `categorical`, or correct it."
                )
            notes.add("Text columns are used as categories", f"{name!r} ({counted(levels, 'value')})")


def note_empty_cells(inputs: pd.DataFrame, notes: Notes) -> None:
    empty = (len(inputs) - inputs.count()).sort_values(ascending=False, kind="stable")
    if empty.any():
        notes.add(
            f"The inputs have {counted(int(empty.sum()), 'empty cell')}",
            listed((f"{count:,} in {name!r}" for name, count in empty[empty > 0].items()), 4),
            "Each takes the last value before it since the last gap, or else the training median.",
        )


def check_like_training(table: pd.DataFrame, schema: Schema, notes: Notes) -> None:
    """Refuse a recording with a dead sensor, and count the other departures from the training data."""
    starts = _recording_starts(table)
    lengths = np.diff(starts, append=len(table))
    found, derived = departures(table, schema), derived_from(schema.inputs, schema.reading)
    throughout = {key: np.logical_and.reduceat(rows, starts) for key, rows in found.items()}
    # Several inputs that stand still together are an axis at rest, unless they stand far out.
    alone = sum(throughout[key] for key in found if key[1] == "stuck" and key[0] not in derived) == 1
    for (name, what), rows in found.items():
        failed = (what == "stuck") & (alone | throughout.get((name, FAR), False))
        dead = throughout[name, what] & (lengths >= ROWS_TO_BE_EMPTY if what == "empty" else failed)
        if dead.any() and not matching_any(schema.reading.trusted, [name]):
            first = table.index[starts[dead][:1]]
            where = ", ".join(filter(None, [first.get_level_values(level)[0] for level in ("recording", "asset")]))
            raise InputError(
                f"{where} has {'no values' if what == 'empty' else 'a single value'} for {name!r}, unlike every "
                "training recording. Check the sensor. To go on without its signal, list it under `trusted`."
            )
        examples = f" ({listed(map(repr, table[name][rows].unique()), 3)})" if what == "an unknown level" else ""
        case = f"{name!r} is {what} on {counted(int(rows.sum()), 'row')}{examples}"
        notes.add("Some rows are unlike the training data", case, "Predictions for them are less sure.")


def departures(table: pd.DataFrame, schema: Schema) -> dict[tuple[str, str], np.ndarray]:
    """By input and kind of departure, the rows that have it."""
    starts, found = _recording_starts(table), {}
    lengths = np.diff(starts, append=len(table))
    for name in (name for name in schema.inputs if name in schema.columns):
        values, column = table[name], schema.columns[name]
        filled = values.notna().to_numpy()
        if not column.may_be_empty:
            found[name, "empty"] = np.repeat(~np.logical_or.reduceat(filled, starts), lengths)
        if column.type == "text":
            found[name, "an unknown level"] = filled & ~values.isin(column.levels).to_numpy()
        elif column.range:
            low, high = column.range
            margin = (high - low) / 2 + 1e-6 * abs(high)
            found[name, FAR] = filled & ~values.between(low - margin, high + margin)
            if column.longest_hold:
                stuck = _holds(values, starts) >= max(ROWS_TO_BE_STUCK, 10 * column.longest_hold)
                found[name, "stuck"] = stuck & ~found.get((name, "empty"), np.False_) & ~(column.may_be_empty & ~filled)
    return {key: np.asarray(rows) for key, rows in found.items() if rows.any()}


def _recording_starts(table: pd.DataFrame) -> np.ndarray:
    changes = [np.diff(level_codes(table, level), prepend=-2) != 0 for level in ("role", "asset", "recording")]
    return np.flatnonzero(np.logical_or.reduce(changes))


def _holds(values: pd.Series, starts: np.ndarray) -> np.ndarray:
    """For each row, the length of the stretch around it in which no new value arrives."""
    changes = np.abs(np.diff(pd.Series(values.to_numpy()).ffill().to_numpy(), prepend=np.nan)) > 0
    changes[starts] = True
    lengths = np.diff(np.flatnonzero(changes), append=len(values))
    return np.repeat(lengths, lengths)
