"""Which rows are failures: by a label column, by a log, or as each asset's last. 0 is normal and NaN unknown."""

import numpy as np
import pandas as pd

from sensaug.data.about import Notes, Schema
from sensaug.data.cells import ANY_NUMBER, NOT_A_READING, STATUS, TEXT, as_levels, fits
from sensaug.data.dates import proven_date_order
from sensaug.data.files import proven_decimal, read_cells
from sensaug.data.keys import ASSET_NAMES, numbered
from sensaug.data.names import folded, matching_any
from sensaug.data.options import FileOptions, StreamOptions, seconds_in
from sensaug.data.sources import Source, find_sources
from sensaug.data.times import in_seconds, is_dated, kind_of, parse_times, pop_time_cells
from sensaug.messages import InputError, counted, listed

NO_LABEL = NOT_A_READING + r"|-9{3,}(\.9+)?|-3276[78]|-?[\d.]+e\+?3\d"
SYNONYMS = {"true": "1", "yes": "1", "on": "1", "false": "0", "no": "0", "off": "0"}


def settle_label(labels: pd.Series, options: StreamOptions, schema: Schema, notes: Notes) -> None:
    """From the training rows: which values are states of the machine, and which of those are failures."""
    column, wanted = schema.columns[str(labels.name)], [_key(value) for value in options.failure or []]
    text = pd.Series(column.levels, dtype=TEXT)
    is_code = fits(text, "|".join([ANY_NUMBER, *SYNONYMS]))
    unknown = fits(text, NO_LABEL if is_code.any() else STATUS) & ~np.isin(list(map(_key, text)), wanted)
    # In a label of Good and Bad, Bad is the failure.
    column.levels = list(text[~unknown] if is_code.any() or (~unknown).sum() > 1 else text)
    spelt = {_key(level): level for level in column.levels[::-1]}
    counts = labels.astype(object).value_counts().groupby(_key).sum()
    counts = counts.reindex(list(spelt), fill_value=0).sort_values(kind="stable")
    holds = f"The label {labels.name!r} holds {listed(map(repr, column.levels)) or 'nothing'}"
    if len(spelt) > 20 and is_code.mean() > 0.9 and len(wanted) < 2:
        raise InputError(f"{holds}. To predict a quantity, use regression_study and list it under `targets`.")
    if len(spelt) < 2 or not set(spelt) - set(wanted):
        raise InputError(f"{holds}, but needs both failures and normal rows.")
    if absent := [value for value in options.failure or [] if _key(value) not in spelt]:
        raise InputError(f"{holds}, but `failure` is {absent[0]!r}.")
    if not wanted:
        wanted = [counts.index[0]]
        if len(spelt) > 2 or counts.nunique() == 1 or (set(spelt) == {"0", "1"} and wanted == ["0"]):
            mostly = f", and is mostly {spelt[counts.index[-1]]!r}" if counts.iloc[-1] > counts.sum() / 2 else ""
            raise InputError(f"{holds}{mostly}. Set `failure` to the value that means failure.")
        case = f"{labels.name!r} is {spelt[wanted[0]]} on {counts.iloc[0]:,} of {counted(counts.sum(), 'row')}"
        notes.add("The rarer label value is taken as the failure", case, "If it is the other one, set `failure`.")
    schema.failure_types = [spelt[key] for key in dict.fromkeys(wanted)]


def coded(labels: pd.Series, options: StreamOptions, schema: Schema, notes: Notes) -> pd.Series:
    """A value that training lacked is unknown, unless `failure` is set and it is no status word."""
    found = pd.Series(labels.cat.categories, dtype=TEXT)
    normal = [*schema.columns[str(labels.name)].levels, *found[~fits(found, NO_LABEL) & bool(options.failure)]]
    codes = dict.fromkeys(map(_key, normal), 0) | {_key(name): k for k, name in enumerate(schema.failure_types, 1)}
    if unknown := [value for value in found if _key(value) not in codes]:
        notes.add("Label values that count as unknown", listed(map(repr, unknown)), "List failures under `failure`.")
    by_category = np.array([*(codes.get(_key(value), np.nan) for value in found), np.nan], dtype=float)
    return pd.Series(by_category[labels.cat.codes], labels.index)


def onto_rows(label: pd.Series, is_row: pd.Series, keys: pd.DataFrame) -> pd.Series:
    """A failure that begins and ends between two rows of readings marks the row before it, as an event does."""
    spell = ((label.diff() != 0) | (keys["piece"].diff() != 0)).cumsum()
    lost = (label > 0) & ~is_row.groupby(spell).transform("any")
    before = keys.index.to_series().where(is_row).groupby(keys["piece"]).ffill()[lost].dropna()
    return label[before.index].groupby(before.astype(int)).max().combine_first(label)


def last_rows(keys: pd.DataFrame) -> pd.Series:
    """Without dates, asset 1 of the test files is not the asset 1 of the training files."""
    lives = ["piece"] if (keys["asset"] == "").all() else ["asset"] if is_dated(keys["time"]) else ["role", "asset"]
    return (~keys.duplicated(lives, keep="last")).astype(float)


def from_events(keys: pd.DataFrame, options: StreamOptions, schema: Schema, notes: Notes) -> pd.Series:
    """Each event marks its asset's last row at or before it, as a stopped machine may log nothing afterwards."""
    if keys["time"].isna().any():
        raise InputError("`events` needs a stream with times in order. Set `time` to its time column.")
    spans = keys.groupby(["asset", "piece"], observed=True)["time"].agg(["min", "max"]).sort_values("min")
    if (spans["min"] < spans["max"].groupby("asset", observed=True).shift()).any():
        raise InputError("`events` cannot tell apart recordings that share their times. Set `asset`, or use `label`.")
    origin, assets = keys["time"].min(), keys["asset"].cat.categories
    rows = pd.DataFrame({"at": in_seconds(keys["time"] - origin), "asset": keys["asset"].cat.codes.astype(int)})
    rows = rows.reset_index(names="position").sort_values("at", kind="stable")
    usual_reach = max(schema.longest_pause or 0, 2 * (schema.step_seconds or 0))
    reach = seconds_in(options.max_gap) if options.max_gap else usual_reach
    logs = {
        source.name: _read_log(source, assets, options, schema, notes)
        for source in find_sources(options.events, "events")
    }
    types = _event_types({name: cells for name, (_, _, cells) in logs.items()}, options, schema, notes)
    label = pd.Series(0.0, keys.index)
    for name, (times, whose, _) in logs.items():
        if kind_of(times) != kind_of(keys["time"]):
            raise InputError(
                f"{name} has {kind_of(times)}, but the stream has {kind_of(keys['time'])}. "
                "Write both alike, or set `timezone`."
            )
        at = in_seconds(times - origin) + 1e-6
        events = pd.DataFrame({"at": at, "asset": whose, "time": times, "type": types[name]})
        events = events[events["type"] > 0].sort_values("at")
        marked = pd.merge_asof(events, rows, on="at", by="asset", tolerance=reach + 2e-6)
        first_types = marked.groupby("position")["type"].first()
        label.iloc[first_types.index.astype(int)] = first_types.to_numpy(dtype=float)
        if len(outside := marked["time"][marked["position"].isna()]):
            case = f"{len(outside):,} of {len(marked):,} in {name}, the first at {outside.iloc[0]}"
            remedy = "Check `timezone`, `max_gap` and the names of the assets."
            notes.add("Events with no reading just before them were left out", case, remedy)
    if not label.any():
        raise InputError(
            f"No event falls within the stream, from {origin} to {keys['time'].max()}. Check `events` and `timezone`."
        )
    return label


def downtime(failed: pd.Series, keys: pd.DataFrame, length: int | float | str) -> pd.Series:
    """The rows within `length` (a number of rows, or a duration) after the last row of a failure."""
    if not isinstance(length, int) and keys["time"].isna().any():
        raise InputError(f"`ignore_after: {length}` needs times in order. Set `time`, or give a number of rows.")
    clock, span = (keys.index.to_series(), length) if isinstance(length, int) else (keys["time"], seconds_in(length))
    machine = numbered(keys, ["asset" if is_dated(clock) else "piece"])
    ends = failed & ~failed.groupby(machine).shift(-1, fill_value=False)
    last_end = clock.where(ends).groupby(machine).shift().groupby(machine).ffill()
    return in_seconds(clock - last_end).between(0, span + 1e-6)


def _key(value: object) -> str:
    word = folded(value).removesuffix(".0")
    return SYNONYMS.get(word, word)


def _event_types(logs: dict[str, pd.DataFrame], options: StreamOptions, schema: Schema, notes: Notes) -> pd.Series:
    """By log and row, k for the k-th type under `failure` and 0 for any other event. Without it, all are failures."""
    log = pd.concat({name: cells.rename(columns=folded) for name, cells in logs.items()})
    if not options.failure:
        return pd.Series(1, log.index)
    wanted = {_key(value): value for value in options.failure}
    log = log.drop(columns=matching_any([options.asset or "asset"], log.columns))
    causes = {name: as_levels(column).astype(object).map(_key, na_action="ignore") for name, column in log.items()}
    held = {name: wanted.keys() & set(column) for name, column in causes.items()}
    most = max(map(len, held.values()), default=0)
    name, *others = [name for name in held if len(held[name]) == most] if most else [None]
    if name is None or others:
        which = f"The columns {listed(map(repr, [name, *others]))} each hold" if others else "No column holds"
        remedy = "Keep one of them in the log" if others else "Correct it, or remove it if every event is a failure"
        raise InputError(f"{listed(logs)}: {which} {listed(map(repr, options.failure))} from `failure`. {remedy}.")
    if not schema.failure_types:
        if absent := [value for key, value in wanted.items() if key not in held[name]]:
            found = listed(map(repr, log[name].dropna().unique()))
            raise InputError(f"{listed(logs)}: the column {name!r} holds {found}, but `failure` is {absent[0]!r}.")
        schema.failure_types = list(wanted.values())
    numbers = dict.fromkeys(wanted, 1) | {_key(value): k for k, value in enumerate(schema.failure_types, 1)}
    types = causes[name].map({key: numbers[key] for key in wanted}).fillna(0)
    if len(rest := as_levels(log[name][types == 0]).astype(object).fillna("")):
        case = f"{len(rest):,} of {len(log):,} ({listed(map(repr, rest.unique()), 3)} in {name!r})"
        notes.add("Logged events that are no failures", case, "If they are, list them under `failure`.")
    return types


def _read_log(
    source: Source, assets: pd.Index, options: StreamOptions, schema: Schema, notes: Notes
) -> tuple[pd.Series, np.ndarray, pd.DataFrame]:
    """Each event's time, its asset's place among the `assets`, and the other cells."""
    # The log is another file, so it shares the stream's way of writing times but not its layout.
    shared = options.model_dump(include={"date_format", "time_unit", "timezone", "encoding", "asset"})
    reading = FileOptions(time=options.event_time or options.time, **shared)
    try:
        cells = read_cells(source, reading, notes, causal=True)
        reading = reading.model_copy(update={"decimal": proven_decimal(cells)})
        if (written := pop_time_cells(cells, reading, source.name)) is None:
            raise InputError(f"{source.name} has no time column. Set `time` to it.")
        reading.date_format = reading.date_format or proven_date_order([written]) or schema.date_order
        whose = _assets_in_log(cells, assets, options, source.name, notes)
        return parse_times(written, pd.Series(whose, written.index), reading, source.name, notes), whose, cells
    except InputError as error:
        raise InputError(str(error).replace("`time`", "`event_time`")) from error


def _assets_in_log(
    cells: pd.DataFrame, assets: pd.Index, options: StreamOptions, source: str, notes: Notes
) -> np.ndarray:
    if list(assets) == [""]:
        for name in (name for name in matching_any(ASSET_NAMES, cells.columns) if cells[name].nunique() > 1):
            case, remedy = f"{name!r} of {source}", "Set `asset`, or keep only this machine's events."
            notes.add("The log names several machines, but all events mark the one stream", case, remedy)
        return np.zeros(len(cells), dtype=int)
    places = {name: assets.get_indexer(as_levels(cells[name], assets).astype(object)) for name in cells}
    # Numbers in another column could match by chance.
    alike = [name for name in cells if (places[name] >= 0).mean() > 0.5 and not assets.str.isdigit().all()]
    found = matching_any([options.asset or "asset"], cells.columns) or alike
    if not found and len(assets) > 1:
        raise InputError(f"{source} has no column {options.asset!r} that says which asset failed. Add it.")
    return places[found[0]].astype(int) if found else np.zeros(len(cells), dtype=int)
