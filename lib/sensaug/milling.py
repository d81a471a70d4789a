"""The sampling paper's two experiments on its two milling machines: what the three milling notebooks share."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd

from sensaug import lookup
from sensaug.augment.methods import METHODS, PAPER_METHODS
from sensaug.augment.mixture import Mixture
from sensaug.augment.weights import mixture_weights
from sensaug.data.groups import has_role
from sensaug.data.kit_milling import AXES, STEP_SECONDS
from sensaug.data.options import checked
from sensaug.features.window import Window
from sensaug.models.augmented import Augmented
from sensaug.models.blend import Blend
from sensaug.models.subsets import OnFeatures
from sensaug.parameters import MillingParameters, NetworkParameters, RegressionParameters
from sensaug.scoring.metrics import METRICS
from sensaug.selection.arms import score_arms
from sensaug.selection.budget import with_enough_steps
from sensaug.selection.splits import validation_for
from sensaug.selection.testing import fit_blends, predict_blends
from sensaug.selection.validation import Validation

MACHINES = {"cmx": "CMX 600 V", "i40": "DMC 60 H"}
# As the paper's tables number them.
EXPERIMENTS = {("known", "cmx"): "1A", ("known", "i40"): "1B", ("unseen", "cmx"): "2A", ("unseen", "i40"): "2B"}
# The first recording of each CMX part is not a clean repeat of the others.
VALIDATION_REPEAT = {"cmx": 4, "i40": 1}
ORIGINAL = "original"
WINDOW = Window(2)

# Per model, target and name of an arm: each method's share of the added rows.
Arms = Mapping[tuple[str, str, str], Mapping[str, float]]


def recordings(part: str, machine: str, settings: MillingParameters) -> dict[str, Any]:
    """What `read_recordings` takes for the "known" or the "unseen" part. Both train on the same cut."""
    cut = f"dataset:kit-milling/{machine.upper()}_St_"
    held_out: dict[str, dict[str, Any]] = {
        "known": {"validation": f"{cut}Tr_Mat_{VALIDATION_REPEAT[machine]}", "test": f"{cut}Tr_Mat_2"},
        "unseen": {"test": [f"{cut}Val_Mat_2", f"{cut}Val_Mat_3"]},
    }
    columns = {"inputs": ["*_velocity", "*_acceleration", "*_force", "removal_rate"], "targets": settings.targets}
    coarser = {"resample": settings.every * STEP_SECONDS} if settings.every > 1 else {}
    return {"train": f"{cut}Tr_Mat_3", **held_out[part], **columns, **coarser}


def study_parameters(part: str, machine: str, settings: MillingParameters) -> dict[str, Any]:
    """What `regression_study` takes on the same split. Without `tune`, it has only the paper's inputs and models."""
    given = recordings(part, machine, settings) | settings.model_dump(
        include={"seed", "device", "workers", "scheduler"}
    )
    if not settings.tune:
        inputs = {"align": False, "features": ["window"]}
        return given | _models(settings) | inputs | {"learners": [], "methods": list(PAPER_METHODS), "tune": False}
    axes = {axis: [f"{axis}_*", *["removal_rate"] * (axis == "spindle")] for axis in AXES}
    for axis, names in axes.items():
        names += [f"current_{axis}"] * any(fnmatchcase(f"current_{axis}", one) for one in settings.targets)
    return given | {"axes": axes}


class Experiment:
    """The paper's models on the paper's inputs. They learn from the training cut alone, so both parts share fits."""

    def __init__(self, X: pd.DataFrame, y: pd.DataFrame, settings: MillingParameters) -> None:
        self.X, self.y, self.train = X, y, has_role(X, "train")
        study = checked(RegressionParameters, _models(settings))
        cv = validation_for(X, np.flatnonzero(has_role(X, "test")), settings.folds)
        self.seeds = study.seeds
        self.training = Validation(WINDOW, X[self.train], y[self.train], cv, seed=self.seeds[0])
        self.models = {name: OnFeatures(model) for name, model in lookup.models_of(study).items()}
        if settings.steps is None:
            self.models = with_enough_steps(self.models, self.training, study.min_gain)

    def singles(self, methods: Sequence[str] = tuple(PAPER_METHODS), models: Sequence[str] | None = None) -> Arms:
        """The original data, and each method on its own."""
        shares: dict[str, dict[str, float]] = {ORIGINAL: {}} | {method: {method: 1.0} for method in methods}
        models = list(self.models) if models is None else models
        return {(model, target, arm): shares[arm] for model in models for target in self.y for arm in shares}

    def predicted(self, arms: Arms, role: str = "test") -> dict[tuple[str, str, str], np.ndarray]:
        """By repeat and row. A mixture is fitted for its own target only, and any other arm once for all targets."""
        groups: dict[tuple[str, ...], list[tuple[str, str, str]]] = {}
        for key, shares in arms.items():
            groups.setdefault((key[1],) if len(shares) > 1 else tuple(self.y), []).append(key)
        rows = np.flatnonzero(has_role(self.X, role))
        found: dict[tuple[str, str, str], np.ndarray] = {}
        for targets, keys in groups.items():
            training = Validation(WINDOW, self.X[self.train], self.y.loc[self.train, list(targets)])
            fit_of = {key: (key[0], str(arms[key])) for key in keys}
            blends = {fit_of[key]: Blend({"": Augmented(self.models[key[0]], _recipe(arms[key]))}) for key in keys}
            fitted = fit_blends(blends, dict.fromkeys(blends, self.seeds), training, "Fitting the paper's models")
            predicted = predict_blends(fitted, training, self.X, rows)
            found |= {key: predicted[fit_of[key]][:, :, targets.index(key[1])] for key in keys}
        return {key: found[key] for key in arms}

    def errors(self, arms: Arms, metric: str = "mse", role: str = "test") -> pd.DataFrame:
        """A row per model, target, arm and repeat."""
        measured = self.y[has_role(self.y, role)]
        rows = [
            (metric, model, target, arm, repeat, METRICS[metric](measured[target], predicted))
            for (model, target, arm), repeats in self.predicted(arms, role).items()
            for repeat, predicted in enumerate(repeats)
        ]
        return pd.DataFrame(rows, columns=["metric", "model", "target", "arm", "repeat", "error"])

    def validation_errors(self, singles: Arms) -> pd.DataFrame:
        """The MSE on the validation cut or, where there is none, on rotating stretches of the training cut."""
        if has_role(self.X, "validation").any():
            return self.errors(singles, role="validation")
        recipes = {(model, arm): _recipe(shares) for (model, _, arm), shares in singles.items()}
        scores = score_arms(self.models, recipes, self.training, "Validating the paper's models")
        return scores[["model", "target", "arm", "fold", "score"]].rename(columns={"score": "error"})


def error_removed(errors: pd.DataFrame) -> pd.DataFrame:
    """The paper's sensitivities, from one metric's errors: a row per model and target, and a column per method."""
    means = errors.pivot_table("error", ["model", "target"], "arm", sort=False)
    return means.drop(columns=ORIGINAL).rsub(means[ORIGINAL], axis=0)


def weighted(errors: pd.DataFrame, *weightings: str) -> Arms:
    """The paper's mixtures for each model and target, from the errors of the single methods."""
    return {
        (model, target, weighting): mixture_weights(removed, weighting)
        for (model, target), removed in error_removed(errors).to_dict("index").items()
        for weighting in weightings
    }


def as_in_print(errors: pd.DataFrame) -> pd.DataFrame:
    """Each repeat's error averaged over the targets, and then the `mean` and `std` over the repeats."""
    keys = ["metric", "model", "arm"]
    by_repeat = errors.groupby([*keys, "repeat"], sort=False)["error"].mean()
    return by_repeat.groupby(keys, sort=False).agg(["mean", "std"]).reset_index()


def departures(settings: MillingParameters) -> list[str]:
    """How a run of the paper's experiment differs from the published one."""
    batch = f"batches of {settings.batch_size} rows" if settings.batch_size else "the full batch"
    steps = f"{settings.steps:,} steps" if settings.steps else "as many steps as they need"
    forests = "LightGBM's, on binned inputs; the paper's are exact" if settings.forest == "fast" else "exact, as there"
    return [
        f"The paper has 10 repeats, and this run has {settings.repeats}.",
        f"Networks get {steps} on {batch}, with their last weights averaged. The paper's get up to 1,000 epochs on "
        "the full batch, with early stopping.",
        f"The forests are {forests}.",
        "Training uses one steel cut; the authors also trained on aluminium cuts. Expect their orders of magnitude, "
        "not their digits.",
        "The five methods run at their usual strengths; the authors' own runs used far stronger ones.",
        *[f"Every {settings.every} steps are resampled to one, so errors are not comparable with the printed ones."]
        * (settings.every > 1),
    ]


def _models(settings: MillingParameters) -> dict[str, Any]:
    return settings.model_dump(include={"models", "repeats", "forest", "seed", *NetworkParameters.model_fields})


def _recipe(shares: Mapping[str, float]) -> Mixture | None:
    methods: dict[str, Any] = METHODS
    return Mixture({name: methods[name]() for name in shares}, shares, features=WINDOW) if shares else None
