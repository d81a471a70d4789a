"""A regression study's data as numbers, and the jobs that train and score its models."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sensaug.augment.base import Signals, fixed_columns
from sensaug.augment.recipe import NOTHING, Recipe
from sensaug.data.encoding import Encoder
from sensaug.data.names import find_columns, matching_any
from sensaug.data.recordings import Recording, Recordings
from sensaug.messages import InputError
from sensaug.models.base import Model
from sensaug.models.lookup import named_models
from sensaug.models.networks import Network
from sensaug.models.regressors import FOREST_DEPTHS, REGRESSORS, exact_forest
from sensaug.study import regression_jobs as jobs
from sensaug.study.parameters import RegressionParameters
from sensaug.study.runner import Runner
from sensaug.study.search import Case, Request
from sensaug.study.splits import Fold, first_share, spans_of

FIRST_STEPS = 1000
MOST_STEPS = 8000
CURVE_POINTS = 10


def as_signals(recordings: Sequence[Recording], encoder: Encoder, targets: list[str], like: Signals | None) -> Signals:
    """Recordings laid end to end. They take their categories and axes from `like`."""
    values = np.concatenate(
        [
            np.hstack([encoder.encode(one.table, one.starts), one.table[targets].to_numpy(dtype=np.float32)])
            for one in recordings
        ]
    )
    if like is not None:
        return replace(like, values=values, source=np.arange(len(values)))
    fixed = fixed_columns(values)
    fixed[len(encoder.medians) : len(encoder.origins)] = True
    return Signals(values, len(encoder.origins), fixed, np.arange(len(values)))


class Fits:
    def __init__(self, data: Recordings, folds: list[Fold], parameters: RegressionParameters, run: Runner) -> None:
        self.parameters, self.run, self.targets, self.folds = parameters, run, data.targets, folds
        self.encoder = Encoder.fit(pd.concat([recording.table[data.inputs] for recording in data.train]))
        self.train = self._with_declarations(as_signals(data.train, self.encoder, data.targets, None))
        self.test = as_signals(data.test, self.encoder, data.targets, self.train)
        self.validation = self.train
        if data.validation:
            self.validation = as_signals(data.validation, self.encoder, data.targets, self.train)
        self.train_spans, self.test_spans = spans_of(data.train), spans_of(data.test)
        self.models = {
            name: self._configured(name, model)
            for name, model in named_models(parameters.models, REGRESSORS, "regressor").items()
        }
        self._finals: list[tuple[Case, Recipe]] = []
        seeds = parameters.seeds
        if len(folds) > 1:
            self.trials = [(fold, seeds[at % len(seeds) :: len(folds)]) for at, fold in enumerate(folds)]
        else:
            # A search drops candidates between trials, so it takes the seeds one by one.
            self.trials = [(folds[0], (seed,)) for seed in seeds] if parameters.tune else [(folds[0], seeds)]

    def validate(self, requests: list[Request], stage: str, share: float = 1.0) -> list[float]:
        """The validation error for each request, from models trained on the first `share` of the real rows."""

        def job(model: str, recipe: Recipe, trial: int, targets: tuple[int, ...]) -> partial:
            fold, seeds = self.trials[trial]
            spans = fold.train if share == 1 else first_share(fold.train, share)
            is_final = spans == self.train_spans and seeds == self.parameters.seeds
            arm = jobs.Arm(recipe, targets, seeds, self.parameters.before_and_after, keep=is_final)
            return partial(jobs.errors, self.train, spans, self.models[model], arm, self.validation, fold.held_out)

        errors = [float(found[self.parameters.metric][at]) for found, at in self._grouped(requests, job, stage)]
        for ((model, target), _, _), error in zip(requests, errors, strict=True):
            if not np.isfinite(error):
                raise InputError(f"{model} predicts no numbers for {target!r}. Look for absurdly large values.")
        return errors

    def final(self, function: Callable, arms: Iterable[tuple[Case, Recipe]], stage: str) -> dict[Any, tuple[Any, int]]:
        """Train on all training data and apply a job to the test data. Gives its result and the target's place."""

        def job(model: str, recipe: Recipe, _: int, targets: tuple[int, ...]) -> partial:
            arm = jobs.Arm(recipe, targets, self.parameters.seeds, self.parameters.before_and_after, keep=True)
            test = () if function is jobs.fit else (self.test, self.test_spans)
            return partial(function, self.train, self.train_spans, self.models[model], arm, *test)

        arms = list(dict.fromkeys(arms))
        # Targets that were once fitted together stay together, so that later stages use the very same models.
        groups = {(case[0], recipe) for case, recipe in arms}
        self._finals += [arm for arm in arms if arm not in self._finals]
        together = [(case, recipe) for case, recipe in self._finals if (case[0], recipe) in groups]
        return dict(zip(together, self._grouped([(*arm, 0) for arm in together], job, stage), strict=True))

    def settle_steps(self) -> pd.DataFrame:
        """Give each network its budget, and return the plain networks' learning curves up to twice that."""
        curves = []
        networks = {name: model for name, model in self.models.items() if isinstance(model, Network)}
        while networks:
            found = self._learning_curves(networks)
            for name, curve in found.items():
                network = networks.pop(name)
                unfinished = gain_from_doubling(curve) >= self.parameters.min_gain
                if unfinished and self.parameters.steps is None and network.steps < MOST_STEPS:
                    networks[name] = replace(network, steps=2 * network.steps)
                else:
                    self.models[name] = network
                    curves.append(
                        curve.melt(var_name="target", value_name="mse", ignore_index=False).assign(model=name)
                    )
        return pd.concat(curves).reset_index() if curves else pd.DataFrame(columns=["steps", "target", "mse", "model"])

    def _learning_curves(self, networks: dict[str, Network]) -> dict[str, pd.DataFrame]:
        arm = jobs.Arm(
            NOTHING, tuple(range(len(self.targets))), self.parameters.seeds[:1], self.parameters.before_and_after
        )
        steps = {
            name: [2 * network.steps * point // CURVE_POINTS for point in range(1, CURVE_POINTS + 1)]
            for name, network in networks.items()
        }
        wanted = [
            partial(
                jobs.learning_curve, self.train, fold.train, model, arm, self.validation, fold.held_out, steps[name]
            )
            for name, model in networks.items()
            for fold in self.folds
        ]
        found = np.reshape(self.run(wanted, "Learning curves"), (len(networks), len(self.folds), CURVE_POINTS, -1))
        return {
            name: pd.DataFrame(curves.mean(axis=0), pd.Index(steps[name], name="steps"), self.targets)
            for name, curves in zip(networks, found, strict=True)
        }

    def _grouped(self, requests: list[Request], job: Callable[..., partial], stage: str) -> list[tuple[Any, int]]:
        """Run one job for all the targets that want the same model, recipe and trial: they share its rows."""
        groups: dict[tuple[str, Recipe, int], set[int]] = defaultdict(set)
        for (model, target), recipe, trial in requests:
            groups[model, recipe, trial].add(self.targets.index(target))
        # The slowest jobs go first, so that no worker is left alone with one at the end.
        order = sorted(groups, key=lambda group: -_effort(self.models[group[0]]) * len(groups[group]))
        targets = {group: tuple(sorted(groups[group])) for group in order}
        results = dict(zip(targets, self.run([job(*group, targets[group]) for group in targets], stage), strict=True))
        return [
            (results[model, recipe, trial], targets[model, recipe, trial].index(self.targets.index(target)))
            for (model, target), recipe, trial in requests
        ]

    def _with_declarations(self, signals: Signals) -> Signals:
        names = [*self.encoder.origins, *self.targets]
        fixed = signals.fixed | np.isin(names, matching_any(self.parameters.categorical, dict.fromkeys(names)))
        axes = tuple(
            tuple(np.flatnonzero(np.isin(names, find_columns(patterns, dict.fromkeys(names), axis, "axes"))).tolist())
            for axis, patterns in self.parameters.axes.items()
        )
        members = [column for axis in axes for column in axis]
        if shared := [names[column] for column in members if members.count(column) > 1]:
            raise InputError(f"`axes` puts {shared[0]!r} on two axes. A column belongs to one at most.")
        return replace(signals, fixed=fixed, axes=axes)

    def _configured(self, name: str, model: Model) -> Model:
        given = self.parameters
        if isinstance(model, Network):
            steps = given.steps or FIRST_STEPS
            return replace(
                model, steps=steps, batch_size=given.batch_size, device=given.device, precision=given.precision
            )
        return exact_forest(name) if name in FOREST_DEPTHS and given.forest == "exact" else model


def _effort(model: Model) -> int:
    return model.layers * model.units**2 if isinstance(model, Network) else 1


def gain_from_doubling(curve: pd.DataFrame) -> float:
    """How much of the error goes in the second half of a learning curve (steps by targets)."""
    halfway, end = curve.iloc[len(curve) // 2 - 1], curve.iloc[-1]
    return float(1 - np.exp(np.log((end + 1e-300) / (halfway + 1e-300)).mean()))
