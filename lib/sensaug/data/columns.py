"""Which columns are inputs, and their values by the schema. What the schema lacks is settled on the training rows."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from sensaug.data.about import Column, Notes
from sensaug.data.cells import TEXT, as_levels, as_numbers, as_text, fits, holds_text, name_and_unit, plain_numbers
from sensaug.data.names import find_columns, folded, matching, matching_any
from sensaug.data.options import FileOptions
from sensaug.data.times import TIME_NAMES
from sensaug.messages import InputError, listed

RATES = ["velocity", "acceleration"]
COUNTER = re.compile(
    r"(?i)(#|n|nr|no|num|id|idx|index|unnamed: 0|(row|line|record|sample)[ _]?(#|id|no|nr|num\w*)?)\.?"
)
# What loggers write for "no reading": nines, and the ends of integer types, also with one or two decimals.
NINES = [sign * (10.0**digits - rest) for sign in (1, -1) for digits in range(3, 11) for rest in (1, 0.1, 0.01, 0.001)]
ENDS = [end / scale for end in (32767, -32767, -32768, 65535) for scale in (1, 10, 100)]
CODES = [*NINES, *ENDS, -99, -99.9, -99.99, -999.25, -8888, -7777, 2**31 - 1, 1 - 2**31, -(2**31), 2**32 - 1]
HUGE = 1e20


def derived_from(names: Iterable[str], options: FileOptions) -> dict[str, str]:
    """Those of the names that `derive` adds, each with its position column."""
    split = {name: name.rpartition("_") for name in names}
    return {name: of for name, (of, _, rate) in split.items() if rate in RATES and matching_any(options.derive, [of])}


def with_derived(columns: list[str], options: FileOptions, source: str) -> list[str]:
    positions = find_columns(options.derive, columns, source, "derive")
    derived = {f"{position}_{rate}": position for position in positions for rate in RATES}
    if taken := [name for name in derived if name in columns]:
        raise InputError(f"{source} already has a column {taken[0]!r}. Take {derived[taken[0]]!r} out of `derive`.")
    return [*columns, *derived]


def choose_inputs(
    available: list[str], taken: list[str], used: list[str], options: FileOptions, source: str
) -> list[str]:
    """The inputs among the available columns: none that is `taken`, as a target is, or was `used` up in reading."""
    if both := [name for name in [*taken, *used] if folded(name) in map(folded, options.inputs or [])]:
        raise InputError(f"{both[0]!r} is listed under `inputs`, but has another role too. Take it out of `inputs`.")
    roles = [*TIME_NAMES, *taken, *used]
    for parameter in ("exclude", "categorical", "trusted", "units"):
        patterns = [pattern for pattern in getattr(options, parameter) if not matching(pattern, roles)]
        find_columns(patterns, available, source, parameter)
    chosen = available if options.inputs is None else find_columns(options.inputs, available, source, "inputs")
    left_out = {*taken, *matching_any(options.exclude, available)}
    if inputs := [name for name in chosen if name not in left_out]:
        return inputs
    raise InputError(f"{source} has no input columns left. Check `inputs` and `exclude`.")


def row_counters(cells: pd.DataFrame) -> list[str]:
    """Columns that number the rows: by their name, or as the first column of a file."""
    found = []
    for place, (name, column) in enumerate(cells.items()):
        by_name = COUNTER.fullmatch(str(name))
        leads = place == 0 and (name == "column_1" or (column.dtype == TEXT and fits(column.iloc[:9], r"\d+").all()))
        if (by_name or leads) and (numbers := plain_numbers(column, None)) is not None and len(numbers) >= 10:
            steps = np.diff(numbers) * np.sign(numbers[-1] - numbers[0])
            if (steps == 1).all() or (by_name and (steps >= 1).all() and (numbers % 1 == 0).all()):
                found.append(str(name))
    return found


def spellings(wanted: list[str], written: Iterable[str]) -> dict[str, str]:
    """How a source spells each wanted column that it has: in another case, or with another unit in its name."""
    names = list(written)
    by_name = {folded(name): name for name in names[::-1]} | {name: name for name in names}
    found = {name: spelt for name in wanted if (spelt := by_name.get(name) or by_name.get(folded(name)))}
    free = [name for name in names if name not in found.values()]
    for name in (name for name in wanted if name not in found):
        alike = [other for other in free if folded(name_and_unit(other)[0]) == folded(name_and_unit(name)[0])]
        found |= {name: alike[0]} if len(alike) == 1 else {}
    return found


def read_column(
    name: str,
    parts: list[tuple[str, FileOptions, pd.Series]],
    training: np.ndarray,
    column: Column | None,
    notes: Notes,
    *,
    as_categories: bool,
) -> tuple[np.ndarray | pd.Categorical, Column]:
    """One column from its cells in each source, given with that source's name and options."""
    options = parts[0][1]
    missing = [folded(mark) for mark in options.missing]
    if missing:
        parts = [(source, how, _without(cells, missing, source, notes)) for source, how, cells in parts]
    plain = [plain_numbers(cells, how.decimal) for _, how, cells in parts]
    if column is None:
        masks = np.split(training, np.cumsum([len(cells) for _, _, cells in parts])[:-1])
        worded = any(numbers is None and mask.any() for numbers, mask in zip(plain, masks, strict=True))
        is_text = as_categories or (worded and holds_text(pd.concat([as_text(one[2]) for one in parts])[training]))
        column = Column(type="text" if is_text else "number")
    if column.type == "text":
        written = pd.Series(union_categoricals([as_levels(cells, column.levels) for _, _, cells in parts]))
        column.levels = column.levels or sorted(as_levels(written[training]).cat.categories)
        values = as_levels(written, column.levels)
        return values.cat.reorder_categories(sorted(values.cat.categories)).array, column

    numbers = []
    for (source, how, cells), known in zip(parts, plain, strict=True):
        numbers.append(as_numbers(cells, how.decimal, source, notes) if known is None else known)
        unit = notes.units[source].get(str(cells.name)) or name_and_unit(str(cells.name))[1]
        if unit and column.unit and _unit_key(unit) != _unit_key(column.unit):
            raise InputError(f"{source} has {name!r} in {unit}, but training had it in {column.unit}. Convert it.")
        column.unit = column.unit or unit
    return _without_codes(np.concatenate(numbers), name, training, column, notes), column


def _without(cells: pd.Series, marks: list[str], source: str, notes: Notes) -> pd.Series:
    """Empty the cells that `missing` lists, as words or as numbers."""
    text = as_text(cells).str.lower()
    numbers, codes = (
        pd.to_numeric(one.str.replace(",", ".").astype(object), errors="coerce") for one in (text, pd.Series(marks))
    )
    listed_here = text.isin(marks).to_numpy(dtype=bool) | numbers.isin(codes.dropna()).to_numpy()
    if listed_here.any():
        notes.add("Cells listed under `missing` count as empty", f"{listed_here.sum():,} in {cells.name!r} of {source}")
    return cells.mask(listed_here)


def _without_codes(values: np.ndarray, name: str, training: np.ndarray, column: Column, notes: Notes) -> np.ndarray:
    """A logger's code is no reading if it lies far from the column's other values. Any other spike stays."""
    large = np.flatnonzero(np.abs(values) >= 99)
    is_code = np.zeros(len(values), dtype=bool)
    with np.errstate(over="ignore"):
        is_code[large] = pd.Index(values[large].astype(np.float32)).isin(np.array(CODES, dtype=np.float32))
    is_code[large] |= np.abs(values[large]) >= HUGE
    if column.plausible is None and len(others := values[training & ~is_code & ~np.isnan(values)]):
        sample = np.random.default_rng(0).choice(others, 50_000, replace=False) if len(others) > 50_000 else others
        low, high = np.quantile(sample, [0.01, 0.99])
        # A column that is otherwise constant is a switch, and one that is never negative has no use for -999.
        below, above = low - 3 * (high - low), high + 3 * (high - low) if np.ptp(others) else HUGE
        bounds = [max(below, -1) if others.min() >= 0 else below, above, *_among(values[training & is_code], others)]
        column.plausible = (min(bounds), max(bounds))
    low, high = column.plausible or (0, 0)
    is_code &= (values < low) | (values > high) | (np.abs(values) >= HUGE)
    if (later := is_code & ~training).any():
        is_code &= ~(later & np.isin(values, _among(values[later], values[~training & ~is_code])))
    if is_code.any():
        case = f"{is_code.sum():,} in {name!r} ({listed((f'{code:g}' for code in np.unique(values[is_code])), 3)})"
        notes.add("Codes for 'no reading' count as empty cells", case, "List any others under `missing`.")
        values[is_code] = np.nan
    return values


def _among(codes: np.ndarray, readings: np.ndarray) -> list[float]:
    """The codes with readings close by, which makes them readings too."""
    return [code for code in np.unique(codes) if (np.abs(readings - code) < 0.1 * abs(code)).any()]


def _unit_key(unit: str) -> str:
    """BAR is bar, but mPa is not MPa."""
    unit = unicodedata.normalize("NFKC", unit).replace(" ", "").replace("deg", "°")
    milli_or_mega = unit[0] in "mM" and unit[1:2].isupper() and len(unit) < 4
    return unit[0] + unit.casefold() if milli_or_mega else unit.casefold()
