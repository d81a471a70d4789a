"""How long networks train. All arms of a network get the same number of steps."""

from collections.abc import Mapping
from typing import Any

from sklearn.base import clone

from sensaug.selection.arms import NOTHING, score_arms
from sensaug.selection.validation import Validation

MOST_STEPS = 2000


def steps_of(model: Any) -> int | None:
    steps = model.get_params().get("estimator__steps")
    return steps if isinstance(steps, int) else None


def with_enough_steps(models: Mapping[str, Any], validation: Validation, min_gain: float) -> dict[str, Any]:
    """Each network's steps are doubled until doing so again would gain less than `min_gain`."""
    settled = dict(models)
    for name in models:
        while (steps_of(settled[name]) or MOST_STEPS) < MOST_STEPS:
            if gain_from_doubling(settled[name], validation) < min_gain:
                break
            settled[name] = _doubled(settled[name])
    return settled


def gain_from_doubling(model: Any, validation: Validation) -> float:
    """The share of its validation error that a plain network loses with twice the steps; 0 for other models."""
    if not steps_of(model):
        return 0.0
    scores = score_arms({"now": model, "twice": _doubled(model)}, {NOTHING: None}, validation, "Training for longer")
    now, twice = scores["score"].to_numpy().reshape(2, -1)
    return float(validation.metric.as_gain(validation.metric.advantage(twice, now).mean()))


def _doubled(model: Any) -> Any:
    return clone(model).set_params(estimator__steps=2 * model.estimator.steps)
