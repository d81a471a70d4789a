"""Tables of what happened on test data, for either study."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sensaug.data.groups import level_values
from sensaug.features.pieces import in_pieces
from sensaug.report.markup import badge
from sensaug.report.names import name_of
from sensaug.report.words import interval, signed
from sensaug.selection.choice import RECOMMENDED
from sensaug.selection.comparison import PLAIN, Comparison
from sensaug.summary import Study

MOST_PANELS = 6
SAMPLE_ROWS = 500
SHOWN_SENSORS = 8


def step_gains(comparison: Comparison, steps: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Each step's gain over the first, with its interval."""
    first = next(iter(steps.values()))
    gains = {name: comparison.gain(predicted, first) for name, predicted in steps.items()}
    rows = [(name, gain.estimate, gain.low, gain.high) for name, gain in gains.items()]
    return pd.DataFrame(rows, columns=["step", "gain", "low", "high"])


def results_table(comparison: Comparison) -> pd.DataFrame:
    """Each model without and with its recipe, in words. Gains are shown where validation chose synthetic data."""
    rows = []
    for row in comparison.results.itertuples():
        tried = row.target in comparison.augmented((row.model, RECOMMENDED))
        rows.append(
            {
                "Model": name_of(row.model),
                **({"Target": row.target} if comparison.failure is None else {}),
                "Nothing added": row.baseline,
                "Best without synthetic data": row.cheap,
                "With its recipe": row.recommended,
                "Gain": signed(row.gain, comparison.min_gain) if tried else None,
                "95% interval": interval(row.low, row.high, comparison.min_gain) if tried else None,
                "Verdict": badge(row.verdict),
            }
        )
    return pd.DataFrame(rows)


def units_of(comparison: Comparison) -> tuple[str, pd.Index]:
    """What the test rows are best told apart by, and each row's."""
    assets = level_values(comparison.measured, "asset")
    return ("Asset", assets) if any(assets.unique()) else ("Recording", level_values(comparison.measured, "recording"))


def sensor_influence(study: Study) -> pd.DataFrame:
    """How far the tested model's prediction moves when one sensor is held at its usual value.

    A detector is judged on the rows where its chance is highest, as those are its alarms.
    """
    model, last = study.tested, study.comparison.rounds[-1]
    order = np.random.default_rng(0).random(len(last.rows))
    if is_detector := study.comparison.failure is not None:
        order = -last.predicted[PLAIN].mean(axis=0)[:, 0]
    rows = np.sort(last.rows[np.argsort(order)[: SAMPLE_ROWS // 5 if is_detector else SAMPLE_ROWS]])
    table = pd.concat(in_pieces(model.features, model.inputs_of(study.data), rows))
    pushes = model.influence.of(model.plain, table)
    size: Any = pushes.mean().clip(lower=0) if is_detector else np.sqrt(np.square(pushes).mean())
    share = size / size.groupby(level=0).transform("sum").replace(0, 1) * 100
    found = share.rename_axis(["target", "sensor"]).reset_index(name="Share of the influence (%)")
    found = found.sort_values(found.columns[-1], ascending=False).groupby("target").head(SHOWN_SENSORS)
    return pd.concat(found[found["target"] == name] for name in study.comparison.targets[:MOST_PANELS])
