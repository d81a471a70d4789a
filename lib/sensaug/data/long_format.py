"""A historian's long format (tag, time, value) as one column per tag."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sensaug.data.about import Notes
from sensaug.data.cells import as_levels
from sensaug.data.limits import check_shape
from sensaug.data.names import folded, matching_any
from sensaug.data.options import FileOptions
from sensaug.data.sheets import Sheet
from sensaug.messages import InputError, listed


def widen(sheet: Sheet, options: FileOptions, carried: list[str | None], notes: Notes) -> Sheet:
    """One row per time. Of the file's other columns, only `carried` (such as the label) are kept."""
    if options.tag is None or options.value is None or sheet.times is None:
        return sheet
    tags, values = as_levels(sheet.column(options.tag, "tag")), sheet.column(options.value, "value")
    if tags.isna().any():
        raise InputError(f"{sheet.name}: the `tag` column is empty in row {listed(tags.index[tags.isna()])}.")
    keys = [sheet.times]
    if recording := matching_any(filter(None, [options.recording]), sheet.table.columns):
        keys.append(pd.Index(as_levels(sheet.table[recording[0]])))
    wide_row, _ = pd.factorize(pd.MultiIndex.from_arrays(keys)) if recording else pd.factorize(sheet.times)
    wide = sheet.take(np.unique(wide_row, return_index=True)[1])
    spellings = {folded(tag): tag for tag in tags.unique()[::-1]}
    codes, names = pd.factorize(tags.map({tag: spellings[folded(tag)] for tag in tags.unique()}))
    check_shape(f"{sheet.name}, with a column per tag,", len(wide.rows), len(names))

    columns = {}
    for code, name in enumerate(names):
        readings = values[codes == code].set_axis(wide_row[codes == code])
        if (repeated := readings.index.duplicated(keep="last")).any():
            notes.add(
                "Where a tag has two readings at one time, the later row counts", f"{repeated.sum():,} of {name!r}"
            )
        columns[name] = readings[~repeated].reindex(range(len(wide.rows)))
    kept = matching_any(filter(None, [options.recording, *carried]), sheet.table.columns)
    for name in kept:
        columns[name] = sheet.table[name].groupby(wide_row).last()
    used = [tags.name, values.name, *kept]
    for name in sheet.table.columns.difference(used):
        notes.add("Columns beside tag, time and value were not used", repr(name))
    table = pd.DataFrame(columns).set_axis(wide.table.index)
    if options.resample is None and table[names].isna().to_numpy().mean() > 0.2:
        notes.add("Tags are logged at different times", sheet.name, "Set `resample` to put them on one step.")
    return replace(wide, table=table, user_index=None)
