"""The sampling paper's two experiments on its two milling machines."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sensaug.augment.methods import PAPER_METHODS
from sensaug.augment.recipe import NOTHING
from sensaug.augment.weights import WEIGHTINGS
from sensaug.data.kit_milling import AXES, STEP_SECONDS
from sensaug.data.options import RecordingOptions
from sensaug.data.recordings import load_recordings
from sensaug.study.parameters import ExperimentParameters, MillingParameters, RegressionParameters, checked
from sensaug.study.regression import RegressionStudy, run_regression
from sensaug.study.result import Record
from sensaug.study.runner import Runner

MACHINES = {"cmx": "CMX 600 V", "i40": "DMC 60 H"}
EXPERIMENTS = {"known": 1, "unseen": 2}
# The first recording of each CMX part is not a clean repeat of the others.
VALIDATION_REPEAT = {"cmx": 4, "i40": 1}
ORIGINAL = "original"
SHARED_SETTINGS = ("models", "repeats", "steps", "batch_size", "device", "precision", "forest", "seed")


@dataclass(frozen=True)
class Experiment:
    """`paper` holds the published procedure once per metric. `held_out` is the same with an honest choice."""

    part: str
    machine: str
    paper: dict[str, RegressionStudy]
    held_out: RegressionStudy
    searched: RegressionStudy | None
    record: Record
    out: str | None

    @property
    def name(self) -> str:
        return f"{EXPERIMENTS[self.part]}{'AB'[list(MACHINES).index(self.machine)]}"

    @property
    def main(self) -> RegressionStudy:
        return self.searched or self.held_out

    def paper_errors(self) -> pd.DataFrame:
        return pd.concat([arm_errors(study) for study in self.paper.values()], ignore_index=True)

    def ratios(self) -> pd.DataFrame:
        """Per model: the plain MSE over the currents, and the share of it that each way of choosing leaves."""
        paper, honest = (
            arm_errors(study).set_index(["arm", "model"])["mean"] for study in (self.paper["mse"], self.held_out)
        )
        table = pd.DataFrame({"plain": paper[ORIGINAL], "paper": paper["quadratic"], "held_out": honest["quadratic"]})
        if self.searched:
            table["searched"] = arm_errors(self.searched, {"recipe"}).set_index("model")["mean"]
        return table.assign(**{name: table[name] / table["plain"] for name in table.columns[1:]})


def milling_experiment(part: str, **parameters: Any) -> Experiment:
    """Experiment 1 (`part` is "known") or 2 ("unseen") on one machine."""
    given = checked(ExperimentParameters, parameters)
    with Runner(given.workers, given.scheduler) as run:
        return run_experiment(part, given.machine, given, run)


def milling_experiments(**parameters: Any) -> tuple[list[Experiment], Record]:
    """Both experiments on both machines, and the record of them all."""
    given = checked(MillingParameters, parameters)
    with Runner(given.workers, given.scheduler) as run:
        experiments = [run_experiment(part, machine, given, run) for part in EXPERIMENTS for machine in MACHINES]
        checksums = {name: value for one in experiments for name, value in one.record.about.checksums.items()}
        return experiments, Record.of(
            given, replace(experiments[0].record.about, checksums=checksums, findings=[]), run
        )


def run_experiment(part: str, machine: str, given: MillingParameters, run: Runner) -> Experiment:
    data = _data(part, machine, given)

    def study(**settings: Any) -> RegressionParameters:
        return checked(RegressionParameters, data | {name: getattr(given, name) for name in SHARED_SETTINGS} | settings)

    published = {"methods": list(PAPER_METHODS), "tune": False}
    paper = {
        metric: run_regression(study(**published, protocol="paper", metric=metric), run, every_arm=True, extras=False)
        for metric in ("dev", "mse")
    }
    held_out = run_regression(study(**published), run, every_arm=True, extras=not given.tune)
    searched = run_regression(study(), run) if given.tune else None
    record = Record.of(given, (searched or held_out).record.about, run)
    return Experiment(part, machine, paper, held_out, searched, record, given.out)


def arm_errors(study: RegressionStudy, arms: set[str] | None = None) -> pd.DataFrame:
    """As in the paper's tables: each repeat's test error averaged over the targets, then the mean and its spread."""
    rows = []
    for model in study.fits.models:
        errors: dict[str, list[np.ndarray]] = {}
        for case in ((model, target) for target in study.data.targets):
            recipes = {ORIGINAL: NOTHING, **{single.ingredients[0].name: single for single in study.singles}}
            recipes |= {name: study.weighted(case, name) for name in WEIGHTINGS} | {
                "recipe": study.choices[case].recipe
            }
            for name, recipe in recipes.items():
                if name in arms if arms else name != "recipe":
                    errors.setdefault(name, []).append(
                        study.judge.repeat_scores((case, recipe), study.parameters.metric)
                    )
        for name, by_target in errors.items():
            by_repeat = pd.Series(np.mean(by_target, axis=0))
            rows.append((study.parameters.metric, model, name, by_repeat.mean(), by_repeat.std()))
    return pd.DataFrame(rows, columns=["metric", "model", "arm", "mean", "std"])


def _data(part: str, machine: str, given: MillingParameters) -> dict[str, Any]:
    def named(stem: str) -> str:
        return f"dataset:kit-milling/{machine.upper()}_St_{stem}"

    data: dict[str, Any] = {"train": named("Tr_Mat_3"), "test": [named("Val_Mat_2"), named("Val_Mat_3")]}
    if part == "known":
        data |= {"validation": named(f"Tr_Mat_{VALIDATION_REPEAT[machine]}"), "test": named("Tr_Mat_2")}
    inputs = ["*_velocity", "*_acceleration", "*_force", "removal_rate"]
    targets = load_recordings(RecordingOptions(train=data["train"], targets=given.targets)).targets
    axes = {axis: [f"{axis}_*", *({f"current_{axis}"} & set(targets))] for axis in AXES}
    axes["spindle"].append("removal_rate")
    coarser = {"resample": given.every * STEP_SECONDS} if given.every > 1 else {}
    return data | {"inputs": inputs, "targets": targets, "axes": axes} | coarser
