"""From what a user wrote under `models` to models."""

import pkgutil
import re
from collections.abc import Mapping, Sequence
from typing import Any

from sensaug.messages import InputError, unknown_name
from sensaug.models.base import Model
from sensaug.models.estimators import Estimator


def named_models(wanted: Sequence[Any], built_in: Mapping[str, Model], kind: str) -> dict[str, Model]:
    """Each entry is a built-in name, an estimator, a class path, or {class: PATH, settings: {...}, name: NAME}."""
    models: dict[str, Model] = {}
    for entry in wanted:
        if isinstance(entry, str) and "." not in entry:
            if (name := entry.strip().lower()) not in built_in:
                raise unknown_name("model", entry, built_in)
            models[name] = built_in[name]
            continue
        entry = {"class": entry} if isinstance(entry, str) else entry
        estimator = _build(entry) if isinstance(entry, dict) else entry
        _check_kind(estimator, kind)
        name = stem = str(entry.get("name", "") if isinstance(entry, dict) else "") or type(estimator).__name__
        while name in models or name in built_in:
            name = f"{stem}_{len(models) + 1}" if name == stem else f"{name}_"
        models[name] = Estimator(re.sub(r" at 0x\w+", "", " ".join(repr(estimator).split())), estimator)
    return models


def _build(entry: dict[str, Any]) -> Any:
    from sklearn.base import BaseEstimator

    for key in entry:
        if key not in ("class", "settings", "name"):
            raise InputError(f"A model has `class`, `settings` and `name`, not `{key}`. Put it under `settings`.")
    path = str(entry.get("class"))
    try:
        found = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError):
        raise InputError(f"Cannot import {path!r}. Write a class like sklearn.linear_model.Ridge.") from None
    if not (isinstance(found, type) and issubclass(found, BaseEstimator)):
        raise InputError(f"{path!r} is not a scikit-learn estimator.")
    try:
        return found(**{name: _number(value) for name, value in (entry.get("settings") or {}).items()})
    except (TypeError, AttributeError) as error:
        raise InputError(f"The `settings` of {path} do not fit: {error}") from None


def _number(value: Any) -> Any:
    # YAML reads 1e-3 as text.
    return float(value) if isinstance(value, str) and re.fullmatch(r"-?[\d.]+e[-+]?\d+", value) else value


def _check_kind(estimator: Any, kind: str) -> None:
    from sklearn.base import BaseEstimator
    from sklearn.utils import get_tags

    if not isinstance(estimator, BaseEstimator) or get_tags(estimator).estimator_type != kind:
        raise InputError(f"{estimator!r} is not a scikit-learn {kind} object, which this study needs.")
    if kind == "classifier" and not (hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")):
        raise InputError(f"{estimator!r} gives no scores: it needs predict_proba or decision_function.")
