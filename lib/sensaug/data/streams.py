"""A labelled stream for a failure study. Nothing in a row comes from a later time."""

from typing import Any

import pandas as pd

from sensaug.data.about import about
from sensaug.data.keys import is_own_table
from sensaug.data.options import StreamOptions, checked
from sensaug.data.roles import sources_by_role
from sensaug.data.table import Reader
from sensaug.messages import InputError


def read_stream(
    data: Any, *, label: Any = None, events: Any = None, test: Any = None, failure: Any = None, **reading: Any
) -> pd.DataFrame:
    """The inputs, then the label: 0 is normal, k the k-th failure type, and NaN unknown or downtime.

    `reading` takes the options in docs/parameters.md. `about(table)` gives the schema and what reading noticed.
    """
    given = {"data": data, "label": label, "events": events, "test": test, "failure": failure}
    options = checked(StreamOptions, given | reading)
    sources, held_out = sources_by_role(options, "data")
    if is_own_table(sources[0]) and (earlier := about(sources[0].content).schema).labelling:
        options.label, options.group = earlier.targets[0], options.group or earlier.group
    if options.label is None and options.events is None and not options.run_to_failure:
        raise InputError("Set `label` to the failure column, `events` to a failure log, or `run_to_failure: true`.")
    return Reader(sources, options).read(held_out)
