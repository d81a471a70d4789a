"""Exports that overlap: a row that comes twice under one role counts once."""

import pandas as pd

from sensaug.data.about import Notes
from sensaug.data.keys import numbered
from sensaug.data.times import in_seconds
from sensaug.messages import counted

AGREEMENT = 0.9
TELLING_ROWS = 8


def count_once(keys: pd.DataFrame, values: pd.DataFrame, by: list[str], notes: Notes) -> pd.DataFrame:
    """The keys without repeated rows. Their new column `agrees` marks exports that repeated another one."""
    keys["agrees"] = False
    if keys["time"].notna().all():
        keys = _drop(keys, _same_readings(keys, values, by), notes)
    if "source" not in by and keys.groupby("role", observed=True)["source"].nunique().max() > 1:
        keys = _drop(keys, _same_stretches(keys, values.loc[keys.index]), notes)
    return keys


def _drop(keys: pd.DataFrame, repeated: pd.Series, notes: Notes) -> pd.DataFrame:
    for source, count in keys["source"][repeated].value_counts(sort=False).items():
        if count:
            notes.add("Rows that an export repeats count once", f"{counted(count, 'row')} of {source}")
    return keys[~repeated] if repeated.any() else keys


def _same_readings(keys: pd.DataFrame, values: pd.DataFrame, by: list[str]) -> pd.Series:
    """Rows at a time that an earlier export has, if the two agree. The later one fills in and corrects `values`."""
    shared = keys.duplicated([*by, "time"], keep=False)
    if not shared.any():
        return shared
    # Exports may also be joined end to end in one file, and a coarse clock stamps several rows of one export alike.
    piece = numbered(keys, {"source", *by})
    rows = keys.assign(
        piece=piece, restarts=(in_seconds(keys["time"].groupby(piece).diff()) < 0).groupby(piece).cumsum()
    )
    rows = rows[shared].assign(export=lambda rows: numbered(rows, ["piece", "restarts"]))
    stamp = numbered(rows.assign(nth=rows.groupby(["export", "time"]).cumcount()), [*by, "time", "nth"])
    here, later = values.loc[rows.index], stamp.duplicated()
    same = ((here == here.groupby(stamp).transform("first")) | here.isna()).all(axis=1)[later]
    agrees = same.groupby(rows["export"][later]).transform("mean") >= AGREEMENT
    repeated = agrees.reindex(keys.index, fill_value=False)
    merged = ~later | repeated[rows.index]
    values.loc[rows.index[~later]] = here[merged].groupby(stamp[merged]).transform("last")[~later[merged]]
    keys["agrees"] = piece.isin(piece[repeated])
    return repeated


def _same_stretches(keys: pd.DataFrame, values: pd.DataFrame) -> pd.Series:
    """Rows at either end of a source that an earlier source has too. A machine at rest repeats rows by chance."""
    rows = keys.assign(content=pd.util.hash_pandas_object(values, index=False), order=keys["source"].cat.codes)
    seen = rows["order"] > rows.groupby(["role", "asset", "content"], observed=True)["order"].transform("min")
    if not seen.any():
        return seen
    piece = numbered(keys, ["source", "asset", "recording"])
    at_an_end = seen.groupby(piece).cummin() | seen[::-1].groupby(piece).cummin()[::-1]
    telling = (at_an_end & ~rows.assign(piece=piece).duplicated(["piece", "content"], keep=False)).groupby(piece)
    enough = (at_an_end.groupby(piece).transform("sum") / 2).clip(lower=TELLING_ROWS)
    return at_an_end & (telling.transform("sum") >= enough)
