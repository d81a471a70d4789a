"""From a study's parameters to its objects. Wherever a name is allowed, so is an object."""

import pkgutil
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from sensaug.augment.methods import METHODS, OVERSAMPLERS
from sensaug.augment.taught import Taught
from sensaug.data.about import about
from sensaug.data.names import find_columns, matching_any
from sensaug.features.encode import plain_names
from sensaug.messages import InputError, unknown_name
from sensaug.models import classifiers, regressors
from sensaug.parameters import FailureParameters, RegressionParameters

Settings = RegressionParameters | FailureParameters


def learners_of(settings: Settings) -> dict[str, Any]:
    """The models that the blend is made of."""
    known = _models(settings) | _catalogue(settings).LEARNERS
    wanted = list(_catalogue(settings).LEARNERS) if settings.learners is None else settings.learners
    learners = _checked(named(wanted, known, "learner"), settings)
    return {name: _with(model, device=getattr(settings, "device", None)) for name, model in learners.items()}


def models_of(settings: Settings) -> dict[str, Any]:
    """The models that the user listed, if any."""
    return _checked(named(settings.models or [], _models(settings), "model"), settings)


def feature_sets_of(settings: Settings) -> dict[str, Sequence[str]]:
    """Each feature set as patterns of the kinds of feature in it."""
    known = _catalogue(settings).FEATURE_SETS
    names = [name.strip().lower() for name in settings.features or getattr(_catalogue(settings), "BLEND_SETS", known)]
    for name in names:
        if name not in known:
            raise unknown_name("feature set", name, known)
    return {name: known[name] for name in names}


def samplers_of(settings: Settings, data: pd.DataFrame) -> dict[str, Any]:
    """The methods to try. Those given by name learn of the axes, the categories and the group here."""
    schema, axes = about(data).schema, axes_of(settings, data)
    sensors = dict(zip(schema.inputs, plain_names(schema.inputs), strict=True))
    shared = {
        "categorical": [sensors[name] for name in matching_any(settings.categorical, sensors)],
        "axes": {axis: [sensors.get(name, name) for name in names] for axis, names in axes.items()},
        "group": sensors.get(schema.group or ""),
    }
    if isinstance(settings, FailureParameters):
        known = {name: _with(method(), **shared) for name, method in OVERSAMPLERS.items()}
        return named(list(known) if settings.methods is None else settings.methods, known, "method", "fit_resample")
    methods: dict[str, Any] = METHODS
    known = {name: _with(method(), **shared) for name, method in methods.items()} | {"taught": Taught(None)}
    suitable = [name for name, method in known.items() if len(axes) >= getattr(method, "needs_axes", 0)]
    if settings.before_and_after == (0, 0):  # the rows may be unrelated, so a segment is a row
        known |= {name: _with(method, segment=1) for name, method in known.items() if getattr(method, "segment", None)}
        suitable = [name for name in suitable if not getattr(known[name], "uses_time", False)]
    samplers = named(suitable if settings.methods is None else settings.methods, known, "method", "fit_resample")
    for name, sampler in samplers.items():
        if len(getattr(sampler, "axes", None) or {}) < getattr(sampler, "needs_axes", 0):
            raise InputError(f"{name} needs {sampler.needs_axes} or more entries in `axes`.")
    return samplers


def axes_of(settings: Settings, data: pd.DataFrame) -> dict[str, list[str]]:
    given = getattr(settings, "axes", {})
    axes = {axis: find_columns(patterns, data.columns, axis, "axes") for axis, patterns in given.items()}
    members = [name for names in axes.values() for name in names]
    if shared := [name for name in members if members.count(name) > 1]:
        raise InputError(f"`axes` puts {shared[0]!r} on two axes. A column belongs to one at most.")
    return axes


def named(entries: Sequence[Any], known: Mapping[str, Any], kind: str, needs: str = "fit") -> dict[str, Any]:
    """An entry is a known name, an object, {NAME: object}, a class path, or {class: PATH, settings: ..., name: ...}."""
    found: dict[str, Any] = {}
    for entry in entries:
        if isinstance(entry, str) and "." not in entry:
            if (name := entry.strip().lower()) not in known:
                raise unknown_name(kind, entry, known)
            found[name] = known[name]
        elif isinstance(entry, dict) and not {"class", "settings"} & set(entry):
            found |= {str(name): named([one], known, kind, needs).popitem()[1] for name, one in entry.items()}
        else:
            described = {"class": entry} if isinstance(entry, str) else entry if isinstance(entry, dict) else {}
            built = _built(described) if described else entry
            if not (isinstance(built, BaseEstimator) and hasattr(built, needs)):
                raise InputError(f"{built!r:.80} cannot be a {kind}: that takes a scikit-learn object with `{needs}`.")
            name = str(described.get("name") or type(built).__name__)
            while name in found or name in known:
                name += "_"
            found[name] = built
    return found


def _catalogue(settings: Settings) -> Any:
    return classifiers if isinstance(settings, FailureParameters) else regressors


def _models(settings: Settings) -> dict[str, Any]:
    if isinstance(settings, FailureParameters):
        return classifiers.CLASSIFIERS | ({"forest": classifiers.exact_forest()} if settings.forest == "exact" else {})
    models = {}
    for name, model in regressors.REGRESSORS.items():
        models[name] = _with(model, steps=settings.steps, device=settings.device, precision=settings.precision)
        if "batch_size" in settings.model_fields_set and "batch_size" in model.get_params():
            models[name].set_params(batch_size=settings.batch_size)
        if settings.forest == "exact" and name.startswith("forest"):
            models[name] = regressors.exact_forest(name)
    return models


def _with(estimator: Any, **settings: Any) -> Any:
    """A copy with those of the settings that it takes and that have a value."""
    taken = estimator.get_params(deep=False)
    return clone(estimator).set_params(**{name: value for name, value in settings.items() if name in taken and value})


def _built(entry: dict[str, Any]) -> Any:
    for key in entry:
        if key not in ("class", "settings", "name"):
            raise InputError(f"An object has `class`, `settings` and `name`, not `{key}`. Put it under `settings`.")
    path = str(entry.get("class"))
    try:
        found = pkgutil.resolve_name(path)
    except ImportError, AttributeError, ValueError:
        raise InputError(f"Cannot import {path!r}. Write a class like sklearn.linear_model.Ridge.") from None
    if not (isinstance(found, type) and issubclass(found, BaseEstimator)):
        raise InputError(f"{path!r} is not a scikit-learn estimator.")
    try:
        return found(**entry.get("settings") or {})
    except (TypeError, AttributeError) as error:
        raise InputError(f"The `settings` of {path} do not fit: {error}") from None


def _checked(models: dict[str, Any], settings: Settings) -> dict[str, Any]:
    kind = "classifier" if isinstance(settings, FailureParameters) else "regressor"
    for model in models.values():
        if get_tags(model).estimator_type != kind:
            raise InputError(f"{model!r} is not a scikit-learn {kind} object, which this study needs.")
        if kind == "classifier" and not (hasattr(model, "predict_proba") or hasattr(model, "decision_function")):
            raise InputError(f"{model!r} gives no scores: it needs predict_proba or decision_function.")
    return models
