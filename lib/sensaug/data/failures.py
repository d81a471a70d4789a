"""From a stream's label to what each row is to predict, and which failure it belongs to."""

import math

import numpy as np
import pandas as pd

from sensaug.data.about import about
from sensaug.data.groups import FLICKER, failure_numbers, recording_numbers, seconds
from sensaug.data.index import run_bounds
from sensaug.data.options import seconds_in
from sensaug.messages import InputError


def failure_rows(data: pd.DataFrame, horizon: int | float | str | None = None) -> pd.DataFrame:
    """What to predict on each row of `read_stream`'s table. Nothing reaches from one asset or recording into another.

    y: 1 on a failure or, with a `horizon`, on the rows that should warn of it; NaN where nothing is to be learnt.
    failure, type: the number and the type of that failure where y is 1; else -1 and "".
    lead: the time until the next failure begins, however far off; from 0 down within one; NaN if none follows.
    since_failure: the time since the last failure row, or since the recording began.
    Times are seconds, or rows if the stream has no times.
    """
    schema, rows = about(data).schema, np.arange(len(data))
    if not schema.targets:
        raise InputError("This table does not say which column is its label. Read it with `read_stream`.")
    label = data[schema.targets[0]].to_numpy(dtype=float)
    failed, recording, run = label > 0, recording_numbers(data), run_bounds(data)[0]
    clock = seconds(data) if schema.step_seconds else rows.astype(float)
    # A pause no longer than a flicker, such as a late sample, ends no failure.
    pause = np.diff(clock, prepend=clock[:1]) > FLICKER * schema.step_seconds if schema.step_seconds else True
    failure = failure_numbers(label, recording + np.cumsum((run == rows) & pause))

    onsets = np.flatnonzero(np.diff(np.maximum.accumulate(failure), prepend=-1))
    coming = np.where(failed, failure, np.searchsorted(onsets, rows, side="right"))
    onset = np.append(onsets, 0)[coming]
    lead = np.where((coming < len(onsets)) & (recording[onset] == recording), clock[onset] - clock, np.nan)

    usable = ~np.isnan(label)
    if reach := horizon_rows(data, horizon):
        if isinstance(horizon, int):
            near = ~np.isnan(lead) & (onset - rows <= reach) & (run[onset] == run)
        else:
            near = lead <= 1.001 * seconds_in(horizon or 0)
        failure = np.where(near & usable & ~failed, coming, -1)
        # A warning comes too late on the failure itself, and nobody knows what followed a recording's last rows.
        rows_left = np.searchsorted(recording, recording, side="right") - 1 - rows
        usable &= ~failed & (near | (rows_left >= reach))

    types = np.array(["", *(schema.failure_types or ["failure"])], dtype=object)
    last_failure = np.maximum.accumulate(np.where(failed | (np.diff(recording, prepend=-1) != 0), rows, 0))
    columns = {
        "y": np.where(usable, failure >= 0, np.nan),
        "failure": failure,
        "type": types[np.where(failure >= 0, label[onset], 0).astype(int)],
        "lead": lead,
        "since_failure": clock - clock[last_failure],
    }
    return pd.DataFrame(columns, data.index)


def horizon_rows(data: pd.DataFrame, horizon: int | float | str | None) -> int:
    """How many rows a horizon spans. A split's gap must be longer by as many."""
    if horizon is None or isinstance(horizon, int):
        return horizon or 0
    if (step := about(data).schema.step_seconds) is None:
        raise InputError("`horizon` as a time needs a time column in order. Set `time`, or give a number of rows.")
    if seconds_in(horizon) < 0.999 * step:
        raise InputError(f"`horizon` is shorter than one step of the data, {step:g} s.")
    return math.ceil(seconds_in(horizon) / step - 1e-6)
