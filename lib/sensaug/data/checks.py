"""What a reader should know about the data before trusting a score on it."""

from collections.abc import Iterable
from dataclasses import astuple
from typing import Any

import numpy as np
import pandas as pd

from sensaug.data.about import about
from sensaug.data.failures import failure_rows
from sensaug.data.giveaways import FEW_LEVELS, label_giveaways, target_giveaways
from sensaug.data.groups import has_role, recording_numbers
from sensaug.data.names import find_columns, matching_any
from sensaug.data.overlap import TEST, UNUSED, check_overlap

LONG_RUN = 20


def check_data(
    data: pd.DataFrame,
    targets: str | Iterable[str] | None = None,
    *,
    train: Any = None,
    test: Any = None,
    y: Any = None,
    window: Any = (2, 2),
    cv: Any = None,
    failures: bool | None = None,
) -> pd.DataFrame:
    """Findings with their remedies, those that block a `helps` first. Raises if a split has one recording twice.

    `train` and `test` are positions, by default those of the roles. Give-aways are sought on the training rows only.
    `y` is what is to be predicted on each row of `data`, if not the targets as they stand. `cv` is the validation
    splitter; without it, any two recordings count as being on different sides. `failures` says whether y marks
    failures, which a table from `read_stream` knows by itself.
    """
    known = about(data)
    reading, findings = known.schema.reading, list(known.findings)
    wanted = [targets] if isinstance(targets, str) else targets
    names = known.schema.targets if wanted is None else find_columns(wanted, data.columns, "The data", "targets")
    failures = bool(known.schema.failure_types) if failures is None else failures
    if y is None:
        y = failure_rows(data)[["y"]] if known.schema.failure_types else data[names]
    test = np.flatnonzero(has_role(data, "test")) if test is None else test
    train = np.setdiff1d(np.arange(len(data)), test) if train is None else np.asarray(train)
    inputs = data.drop(columns=[*names, *known.schema.targets]).iloc[train]
    answers, reach = pd.DataFrame(y).iloc[train], tuple(np.resize(window, 2).tolist())

    side = np.full(len(data), UNUSED)
    side[train] = recording_numbers(data)[train] if cv is None else 0
    for number, (_, held) in enumerate([] if cv is None else cv.split(inputs, answers), start=1):
        side[train[held]] = number
    side[test] = TEST
    # What is derived from a rounded copy is no longer a rounded copy.
    derived = [f"{name}_{kind}" for name in reading.derive for kind in ("velocity", "acceleration")]
    findings += check_overlap(data.drop(columns=matching_any(derived, data.columns)), side)

    suspects = inputs.drop(columns=matching_any(reading.trusted, inputs.columns))
    if failures:
        findings += label_giveaways(suspects, answers.to_numpy(dtype=float)[:, 0], reach)
    else:
        findings += target_giveaways(suspects, answers, reach)
    rows = [astuple(finding) for finding in sorted(findings, key=lambda finding: not finding.blocks_helps)]
    return pd.DataFrame(rows, columns=["text", "remedy", "blocks_helps"]).astype({"blocks_helps": bool})


def discrete_columns(table: pd.DataFrame, forced: Iterable[str] = ()) -> list[str]:
    """Text, flags and numeric codes: the columns in which a value between two levels means nothing."""
    chosen = set(matching_any(forced, table.columns))
    return [name for name in table.columns if name in chosen or _is_discrete(table[name])]


def _is_discrete(column: pd.Series) -> bool:
    if not pd.api.types.is_numeric_dtype(column):
        return True
    values = column.dropna().to_numpy(dtype=float)
    if len(pd.unique(values[:1000])) > FEW_LEVELS or not 2 <= len(levels := np.sort(pd.unique(values))) <= FEW_LEVELS:
        return False
    if set(levels) in ({0, 1}, {-1, 1}):
        return True
    jumps = np.diff(values)
    jumps = np.abs(jumps[jumps != 0])
    # A slow sensor with a coarse scale also holds few levels, but it creeps from each to the next.
    creeps = len(levels) > 4 and len(jumps) > 2 * len(levels) and np.isclose(jumps, np.diff(levels).min()).mean() > 0.9
    return bool(len(values) / (len(jumps) + 1) >= LONG_RUN and not creeps)
