"""The recipes that format 1 models store, which may chain methods and favour unusual segments."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sensaug.augment.base import Augmentation, Sampler, Signals
from sensaug.augment.copies import Copies, FailureCopies
from sensaug.augment.methods import METHODS, OVERSAMPLERS
from sensaug.augment.mixture import Mixture
from sensaug.augment.rows import is_labelled

FOCUS_SEGMENT = 20


class Chain(Augmentation):
    """Methods one after the other. With `focus` above 0, segments with unusual targets give more of the rows."""

    label = "Chain"
    strength: float = 1.0
    steps: Sequence[Augmentation] = ()
    focus: float = 0.0

    def apply(self, signals: Signals, rng: np.random.Generator) -> Signals:
        for step in self.steps:
            new = step.apply(step.prepare(signals), rng)
            signals = Signals(new.values, new.n_inputs, new.fixed, new.source, signals.axes)
        return signals

    def _pick(self, y: pd.DataFrame, count: int, rng: np.random.Generator) -> np.ndarray:
        if not self.focus or y.empty:
            return super()._pick(y, count, rng)
        labelled = np.flatnonzero(is_labelled(y))
        targets = y.iloc[labelled].astype(float)
        unusual = (((targets - targets.median()) / (targets.std(ddof=0) + 1e-12)) ** 2).mean(axis=1)
        chance = (1 + unusual.groupby(np.arange(len(targets)) // FOCUS_SEGMENT).transform("mean")) ** self.focus
        return np.sort(rng.choice(labelled, count, p=chance / chance.sum()))


def recipe_from(
    stored: dict[str, Any],
    features: Any,
    *,
    axes: Mapping[str, Sequence[str]] | None = None,
    categorical: Sequence[str] = (),
    group: str | None = None,
    failures: bool = False,
    seed: int | None = None,
) -> Mixture:
    """The mixture for the feature table that `features` makes. Class weights add no rows, and are left out."""

    def sampler(step: dict[str, Any]) -> Any:
        known: dict[str, Any] = {**METHODS, **OVERSAMPLERS, "copies": FailureCopies if failures else Copies}
        made = known[step["method"]]()
        settings = step | {"axes": axes, "categorical": categorical, "group": group}
        return made.set_params(**{name: settings[name] for name in made.get_params() if settings.get(name) is not None})

    samplers: dict[str, Sampler] = {}
    weights = {}
    for ingredient in stored["ingredients"]:
        name = "+".join(step["method"] for step in ingredient["steps"])
        if name == "class_weights":
            continue
        steps = [sampler(step) for step in ingredient["steps"]]
        methods = [step for step in steps if isinstance(step, Augmentation)]
        chain = Chain(steps=methods, focus=stored["focus"], axes=axes, categorical=categorical)
        samplers[name] = chain if len(steps) > 1 or stored["focus"] else steps[0]
        weights[name] = ingredient["share"]
    return Mixture(samplers, weights, stored["ratio"], features, seed)
