"""The keys of the rows: whose and when each is.

Beside the levels of the index they are `source`, the `line` that a user sees there, the rows `before` that source,
and `cut`, which changes where a table that is read again had a break.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from sensaug.data.about import Notes
from sensaug.data.cells import as_levels
from sensaug.data.index import LEVELS, run_starts
from sensaug.data.names import find_column, matching_any
from sensaug.data.options import FileOptions
from sensaug.data.sources import Source
from sensaug.data.times import in_seconds, is_dated, kind_of, parse_times
from sensaug.messages import InputError, listed

NAMES = ["asset", "part", "recording"]
ASSET_NAMES = ["asset*", "machine", "machine?id", "machine?n*", "device", "device?id", "equipment", "unit?id", "engine"]


def is_own_table(source: Source) -> bool:
    """Whether a reader made this table, so that its index already says all."""
    return isinstance(source.content, pd.DataFrame) and list(source.content.index.names) == LEVELS


def numbered(keys: pd.DataFrame, names: Iterable[str]) -> pd.Series:
    """A number for each combination of these keys, in order of first appearance."""
    return keys.groupby(list(names), sort=False, observed=True, dropna=False).ngroup()


def constant(value: str, length: int) -> pd.Categorical:
    return pd.Categorical.from_codes(np.zeros(length, dtype=np.int8), pd.Index([value], dtype=object))


def pop_keys(
    cells: pd.DataFrame,
    times: pd.Series | None,
    needed: list[str],
    source: Source,
    options: FileOptions,
    notes: Notes,
    *,
    new: bool,
) -> pd.DataFrame:
    """Take the asset, part and recording out of the cells, unless they are `needed`. `new` data may lack them."""
    keys = pd.DataFrame({"row": np.arange(len(cells)), "line": cells.index, "cut": 0}, cells.index)
    keys["role"], keys["source"] = constant(source.role, len(cells)), constant(source.name, len(cells))
    index = source.content.index if isinstance(source.content, pd.DataFrame) else pd.Index([])
    used = []
    for key in NAMES:
        column = getattr(options, key, None)
        if isinstance(column, str) and (not new or matching_any([column], cells.columns)):
            used.append(find_column(column, cells.columns, source.name, key))
            keys[key] = as_levels(cells[used[-1]])
            if len(rows := keys.index[keys[key].isna()]) and key != "part":
                raise InputError(f"{source.name}: the `{key}` column is empty in row {listed(rows)}. Fill it in.")
        elif key in index.names:
            keys[key] = as_levels(pd.Series(index.get_level_values(key))).cat.add_categories("").fillna("")
        else:
            keys[key] = constant("", len(cells))
    for name in set(used) - set(matching_any(needed, used)):
        del cells[name]
    if is_own_table(source):
        keys["cut"] = np.searchsorted(run_starts(source.content), keys["row"], side="right")
        if source.role == "train" and "train" in index.get_level_values("role"):
            keys["role"] = as_levels(pd.Series(index.get_level_values("role")))
    keys["time"] = np.nan
    if times is not None:
        tag = as_levels(cells[find_column(options.tag, cells.columns, source.name, "tag")]) if options.tag else ""
        series = numbered(keys.assign(tag=tag), ["asset", "recording", "tag"])
        keys["time"] = parse_times(times, series, options, source.name, notes)
        if not is_own_table(source) and (options.order == "time" or is_dated(keys["time"])):
            levels = {
                name: index.get_level_values(name)
                for name in index.names
                if isinstance(name, str) and name not in [*NAMES, *used]
            }
            stamps = pd.DataFrame({"series": series, "time": keys["time"]})
            _check_one_machine(cells.assign(**levels) if levels else cells, stamps, options, source.name)
    return keys


def join_keys(keys: list[pd.DataFrame], *, strict: bool) -> pd.DataFrame:
    """The keys of all sources, with one kind of time."""
    times = [rows["time"] for rows in keys]
    if len(kinds := {kind_of(one) for one in times}) > 1:
        if strict:
            raise InputError(f"The files have {listed(sorted(kinds))}. Write all alike, or set `time` and `timezone`.")
        times = [in_seconds(one - one.min()) if is_dated(one) else one for one in times]
    elif len({one.dtype for one in times}) > 1:
        times = [one.dt.tz_convert("UTC") for one in times]
    names = {key: union_categoricals([rows[key] for rows in keys]) for key in ("role", "source", *NAMES)}
    if "" not in names["asset"].categories:
        names["asset"] = as_levels(pd.Series(names["asset"])).array  # M1 in one file is m1 in another
    numbers = pd.concat([rows[["row", "line", "cut", "before"]] for rows in keys], ignore_index=True)
    return numbers.assign(time=pd.concat(times, ignore_index=True), **names)


def as_index(keys: pd.DataFrame) -> pd.MultiIndex:
    """If some rows have no time, none has."""
    keys = keys.assign(step=np.arange(len(keys)), time=keys["time"] if keys["time"].notna().all() else np.nan)
    codes, levels = zip(
        *(pd.factorize(keys[level], sort=keys[level].dtype.kind != "O") for level in LEVELS), strict=True
    )
    plain = [pd.Index(list(level)) if level.dtype == "category" else level for level in levels]
    return pd.MultiIndex(plain, codes, names=LEVELS, verify_integrity=False)


def _check_one_machine(cells: pd.DataFrame, stamps: pd.DataFrame, options: FileOptions, source: str) -> None:
    """Refuse a file in which some column tells several machines on one clock apart."""
    in_order = stamps["time"].is_monotonic_increasing and stamps["time"].diff().iloc[1:].astype(bool).all()
    repeats = 0 if in_order else stamps.duplicated().sum()
    likely = [] if options.asset else matching_any(ASSET_NAMES, cells.columns)
    others = list(cells.columns) if repeats > 0.2 * len(stamps) else []
    most = stamps.value_counts().max() if others else 0
    roles = [options.tag, options.value, getattr(options, "label", None), *(getattr(options, "targets", None) or [])]
    vouched = matching_any([*filter(None, roles), *options.trusted], cells.columns)
    for name in (name for name in [*likely, *others] if name not in vouched):
        codes, values = pd.factorize(cells[name].astype(str) if cells[name].dtype == object else cells[name])
        separates = others and len(values) <= 2 * most and stamps.assign(code=codes).duplicated().sum() < repeats / 20
        takes_turns = name in likely and len(values) < len(codes) / 5 and _mostly_changes(codes, stamps)
        if len(values) > 1 and (separates or takes_turns):
            raise InputError(
                f"{source}: the column {name!r} ({listed(values, 3)}) tells apart rows that share a clock. "
                f"If these are machines, set `asset: {name}`. Set `recording` to it if they are runs. "
                "If they are neither, list it under `trusted`."
            )


def _mostly_changes(codes: np.ndarray, stamps: pd.DataFrame) -> bool:
    in_time_order = codes[np.lexsort([stamps["time"].rank(), stamps["series"]])]
    return bool((np.diff(in_time_order) != 0).mean() > 0.5)
