"""What a study is about, from its parameters: the data, the gap that splits leave, and the size of the job."""

import math
from typing import Any

import numpy as np
import pandas as pd

from sensaug.data.about import Schema, about
from sensaug.data.groups import has_role
from sensaug.data.options import RecordingOptions, StreamOptions, checked, seconds_in
from sensaug.data.simulated import simulated_line, simulated_mill
from sensaug.features.changes import LOOKBACK
from sensaug.messages import InputError, counted, listed
from sensaug.parameters import FailureParameters, RegressionParameters
from sensaug.selection.splits import RecordingSplit
from sensaug.selection.validation import Validation

MAX_FITS = 100_000
# Beyond the window: a derived acceleration reaches two steps each way.
EXTRA_GAP = 4
HISTORY_GAP = LOOKBACK


def with_example[S: (RegressionParameters, FailureParameters)](settings: S) -> S:
    """Without data, the simulated example's data and settings wherever the user gave none."""
    is_stream = isinstance(settings, FailureParameters)
    if getattr(settings, "data" if is_stream else "train") is not None:
        return settings
    example = simulated_line() if is_stream else simulated_mill()
    given = {name: value for name, value in settings if value not in (None, {}) or name not in example}
    return checked(type(settings), example | given)


def reading(settings: RegressionParameters | FailureParameters) -> dict[str, Any]:
    """The parameters that `read_recordings` or `read_stream` takes."""
    if isinstance(settings, FailureParameters):
        return {name: getattr(settings, name) for name in StreamOptions.model_fields}
    before, after = settings.before_and_after
    return {name: getattr(settings, name) for name in RecordingOptions.model_fields} | {"causal": before > 0 == after}


def feedback_delay(settings: RegressionParameters, schema: Schema) -> int:
    """By how many rows the targets are delayed as inputs. The window's look ahead must not undo any of it."""
    if settings.feedback is None or isinstance(settings.feedback, int):
        return (settings.feedback or 1) + settings.before_and_after[1]
    if schema.step_seconds is None:
        raise InputError("`feedback` as a time needs a time column in order. Set `time`, or give a number of rows.")
    return math.ceil(seconds_in(settings.feedback) / schema.step_seconds - 1e-6) + settings.before_and_after[1]


def gap_of(settings: RegressionParameters, schema: Schema) -> int:
    return sum(settings.before_and_after) + EXTRA_GAP + (feedback_delay(settings, schema) if settings.feedback else 0)


def to_choose_on(features: Any, X: pd.DataFrame, y: pd.DataFrame, split: Any, cv: Any, settings: Any) -> Validation:
    """The validation of a split's training rows. Only under `protocol: paper` are the test rows part of it."""
    (train, test), metric = split, getattr(settings, "metric", "average_precision")
    if getattr(settings, "protocol", "") != "paper":
        return Validation(features, X.iloc[train], y.iloc[train], cv, metric, settings.seeds[0])
    rows = np.union1d(train[~has_role(X, "validation")[train]], test)
    index = X.index[rows].to_frame().assign(role=np.where(np.isin(rows, test), "validation", "train"))
    X, y = (table.iloc[rows].set_axis(pd.MultiIndex.from_frame(index)) for table in (X, y))
    return Validation(features, X, y, RecordingSplit(), metric, settings.seeds[0])


def check_fit_count(settings: RegressionParameters | FailureParameters, data: pd.DataFrame) -> None:
    rounds = settings.blocks if settings.test_blocks == "each" else 1
    arms = len(settings.models or settings.learners or range(3)) * (
        len(settings.methods or range(10)) + 8 + 8 * settings.tune
    )
    trials = len(settings.seeds) + getattr(settings, "folds", settings.blocks)
    if (fits := rounds * len(about(data).schema.targets) * arms * trials) > MAX_FITS:
        raise InputError(
            f"This study would need about {fits:,} fits; the limit is {MAX_FITS:,}. "
            "Use fewer targets, models, repeats or folds."
        )


def with_findings(findings: pd.DataFrame, validation: Validation, settings: Any) -> pd.DataFrame:
    """Adds what only the study can know: inputs that were shifted, and a protocol that rules out "helps"."""
    rows = []
    if getattr(settings, "protocol", "") == "paper":
        text = "Under `protocol: paper` the test data chose the recipe, so these gains are too optimistic."
        rows.append((text, "Leave `protocol` out for a verdict you can act on.", True))
    for lag, names in pd.Series(validation.lags, dtype=int).pipe(lambda lags: lags.groupby(lags)):
        when = f"{counted(abs(int(lag)), 'step')} {'after' if lag > 0 else 'before'}"
        text = f"Changes in {listed(names.index)} show {when} those in the targets, so the model shifts these inputs."
        rows.append((text, "If that is not how the process works, check the loggers' clocks.", False))
    found = pd.DataFrame([*rows, *findings.to_numpy().tolist()], columns=findings.columns)
    return found.astype({"blocks_helps": bool}).sort_values("blocks_helps", ascending=False, kind="stable")
