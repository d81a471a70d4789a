"""Which columns are inputs, and what there is to say about their values."""

from collections.abc import Iterable

import pandas as pd

from sensaug.data.about import Notes
from sensaug.data.checks import is_text
from sensaug.data.limits import MAX_CATEGORIES
from sensaug.data.names import find_columns, folded, matching, matching_any
from sensaug.data.options import FileOptions
from sensaug.data.sheets import TIME_NAMES, Sheet
from sensaug.messages import InputError, counted, listed

RATES = ["velocity", "acceleration"]


def derived_columns(sheet: Sheet, options: FileOptions) -> dict[str, str]:
    """Each column that `derive` adds, with the position column it comes from."""
    positions = find_columns(options.derive, sheet.table.columns, sheet.name, "derive")
    derived = {f"{position}_{rate}": position for position in positions for rate in RATES}
    if taken := [name for name in derived if name in sheet.table]:
        raise InputError(f"{sheet.name} already has a column {taken[0]!r}. Take {derived[taken[0]]!r} out of `derive`.")
    return derived


def stored_columns(wanted: Iterable[str], derived: dict[str, str]) -> list[str]:
    """The columns to read in order to get the wanted ones."""
    return list(dict.fromkeys(derived.get(name, name) for name in wanted))


def choose_inputs(available: list[str], taken: list[str], options: FileOptions, source: str) -> list[str]:
    """The inputs among the available columns. Those `taken` for another role, such as a target, never are."""
    times = [*TIME_NAMES, *filter(None, [options.time, options.date, options.tag, options.value])]
    for parameter in ("exclude", "categorical", "trusted", "units"):
        patterns = [pattern for pattern in getattr(options, parameter) if not matching(pattern, times)]
        find_columns(patterns, available, source, parameter)
    if both := [name for name in taken if folded(name) in map(folded, options.inputs or [])]:
        raise InputError(f"{both[0]!r} is listed under `inputs`, but has another role too. Take it out of `inputs`.")
    chosen = available if options.inputs is None else find_columns(options.inputs, available, source, "inputs")
    left_out = {*taken, *matching_any(options.exclude, available)}
    if inputs := [name for name in chosen if name not in left_out]:
        return inputs
    raise InputError(f"{source} has no input columns left. Check `inputs` and `exclude`.")


def note_extra_columns(sheet: Sheet, first: str, expected: list[str], options: FileOptions, notes: Notes) -> None:
    """The first file sets the columns, so a sensor that only a later file has would otherwise vanish."""
    known = {folded(name) for name in [*expected, *matching_any(options.exclude, sheet.table.columns)]}
    for name in matching_any(options.inputs or ["*"], sheet.table.columns):
        if folded(name) not in known:
            notes.add(f"Columns that {first} lacks were left out", f"{name!r} of {sheet.name}")


def agree_on_types(sheets: list[Sheet], options: FileOptions) -> None:
    """Make each column text in every sheet or in none."""
    for name in sheets[0].table.columns:
        worded = [sheet for sheet in sheets if is_text(sheet.table[name])]
        for sheet in sheets if worded else []:
            values = sheet.table[name]
            if is_text(values):
                continue
            if values.notna().any() and not matching_any(options.categorical, [name]):
                raise InputError(
                    f"Column {name!r} holds numbers in {sheet.name} but text in {worded[0].name}, such as "
                    f"{worded[0].table[name].dropna().iloc[0]!r}. "
                    "Correct it, or list it under `categorical` or `exclude`."
                )
            sheet.table[name] = values.map("{:.15g}".format, na_action="ignore").astype(object)


def describe_inputs(tables: list[pd.DataFrame], inputs: list[str], options: FileOptions, notes: Notes) -> None:
    """Note empty cells, empty, constant and text columns, and settle the units."""
    empty_cells = {}
    for name in inputs:
        values = pd.concat([table[name] for table in tables], ignore_index=True).dropna()
        if missing := sum(map(len, tables)) - len(values):
            empty_cells[name] = missing
        if values.empty:
            notes.add("Columns with no values at all", repr(name), "List them under `exclude`.")
        elif (values == values.iloc[0]).all():
            notes.add("Columns that never change", repr(name), "They do no harm, but check for a stuck sensor.")
        elif is_text(values) and not matching_any(options.categorical, [name]):
            _check_levels(values)
            notes.add("Text columns are used as categories", f"{name!r} ({counted(values.nunique(), 'value')})")
    if empty_cells:
        most = sorted(empty_cells, key=lambda name: -empty_cells[name])
        notes.add(
            f"The inputs have {counted(sum(empty_cells.values()), 'empty cell')}",
            listed((f"{empty_cells[name]:,} in {name!r}" for name in most), 4),
            "Each takes the last value before it since the last gap, or else the training median.",
        )
    for pattern, unit in options.units.items():
        notes.units |= dict.fromkeys(matching(pattern, tables[0].columns), unit)


def _check_levels(values: pd.Series) -> None:
    levels = values.nunique()
    if levels > MAX_CATEGORIES or (levels > 20 and 2 * levels > len(values)):
        raise InputError(
            f"Column {values.name!r} holds {levels:,} different texts, such as {values.iloc[0]!r}, so it is neither "
            "numbers nor categories. Name it under `time`, `exclude` or `categorical`, or correct its cells."
        )
