"""The model that a study hands over: it predicts on new data, and applies its recipe to other data."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from sensaug.augment.mixture import Mixture
from sensaug.data.about import Schema, about
from sensaug.data.failures import failure_rows
from sensaug.data.index import run_bounds
from sensaug.data.new_data import as_given, read_new, row_notes
from sensaug.features.encode import plain_names
from sensaug.features.pieces import has_later_steps, in_pieces, reach_of
from sensaug.messages import DataWarning, InputError, counted, listed, unknown_name
from sensaug.models.augmented import CLASS_WEIGHTS, class_weights
from sensaug.models.ensemble import Ensemble
from sensaug.models.influence import Influence
from sensaug.scoring.alarms import episodes
from sensaug.selection.jobs import one_thread

TOO_SHORT = "too little history"
LEADING_SENSORS = 3


@dataclass(kw_only=True, repr=False)
class SavedModel:
    """`recommended` is what the report recommends, and `plain` the best model that learnt from real rows alone."""

    schema: Schema
    features: Pipeline
    recommended: Ensemble
    plain: Ensemble
    recipes: dict[str, Any]  # per target, what validation chose: a Mixture, "class_weights" or None
    influence: Influence | None = None
    options: dict[str, Any] = field(default_factory=dict)  # the study's `feedback` or `horizon`

    def recipe(self, target: str | None = None) -> Mixture:
        """A target's recipe, as a sampler for the table that `features` makes."""
        recipe = self.recipes[self._target(target)]
        return clone(recipe) if isinstance(recipe, Mixture) else Mixture({})

    def augment(self, data: Any, target: str | None = None, *, seed: int = 0, **reading: Any) -> pd.DataFrame:
        """The features of other data, and then the rows that the recipe adds, each under its real row's index label."""
        table = self._read(data, reading, labelled=True)
        rows = self.training_set(table, target, seed)
        given = as_given(pd.DataFrame({"at": np.arange(len(table))}, table.index), table, data)
        return rows.set_axis(given.index[np.argsort(given["at"].to_numpy())][rows.index])

    def training_set(self, table: pd.DataFrame, target: str | None = None, seed: int = 0) -> pd.DataFrame:
        """As `augment`, for a table that has been read. The index holds positions in it."""
        target, recipe = self._target(target), self.recipe(target).set_params(random_state=seed)
        features = pd.concat(in_pieces(self.features, self.inputs_of(table)))
        X, y = recipe.fit_resample(features, self._targets_of(table))
        source = recipe.origin_["source"].to_numpy()
        labels = {} if y is None else {plain_names([target])[0]: y[target].to_numpy()}
        origin = {"origin_method": recipe.origin_["method"].to_numpy()}
        for level in ["asset"] * bool(self.schema.reading.asset) + ["recording", "row"]:
            origin[f"origin_{level}"] = table.index.get_level_values(level)[source]
        rows = pd.concat([X.set_axis(source), pd.DataFrame(labels | origin, source)], axis=1)
        return rows if y is None else rows[y.notna().all(axis=1).to_numpy()]

    def inputs_of(self, table: pd.DataFrame) -> pd.DataFrame:
        return model_inputs(table, self.schema, feedback=bool(self.options.get("feedback")))

    def predicted(self, table: pd.DataFrame, ensemble: Ensemble) -> np.ndarray:
        """By row and target, for a table that has been read. Rows that lack the later steps they need are NaN."""
        X = self.inputs_of(table)
        with one_thread():  # as in the study: some estimators break ties by thread
            raw = np.concatenate([ensemble.raw(piece) for piece in in_pieces(self.features, X)], axis=1)
        mean = ensemble.calibrated(raw, X.index).mean(axis=0)
        return np.where(has_later_steps(self.features, X)[:, None], mean, np.nan)

    def _targets_of(self, table: pd.DataFrame) -> pd.DataFrame | None:
        return table[self.schema.targets] if set(self.schema.targets) <= set(table) else None

    def _target(self, target: str | None) -> str:
        if target is None and len(self.recipes) > 1:
            raise InputError(f"Each target has its own recipe. Name one of {listed(self.recipes, 20)}.")
        if (target := target or next(iter(self.recipes))) not in self.recipes:
            raise unknown_name("target", target, self.recipes)
        return target

    def _read(self, data: Any, reading: dict[str, Any], *, labelled: bool = False) -> pd.DataFrame:
        schema = self.schema
        if not (labelled or any(reach_of(self.features)) or schema.reading.derive):
            schema = schema.model_copy(update={"step_seconds": None, "step_range": None})  # any rate will do
        table = read_new(data, schema, labelled=labelled or bool(self.options.get("feedback")), **reading)
        for finding in about(table).findings:
            warnings.warn(f"{finding.text} {finding.remedy}".strip(), DataWarning, stacklevel=3)
        return table

    def _with_notes(self, found: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
        """A column `note` is added if some row's prediction is doubtful."""
        first, last = run_bounds(table)
        notes = row_notes(table, self.schema).to_numpy(dtype=object, copy=True)
        short = last - first < reach_of(self.features)[0]
        notes[short] = [f"{note}; {TOO_SHORT}" if note else TOO_SHORT for note in notes[short]]
        if (notes == "").all():
            return found
        counts = pd.Series(notes[notes != ""]).value_counts()
        said = listed(f"{note} ({counted(count, 'row')})" for note, count in counts.items())
        warnings.warn(f"Some predictions are doubtful, and marked under `note`: {said}.", DataWarning, stacklevel=3)
        return pd.concat([found, pd.DataFrame({"note": notes}, found.index)], axis=1)


class RegressionModel(SavedModel):
    def predict(self, data: Any, *, plain: bool = False, intervals: bool = False, **reading: Any) -> pd.DataFrame:
        """A column per target, for files or a DataFrame that are read as in training unless `reading` says otherwise.

        `intervals` adds TARGET_low and TARGET_high, a band meant to hold 90% of the measurements. Rows come back in
        the order they came in, or in time order if they were resampled.
        """
        ensemble = self.plain if plain else self.recommended
        if intervals and ensemble.band is None:
            raise InputError("This model was saved without a band. Run the study again to get intervals.")
        table = self._read(data, reading)
        found = pd.DataFrame(self.predicted(table, ensemble), table.index, self.schema.targets)
        if empty := int(found.iloc[:, 0].isna().sum()):
            steps = counted(reach_of(self.features)[1], "later step")
            warnings.warn(f"The model needs {steps}, which leaves {counted(empty, 'row')} empty.", DataWarning, 2)
        if intervals and ensemble.band is not None:
            ends = zip(["_low", "_high"], ensemble.band, strict=True)
            found = pd.concat([found, *((found + misses).add_suffix(end) for end, misses in ends)], axis=1)
        return as_given(self._with_notes(found, table), table, data)


class FailureModel(SavedModel):
    def predict(self, data: Any, *, plain: bool = False, threshold: float | None = None, **reading: Any) -> Any:
        """Each row's `chance` of failure and its `alarm`. The data is read as for a `RegressionModel`."""
        table = self._read(data, reading)
        return as_given(self._with_notes(self._alarms(table, plain, threshold), table), table, data)

    def episodes(self, data: Any, *, plain: bool = False, threshold: float | None = None, **reading: Any) -> Any:
        """A row per unbroken alarm: its asset, start, end, peak chance and the sensors that raised it most."""
        table = self._read(data, reading)
        alarms = self._alarms(table, plain, threshold)
        self._with_notes(alarms, table)
        found = episodes(alarms)
        peaks = found.pop("peak_row").to_numpy()
        if self.influence is None or found.empty:
            return found.assign(sensors="")
        rows = pd.concat(in_pieces(self.features, self.inputs_of(table), peaks))
        with one_thread():
            pushes = self.influence.of(self.plain if plain else self.recommended, rows)["failure"]
        leading = (row[row > 0].nlargest(LEADING_SENSORS).index for _, row in pushes.iterrows())
        return found.assign(sensors=[", ".join(names) for names in leading])

    def training_set(self, table: pd.DataFrame, target: str | None = None, seed: int = 0) -> pd.DataFrame:
        rows = super().training_set(table, target, seed)
        weighted = self.recipes["failure"] == CLASS_WEIGHTS
        return rows.assign(weight=class_weights(rows["failure"].to_numpy()) if weighted else 1.0)

    def _targets_of(self, table: pd.DataFrame) -> pd.DataFrame:
        if self.schema.targets[0] not in table:
            raise InputError(f"Adding failures needs real ones, but the data has no {self.schema.targets[0]!r}.")
        return failure_rows(table, self.options.get("horizon"))["y"].to_frame("failure")

    def _alarms(self, table: pd.DataFrame, plain: bool, threshold: float | None) -> pd.DataFrame:
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"`threshold` is a chance from 0 to 1, not {threshold}.")
        ensemble = self.plain if plain else self.recommended
        chance = self.predicted(table, ensemble)[:, 0]
        level = ensemble.alarm.threshold_ if threshold is None else threshold
        return pd.DataFrame({"chance": chance, "alarm": chance >= level}, table.index)


def model_inputs(table: pd.DataFrame, schema: Schema, *, feedback: bool = False) -> pd.DataFrame:
    """With `feedback` the targets are inputs too, under the names of `fed_back`. `Feedback` then delays them."""
    X = table[schema.inputs]
    if feedback:
        if missing := [name for name in schema.targets if name not in table]:
            raise InputError(f"This model needs the earlier measurements of {listed(map(repr, missing))} as well.")
        X = pd.concat([X, table[schema.targets].set_axis(fed_back(schema.targets), axis=1)], axis=1)
    return X


def fed_back(targets: list[str]) -> list[str]:
    return [f"{name}_measured_earlier" for name in plain_names(targets)]
