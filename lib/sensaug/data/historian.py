"""What historians add to readings: quality flags, and the long format of tag, time and value."""

import re

import pandas as pd

from sensaug.data.about import Notes, Schema
from sensaug.data.cells import as_levels, as_text, fits, name_and_unit
from sensaug.data.keys import numbered
from sensaug.data.limits import check_shape
from sensaug.data.names import find_column, find_columns, folded, matching_any
from sensaug.data.options import FileOptions
from sensaug.data.times import is_dated
from sensaug.messages import InputError, listed

QUALITY_WORD = r"(good|bad|uncertain|questionable)([\W_].*|(?-i:[A-Z][a-z]).*)?"
GOOD = r"good.*|ok|19[2-9]|2[01]\d|0xc0"  # the numbers are classic OPC's
UNIT_NAMES = ["unit", "units", "uom", "eng*unit*"]


def apply_quality(
    cells: pd.DataFrame,
    needed: list[str],
    options: FileOptions,
    schema: Schema,
    source: str,
    notes: Notes,
    *,
    first: bool,
) -> pd.DataFrame:
    """Empty the readings that are not good, and drop their flags. A column with another role is no flag."""
    named = find_columns(options.quality if first else [], cells.columns, source, "quality")
    named += matching_any(options.quality, cells.columns)
    roles = [*needed, *options.exclude, *options.categorical, *(options.inputs or []), options.value or ""]
    kept = matching_any(roles, cells.columns)
    flags = [name for name in cells if name in named or (name not in kept and _says_quality(cells[name]))]
    rest = cells.drop(columns=flags)
    for flag in flags:
        text = as_text(as_levels(cells[flag]))
        good = fits(text, GOOD) | text.isna().to_numpy()
        if first and flag in named and text[good].isna().all() and text.notna().any():
            schema.good_quality = schema.good_quality or text.mode()[0]
        if (bad := ~(good | text.isin([schema.good_quality or ""]).to_numpy(dtype=bool))).any():
            case = f"{bad.sum():,} by {flag!r} of {source} ({listed(map(repr, text[bad].unique()), 3)})"
            remedy = "If such a column is an input, list it under `categorical`."
            notes.add("Readings of bad or uncertain quality count as empty", case, remedy)
            for name in _flagged_by(flag, flags, list(cells.columns), options, source):
                rest[name] = rest[name].mask(bad)
                if options.tag and (label := getattr(options, "label", None)):
                    # An empty label would keep its last value.
                    tags = as_levels(cells[find_column(options.tag, cells.columns, source, "tag")])
                    of_label = bad & tags.isin(matching_any([label], tags.cat.categories))
                    rest[name] = as_text(rest[name]).mask(of_label, "Bad") if of_label.any() else rest[name]
    return rest


def widen(
    cells: pd.DataFrame, keys: pd.DataFrame, carried: list[str], options: FileOptions, source: str, notes: Notes
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row per asset, recording and time, and a column per tag. Of the other columns, only `carried` stay."""
    tag, value = (find_column(getattr(options, key), cells.columns, source, key) for key in ("tag", "value"))
    tags = as_levels(cells[tag])
    if tags.isna().any():
        raise InputError(f"{source}: the `tag` column is empty in row {listed(tags.index[tags.isna()])}.")
    wide_row = numbered(keys, ["asset", "recording", "time"])
    keys = keys[~wide_row.duplicated()]
    check_shape(f"{source}, with a column per tag,", len(keys), len(tags.cat.categories))
    units = matching_any(UNIT_NAMES, cells.columns)[:1]
    columns = {}
    for name, rows in tags.groupby(tags, observed=True).indices.items():
        readings = cells[value].iloc[rows].set_axis(wide_row.iloc[rows]).dropna()
        if (repeated := readings.index.duplicated(keep="last")).any():
            case = f"{repeated.sum():,} of {name!r}"
            notes.add("Where a tag has two readings at one time, the later row counts", case)
        columns[name] = readings[~repeated].reindex(range(len(keys)))
        if units and len(found := as_text(cells[units[0]].iloc[rows]).dropna().unique()):
            if len(found) > 1:
                raise InputError(f"{source}, tag {name!r} mixes {found[0]!r} and {found[1]!r}. Use one unit.")
            notes.units[source][name] = found[0]
    carried = [name for name in matching_any(carried, cells.columns) if name not in (tag, value)]
    columns |= {name: cells[name].groupby(wide_row).last() for name in carried}
    for name in cells.columns.difference([tag, value, *units, *carried]):
        notes.add("Columns beside tag, time and value were not used", repr(name))
    return pd.DataFrame(columns).set_axis(keys.index), keys


def hold_tags(
    keys: pd.DataFrame, values: pd.DataFrame, states: list[str], options: FileOptions, schema: Schema, notes: Notes
) -> pd.Series:
    """Let each tag keep its value until it is logged again. Returns which rows have readings, not only `states`."""
    source, is_row = keys["source"].iloc[0], values.drop(columns=states).notna().any(axis=1)
    if not is_row.any():
        raise InputError(f"{source} has no readings of the inputs. Check `value` and `quality`.")
    inputs = [name for name in values if name not in [*states, *schema.targets]]
    if options.resample is None and values.loc[is_row, inputs].isna().to_numpy().mean() > 0.2:
        remedy = "Each keeps its last value. Set `resample` to put them on one step."
        notes.add("Tags are logged at different times", source, remedy)
    machine = keys["asset"].cat.codes if is_dated(keys["time"]) else keys["piece"]
    for name in states + inputs:
        logged = keys["time"].where(values[name].notna()).groupby(machine).ffill()
        held = values[name].groupby(machine).ffill().where(logged <= keys["time"])  # never backward in time
        # Resampling holds the inputs itself, and its means are of readings only.
        as_logged = (keys["piece"].diff() == 0) & bool(options.resample) & (name in inputs)
        values[name] = values[name].where(as_logged, held)
    return is_row


def _says_quality(cells: pd.Series) -> bool:
    if cells.dtype.kind not in "OU" or not fits(as_text(cells.iloc[:5]).dropna(), QUALITY_WORD).all():
        return False
    words = as_text(pd.Series(cells.unique())).dropna()
    # A dead sensor says only Bad, too.
    is_flag = fits(words, "good.*").any() or re.search(r"(?i)qual|status|[\W_]q$", str(cells.name))
    return bool(len(words) and is_flag and fits(words, QUALITY_WORD).all())


def _flagged_by(flag: str, flags: list[str], columns: list[str], options: FileOptions, source: str) -> list[str]:
    """The column in the flag's name, or the one to its left where each has a flag, or else the whole row."""
    if options.value:
        return [find_column(options.value, columns, source, "value")]
    readings = [name for name in columns if name not in flags]
    word = r"(?<![^\W_]){}(?![^\W_])|^{}(quality|status)$"
    unitless = {name: folded(name_and_unit(name, in_parentheses=True)[0]) for name in readings}
    bare = {name: re.escape(re.sub(r"[\W_]value$", "", unitless[name])) for name in readings}
    if in_full := [name for name in readings if "(" in name and folded(name) in folded(flag)]:
        return [max(in_full, key=len)]
    if within := [name for name in readings if re.search(word.format(bare[name], bare[name]), folded(flag))]:
        return [max(within, key=lambda name: len(bare[name]))]
    left = columns[max(columns.index(flag) - 1, 0)]
    return [left] if len(flags) > 1 and left in readings else readings
