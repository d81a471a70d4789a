"""Which role, recording and part each row belongs to."""

from pathlib import Path

import numpy as np
import pandas as pd

from sensaug.data.keys import numbered
from sensaug.data.named import PREFIX
from sensaug.data.names import matching
from sensaug.data.options import FileOptions
from sensaug.data.sources import Source, find_sources, tell_apart
from sensaug.data.times import is_dated
from sensaug.messages import InputError, listed, unknown_name

ROLES = ["train", "validation", "test"]


def sources_by_role(options: FileOptions, train: str) -> tuple[list[Source], dict[str, list[str]]]:
    """The sources, and by role the assets or recordings that are named in place of files."""
    sources, held_out = find_sources(getattr(options, train), train), {}
    if not sources:
        raise InputError(f"`{train}` is empty. Name at least one file.")
    for role in ROLES[1:]:
        given = getattr(options, role, None)
        if isinstance(given, list) and (options.recording or options.asset):
            held_out[role] = [item for item in given if _is_value(item)]
            given = [item for item in given if not _is_value(item)]
        sources += find_sources(given, role)
    return tell_apart(sources), held_out


def hold_out(keys: list[pd.DataFrame], held_out: dict[str, list[str]]) -> None:
    """Give the named assets and recordings of the training files their role."""
    training = [rows for rows in keys if (rows["role"] == "train").all()]
    values = sorted({value for rows in training for key in ("asset", "recording") for value in rows[key].unique()})
    for role, patterns in held_out.items():
        if unknown := [pattern for pattern in patterns if not matching(pattern, values)]:
            raise InputError(f"`{role}`: {unknown_name('file, asset or recording', unknown[0], filter(None, values))}")
        found = [value for pattern in patterns for value in matching(pattern, values) if value]
        for rows in training if found else []:
            named = rows["asset"].isin(found)
            named = named if named.any() else rows["recording"].isin(found)
            if (rows["role"][named] != "train").any():
                raise InputError(f"{listed(found)} is under both `validation` and `test`. Keep it under one.")
            rows["role"] = rows["role"].cat.set_categories(pd.Index(ROLES, dtype=object)).mask(named, role)
    if held_out and not any((rows["role"] == "train").any() for rows in keys):
        raise InputError("`validation` and `test` take every recording, which leaves none to train on.")


def joined_roles(keys: pd.DataFrame, values: pd.DataFrame, options: FileOptions, *, strict: bool) -> list[str]:
    """The roles in which the files of a stream carry on from each other, so that no run ends needlessly."""
    if keys["time"].isna().any():
        return []
    if len(keys["source"].cat.categories) == 1:
        return list(keys["role"].unique())
    machine = ["role", "asset", "recording"]
    spans = keys[~keys["agrees"]].groupby([*machine, "source"], observed=True, sort=False)["time"].agg(["min", "max"])
    spans = spans.sort_values("min", kind="stable") if options.order == "time" else spans
    clashes = spans[spans["min"] < spans["max"].groupby(machine, observed=True).shift()].reset_index()
    if options.tag and not keys.duplicated([*machine, "time"]).any():  # each file may have other tags
        clashes = clashes[:0]
    if len(clashes) and strict and options.order == "time" and is_dated(keys["time"]):
        first = clashes.iloc[0]
        rows = keys[(keys["role"] == first["role"]) & keys["time"].between(first["min"], first["max"])]
        by_file = values.loc[rows.index].groupby(rows["source"], observed=True)
        telling = values.columns[(by_file.nunique().max() == 1) & (by_file.first().nunique() > 1)]
        way = f"set `asset: {telling[0]}`" if len(telling) else "add a column that says so and name it under `asset`"
        raise InputError(
            f"{listed(dict.fromkeys([*rows['source'].unique(), first['source']]))} overlap in time with different "
            f"readings, so they are not one stream. If they are different machines, {way}. Otherwise keep one."
        )
    return [role for role in keys["role"].unique() if role not in set(clashes["role"])]


def name_recordings(
    keys: pd.DataFrame, sources: list[Source], joined: list[str], options: FileOptions, *, by_time: bool
) -> tuple[pd.DataFrame, dict[str, int]]:
    """Number the recordings in their final order as `piece`, and name them and their parts.

    Also returns the rows of earlier sources by recording. In joined files, `row` counts on instead.
    """
    is_joined = keys["role"].isin(joined)
    piece = numbered(
        keys.assign(file=keys["source"].cat.codes.mask(is_joined, -1)), ["role", "asset", "recording", "file"]
    )
    pieces = keys[~piece.duplicated()].astype(dict.fromkeys(["role", "asset", "part", "recording", "source"], object))
    pieces = pieces.reset_index(drop=True)
    file = pieces["source"].copy()
    for role in joined:
        first, *others = keys["source"][keys["role"] == role].unique()
        file[pieces["role"] == role] = f"{first} to {others[-1]}" if others else first
    value = pieces["recording"]
    prefixed = (file + ":" + value).where(~pieces["role"].isin(joined) & (len(sources) > 1), value)
    pieces["recording"] = prefixed.where(value != "", file)

    part = getattr(options, "part", None)
    if isinstance(part, str):
        values = keys["part"].groupby(piece)
        if len(mixed := np.flatnonzero(values.nunique() != 1)):
            raise InputError(
                f"{pieces['recording'][mixed[0]]}: the `part` column {part!r} must hold one value per recording, but "
                f"holds {listed(values.get_group(mixed[0]).dropna().unique()) or 'none'}. To split it, set `recording`."
            )
        pieces["part"] = values.first().astype(object)
    elif isinstance(part, dict):
        pieces["part"] = _listed_parts(
            part, [pieces["recording"], file, file.map(lambda name: Path(name).stem), value, pieces["asset"]]
        )
    of_data_set = pieces["source"].map({source.name: source.part or "" for source in sources})
    for fallback in (of_data_set, pieces["asset"], pieces["recording"]):
        pieces["part"] = pieces["part"].where(pieces["part"] != "", fallback)

    began = keys["time"].groupby(piece).min().rank() if by_time and is_dated(keys["time"]) else pieces.index
    order = np.lexsort([began, pd.factorize(pieces["asset"])[0], pieces["role"].map(ROLES.index)])
    names = {key: pd.Categorical(pieces[key]).take(piece) for key in ("recording", "part")}
    earlier_in_role = keys["before"] - keys["before"].groupby(keys["role"], observed=True).transform("min")
    row = keys["row"] + earlier_in_role * is_joined
    rows_before = pieces[~pieces["role"].isin(joined) & (pieces["before"] > 0)].set_index("recording")["before"]
    return keys.assign(piece=np.argsort(order)[piece], row=row, **names), rows_before.to_dict()


def _listed_parts(parts: dict[str, list[str]], aliases: list[pd.Series]) -> pd.Series:
    assigned, known = pd.Series("", aliases[0].index, dtype=object), sorted(set().union(*aliases) - {""})
    for part, pattern in ((part, pattern) for part, patterns in parts.items() for pattern in patterns):
        if not (found := matching(pattern, known) or matching(Path(pattern).name, known)):
            raise InputError(f"`part`: {unknown_name('recording', pattern, known)}")
        named = np.logical_or.reduce([alias.isin(found) for alias in aliases])
        if (twice := named & ~assigned.isin(["", part])).any():
            raise InputError(f"`part` puts {aliases[0][twice].iloc[0]} in both {assigned[twice].iloc[0]} and {part}.")
        assigned[named] = part
    return assigned


def _is_value(item: object) -> bool:
    if not isinstance(item, str) or item.startswith(PREFIX):
        return False
    try:
        return not find_sources(item, "test")
    except InputError:
        return True
