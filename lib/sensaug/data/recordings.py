"""Recordings for a regression study."""

from typing import Any

import pandas as pd

from sensaug.data.options import RecordingOptions, checked
from sensaug.data.roles import sources_by_role
from sensaug.data.table import Reader
from sensaug.messages import InputError


def read_recordings(
    train: Any, *, targets: Any, validation: Any = None, test: Any = None, causal: bool = False, **reading: Any
) -> pd.DataFrame:
    """The inputs, then the targets, under an index that says whose and when each row is.

    `reading` takes the options in docs/parameters.md. With `causal`, derived columns look backward only.
    `about(table)` gives the schema and what reading noticed.
    """
    given = {"train": train, "targets": targets, "validation": validation, "test": test}
    options = checked(RecordingOptions, given | reading)
    if options.train is None or not options.targets:
        raise InputError("Set `train` to your recordings and `targets` to the columns to predict.")
    sources, held_out = sources_by_role(options, "train")
    return Reader(sources, options, causal=causal).read(held_out)
