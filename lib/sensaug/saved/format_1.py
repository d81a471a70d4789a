"""A format 1 model as today's objects. It had a file per predictor, and its features were known by position."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.pipeline import make_pipeline

from sensaug.data.about import Column, Schema
from sensaug.features.changes import Changes
from sensaug.features.encode import Encode
from sensaug.features.names import sensor_of
from sensaug.features.window import Window
from sensaug.models.alarms import Alarm
from sensaug.models.augmented import CLASS_WEIGHTS
from sensaug.models.ensemble import Ensemble
from sensaug.models.subsets import OnFeatures
from sensaug.models.trees import TreeClassifier
from sensaug.saved.format_1_predictors import regressor_from
from sensaug.saved.format_1_recipes import recipe_from
from sensaug.saved.model import FailureModel, RegressionModel
from sensaug.saved.trust import load_skops

SURPRISE = ["@surprise_mean", "@surprise_85", "@surprise_95", "@surprise_100"]
KINDS = {
    "rows": [""],
    "differences": ["", "@change_1", "@change_2"],
    "changes": ["@change_1", "@change_2", "@departure", "@scatter"],
}


def from_format_1(stored: dict[str, Any], folder: Path, trust: Sequence[str]) -> RegressionModel | FailureModel:
    encode = Encode()
    encode.medians_, encode.levels_ = stored["encoder"]["medians"], stored["encoder"]["levels"]
    channels = encode.get_feature_names_out().tolist()
    fixed = [name for name, is_fixed in zip(channels, stored["fixed"], strict=False) if is_fixed]
    columns = {
        name: Column(type="text", levels=encode.levels_[name], may_be_empty=True)
        if name in encode.levels_
        else Column(may_be_empty=encode.sensors_[name] in fixed)
        for name in stored["inputs"]
    }
    schema = Schema(**{key: stored[key] for key in ("reading", "inputs", "step_seconds")}, columns=columns)

    def load(name: str) -> Any:
        if name not in stored["checksums"]:
            raise KeyError(name)
        path = folder / Path(name).name
        return load_skops(path, trust) if path.suffix == ".skops" else regressor_from(path)

    return (_regression if stored["kind"] == "regression" else _failure)(stored, schema, encode, fixed, load)


def _regression(stored: dict[str, Any], schema: Schema, encode: Encode, fixed: list[str], load: Any) -> RegressionModel:
    (before, after), channels = stored["window"], encode.get_feature_names_out().tolist()
    schema.targets, schema.causal = list(stored["recommended"]), before > 0 == after
    columns = [f"{name}@{shift:+}" if shift else name for shift in range(-before, after + 1) for name in channels]
    names, window = [*map(sensor_of, channels), *schema.targets], Window([before, after])
    axes = {str(number): list(dict.fromkeys(names[at] for at in axis)) for number, axis in enumerate(stored["axes"])}

    def ensemble(targets: dict[str, Any]) -> Ensemble:
        by_repeat = zip(*(one["predictors"] for one in targets.values()), strict=True)
        return Ensemble([_on_columns(columns, list(map(load, files)), DummyRegressor()) for files in by_repeat])

    return RegressionModel(
        schema=schema,
        features=make_pipeline(encode, window),
        recommended=ensemble(stored["recommended"]),
        plain=ensemble(stored["plain"]),
        recipes={
            target: recipe_from(one["recipe"], window, axes=axes, categorical=fixed, seed=stored["seed"])
            for target, one in stored["recommended"].items()
        },
    )


def _failure(stored: dict[str, Any], schema: Schema, encode: Encode, fixed: list[str], load: Any) -> FailureModel:
    sides = {side: stored[side]["failure"] for side in ("recommended", "plain")}
    schema.group, schema.labelling, schema.causal = stored["group"], stored["labelling"], True
    schema.targets = [stored["labelling"]["label"] or "failure"]
    sensors = [name for name in encode.get_feature_names_out() if name not in fixed]
    changes = Changes(any(one["features"] != "rows" for one in sides.values()), fixed, scales=())

    def ensemble(one: dict[str, Any]) -> Ensemble:
        columns = [f"{name}{kind}" for kind in KINDS[one["features"]] for name in sensors]
        columns += SURPRISE * (one["features"] != "rows" and bool(sensors)) + fixed
        alarm = Alarm()
        alarm.slope_, alarm.intercept_ = one["calibration"]["slope"], one["calibration"]["intercept"]
        alarm.threshold_, alarm.persistence_ = one["threshold"], 1
        return Ensemble(
            [_on_columns(columns, [_detector(load(file))], DummyClassifier()) for file in one["predictors"]], alarm
        )

    recipe, group = sides["recommended"]["recipe"], encode.sensors_.get(stored["group"])
    weighted = any(one["steps"][0]["method"] == CLASS_WEIGHTS for one in recipe["ingredients"])
    mixture = recipe_from(recipe, changes, categorical=fixed, group=group, failures=True, seed=stored["seed"])
    return FailureModel(
        schema=schema,
        features=make_pipeline(encode, changes),
        recommended=ensemble(sides["recommended"]),
        plain=ensemble(sides["plain"]),
        recipes={"failure": CLASS_WEIGHTS if weighted else mixture},
        options={"horizon": stored["horizon"]},
    )


def _detector(predictor: Any) -> Any:
    if not hasattr(predictor, "texts_"):
        return predictor
    trees = TreeClassifier()
    trees.texts_, trees.classes_ = predictor.texts_, np.array([0, 1])
    return trees


def _on_columns(columns: list[str], per_target: list[Any], kind: Any) -> OnFeatures:
    """`kind` only says whether these are regressors or classifiers, and that they take plain arrays."""
    fitted = OnFeatures(kind)
    fitted.parts_ = [(columns, [place], predictor) for place, predictor in enumerate(per_target)]
    fitted.target_shape_ = [len(per_target)]
    return fitted
