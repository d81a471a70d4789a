"""New data for a saved model, read by the schema of its training data."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sensaug.data.about import Schema, about
from sensaug.data.keys import is_own_table
from sensaug.data.options import RecordingOptions, StreamOptions, checked
from sensaug.data.sources import find_sources
from sensaug.data.table import Reader
from sensaug.data.values import departures
from sensaug.messages import InputError


def read_new(source: Any, schema: Schema, *, labelled: bool = False, **changes: Any) -> pd.DataFrame:
    """The schema's inputs, and with `labelled` also the targets or the label where the source has them.

    `changes` replaces reading options, such as `sheet`. Every row has the role "test".
    """
    settings = {name: value for name, value in schema.reading if value is not None}
    options: RecordingOptions | StreamOptions
    if schema.labelling or schema.failure_types:
        relabelled = any(changes.get(name) is not None for name in ("label", "events", "run_to_failure"))
        labelling = schema.labelling | ({"label": None, "run_to_failure": False} if relabelled else {})
        if changes.get("events") is not None and schema.labelling.get("label") and len(schema.failure_types) < 2:
            labelling["failure"] = None  # a label's code for failure is no cause in a log
        options = checked(StreamOptions, settings | labelling | changes | {"data": source})
        given = options.data
        schema = schema.model_copy(update={"targets": schema.targets or [options.label or "failure"]})
    else:
        options = checked(RecordingOptions, settings | changes | {"train": source})
        given = options.train
    if not (sources := [replace(one, role="test") for one in find_sources(given, "data")]):
        raise InputError("There is no data to read. Name at least one file.")
    if isinstance(options, StreamOptions) and is_own_table(sources[0]):
        options.label = schema.targets[0]
    causal = schema.causal or isinstance(options, StreamOptions)
    return Reader(sources, options, schema, causal=causal, labelled=labelled).read()


def row_notes(table: pd.DataFrame, schema: Schema) -> pd.Series:
    """For each row, how it is unlike the training data, or an empty text."""
    notes = np.full(len(table), "", dtype=object)
    for (name, what), rows in departures(table, schema).items():
        notes[rows] = np.where(notes[rows] == "", "", notes[rows] + "; ") + f"{name} is {what}"
    return pd.Series(notes, table.index, name="note")


def as_given(result: pd.DataFrame, table: pd.DataFrame, source: Any) -> pd.DataFrame:
    """A result for the rows of `table`, in the order and under the index of the `source` that it was read from.

    Files are indexed by time, or else by row. Resampled and long-format data stay in time order.
    """
    known, level = about(table), table.index.get_level_values
    several = [name for name in ("asset", "recording") if len(table.index.unique(name)) > 1]
    rows_before = pd.Series(level("recording")).map(known.rows_before).fillna(0)
    position = level("row").to_numpy() + rows_before.to_numpy(dtype=int)
    items = list(source.values()) if isinstance(source, dict) else source
    items = items if isinstance(items, list | tuple) else [items]
    frames = all(isinstance(item, pd.DataFrame) for item in items)
    own = frames and items[0].index.names == table.index.names
    reshaped = not own and bool(known.schema.reading.resample or known.schema.reading.tag)
    if frames and not reshaped:
        index = items[0].index.append([item.index for item in items[1:]])[position]
    else:
        index = level("row").rename(None) if level("time").hasnans else level("time").rename(known.time_name)
    found = result.set_axis(index)
    for name in (name for name in several[::-1] if name not in index.names):
        found.insert(0, name, level(name).to_numpy(), allow_duplicates=True)
    found.attrs = {}
    return found if reshaped else found.iloc[np.argsort(position, kind="stable")]
