"""Tables of a regression study's signals and errors."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from sensaug.data.about import about
from sensaug.data.groups import recording_numbers
from sensaug.data.index import runs
from sensaug.features.names import readings
from sensaug.report.outcomes import MOST_PANELS, units_of
from sensaug.selection.comparison import PLAIN
from sensaug.selection.jobs import run_jobs
from sensaug.selection.validation import Validation
from sensaug.summary import Study

EXCERPT_ROWS = 600
CLOSE_UP_ROWS = 150
MOST_POINTS = 25_000


def with_unit(name: str, units: dict[str, str]) -> str:
    return f"{name} ({units[name]})" if units.get(name) else f"{name} (as\N{NO-BREAK SPACE}recorded)"


def time_axis(rows: np.ndarray, step_seconds: float | None) -> tuple[str, np.ndarray]:
    return ("Time (s)", rows * step_seconds) if step_seconds else ("Row", rows)


def quality_table(study: Study) -> pd.DataFrame:
    quality, units = study.quality, about(study.data).units
    columns = {"rmse": "Typical error", "guessing": "Guessing the mean", "boosting": "Plain boosting", "r2": "R²"}
    table = quality[list(columns)].rename(columns=columns, index=lambda name: with_unit(name, units))
    table["Within the 90% band"] = [f"{share:.0%}" for share in quality["band_coverage"]]
    return table.assign(Usable=np.where(quality["usable"], "yes", "no")).rename_axis("Target")


def errors_per_unit(study: Study) -> pd.DataFrame:
    """The typical error on each test asset or recording, the worst first."""
    comparison, (kind, names) = study.comparison, units_of(study.comparison)
    squares = np.square(comparison.measured - comparison.predicted(PLAIN).mean(axis=0))
    groups = squares.reset_index(drop=True).groupby(np.asarray(names), sort=False)
    table = np.sqrt(groups.mean())
    worst_first = (table / study.quality["rmse"]).mean(axis=1).sort_values(ascending=False).index
    return pd.concat([groups.size().rename("Rows"), table], axis=1).loc[worst_first].rename_axis(kind)


def predictions_beside_measurements(study: Study) -> pd.DataFrame:
    """The first test recording per target, and beside it the stretch where the model errs most."""
    comparison, known = study.comparison, about(study.data)
    rows = np.flatnonzero(recording_numbers(comparison.measured) == 0)[:MOST_POINTS]
    label, time = time_axis(comparison.rows[rows] - comparison.rows[0], known.schema.step_seconds)
    predicted, parts = comparison.predicted(PLAIN).mean(axis=0)[rows], []
    for place, target in enumerate(comparison.targets[:MOST_PANELS]):
        series = {"Measured": comparison.measured[target].to_numpy()[rows], "Predicted": predicted[:, place]}
        width = min(CLOSE_UP_ROWS, len(rows))
        errors = np.square(series["Measured"] - series["Predicted"])
        first = int(np.argmax(np.convolve(errors, np.hanning(width + 2)[1:-1], "valid")))
        for title, view in [(target, slice(None)), (f"{target}, where it errs most", slice(first, first + width))]:
            for name, values in series.items():
                columns = {"panel": title, "series": name, label: time[view], "value": values[view]}
                parts.append(pd.DataFrame(columns).assign(axis=with_unit(target, known.units)))
    return pd.concat(parts)


def real_beside_synthetic(recipes: dict[str, Any], validation: Validation, data: pd.DataFrame) -> pd.DataFrame:
    """The first target against the input that it follows most closely, in real rows and in each recipe's."""
    run = max(runs(validation.table), key=lambda run: run.stop - run.start)
    X, y = validation.table.iloc[run][: 10 * EXCERPT_ROWS], validation.y.iloc[run][: 10 * EXCERPT_ROWS]
    target, units = y.columns[0], about(data).units
    varying = X[readings(X.columns)].loc[:, lambda table: table.std() > 0]
    sensor = varying.corrwith(y[target]).abs().fillna(0).idxmax() if varying.shape[1] else X.columns[0]
    shown, parts = np.random.default_rng(0).permutation(len(X))[:EXCERPT_ROWS], []
    seeded = [clone(recipe).set_params(random_state=0) for recipe in recipes.values()]
    drawn = run_jobs([partial(type(recipe).draw, recipe, X, y, EXCERPT_ROWS) for recipe in seeded], "Drawing examples")
    for name, (X_new, y_new) in zip(recipes, drawn, strict=True):
        for kind, inputs, targets in [("Real", X.iloc[shown], y.iloc[shown]), ("Synthetic", X_new, y_new)]:
            # The space keeps the two columns apart if they have one name.
            columns = {with_unit(sensor, units) + " ": inputs[sensor], with_unit(target, units): targets[target]}
            parts.append(
                pd.DataFrame({"method": name, "kind": kind, **{key: one.to_numpy() for key, one in columns.items()}})
            )
    return pd.concat(parts)
