"""Every parameter of the studies, declared once. Notebooks, command, functions and reference all use this."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from sensaug.data.options import Duration, Names, OneOrMore, RecordingOptions, StreamOptions
from sensaug.messages import InputError

Span = Annotated[int, Field(ge=1)] | Duration | None


def _with_numbers(entry: Any) -> Any:
    """papermill's YAML reads 1e-3 as text."""
    if isinstance(entry, dict):
        return {name: _with_numbers(value) for name, value in entry.items()}
    return float(entry) if isinstance(entry, str) and re.fullmatch(r"-?\d*\.?\d+e[-+]?\d+", entry) else entry


Objects = OneOrMore[Annotated[Any, AfterValidator(_with_numbers)]]


class RunParameters(BaseModel):
    """What every notebook takes."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    workers: int | None = Field(default=None, ge=1, le=1024, description="Processes to fit in. By default, all cores.")
    scheduler: str | None = Field(default=None, description="A Dask scheduler to fit on, such as tcp://host:8786.")
    out: str | None = Field(default=None, description="The run folder, which `sensaug report` sets.")


class SeededParameters(RunParameters):
    seed: int = Field(default=0, ge=0, le=1_000_000, description="The same seed gives the same tables.")


class StudyParameters(SeededParameters):
    """What both studies take."""

    title: str | None = Field(default=None, description="The heading of the report.")
    models: Objects | None = Field(
        default=None, min_length=1, description="Deliver the best of these models, in place of the blend."
    )
    learners: Objects | None = Field(
        default=None, description="The models to blend. With `models`, an empty list leaves the blend out."
    )
    methods: Objects | None = Field(
        default=None, description="The kinds of synthetic data. By default, the most promising that suit the data."
    )
    features: Names | None = Field(default=None, min_length=1, description="The feature sets to blend or choose from.")
    cv: Any = Field(default=None, description="A scikit-learn splitter for validation.")
    blocks: int = Field(default=5, ge=3, le=20, description="Without `test`, one of this many blocks is the test data.")
    test_blocks: Literal["last", "each"] = Field(default="last", description="Which blocks are the test.")
    tune: bool = Field(default=True, description="Also try other strengths of the best methods, and a larger amount.")
    weighting: Literal["highest", "quadratic", "linear"] | Annotated[float, Field(ge=0)] = Field(
        default="quadratic", description="The mixture's rule, or an exponent."
    )
    repeats: int | None = Field(
        default=None,
        ge=1,
        le=100,
        description="Seeds whose predictions are averaged. By default 3, or 1 for the blend.",
    )
    min_gain: float = Field(default=0.05, ge=0, lt=1, description="The least relative gain that matters.")
    forest: Literal["fast", "exact"] = Field(default="fast", description="LightGBM's forest, or scikit-learn's.")
    export: bool = Field(default=False, description="Also write the augmented training set.")

    @property
    def seeds(self) -> list[int]:
        return [1000 * self.seed + repeat for repeat in range(self.repeats or (3 if self.models else 1))]

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.learners == [] and not self.models:
            raise InputError("`learners` is empty, so there is no blend. List some, or set `models`.")
        if self.cv is not None and (isinstance(self.cv, str) or not hasattr(self.cv, "split")):
            raise InputError("`cv` takes a scikit-learn splitter, such as KFold(3), in Python or in a notebook's cell.")
        return self


class NetworkParameters(BaseModel):
    """How the networks under `models` are trained."""

    steps: int | None = Field(
        default=None,
        ge=10,
        le=1_000_000,
        description="Steps per network under `models`. By default 1,000 or 2,000.",
    )
    batch_size: int | None = Field(default=256, ge=1, description="Their rows per training step. With null, all rows.")
    device: Literal["auto", "cpu", "cuda"] = Field(default="auto", description="Where networks are trained.")
    precision: Literal["auto", "float32"] = Field(
        default="auto", description="auto trains wide layers in bfloat16 where it can."
    )


class RegressionParameters(StudyParameters, NetworkParameters, RecordingOptions):
    """The parameters of `regression_study`."""

    window: OneOrMore[Annotated[int, Field(ge=0, le=500)]] = Field(
        default=[2],
        min_length=1,
        max_length=2,
        description="Steps a model sees each side, or [before, after]. With 0 after, nothing looks ahead.",
    )
    align: bool = Field(default=True, description="Shift the inputs that lead or trail the targets.")
    feedback: Span = Field(
        default=None,
        union_mode="left_to_right",
        description="The targets are inputs too, with this delay: 20min, or rows.",
    )
    axes: dict[str, Names] = Field(default={}, description="The inputs and target of each machine axis.")
    ratio: float = Field(default=1.0, gt=0, le=50, description="Synthetic rows per real row. A search starts here.")
    metric: Literal["mse", "dev"] = Field(default="mse", description="dev is the error of the integral.")
    folds: int = Field(default=3, ge=2, le=20, description="Validation rounds.")
    protocol: Literal["held_out", "paper"] = Field(
        default="held_out", description="With paper, choices are made on the test data, as published."
    )

    @property
    def before_and_after(self) -> tuple[int, int]:
        return self.window[0], self.window[-1]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.train is None) != (self.targets is None) and (self.train is not None or self.test is not None):
            raise InputError("Set both `train`, your recordings, and `targets`, the columns to predict.")
        if self.train is None and (self.test is not None or self.validation is not None):
            raise InputError("`test` and `validation` need `train`.")
        return self


class FailureParameters(StudyParameters, StreamOptions):
    """The parameters of `failure_study`."""

    ratio: float = Field(
        default=5.0, gt=0, le=200, description="Synthetic rows per real failure row. A search starts here."
    )
    horizon: Span = Field(
        default=None,
        union_mode="left_to_right",
        description="Warn this far ahead: 4min, or rows.",
    )
    false_alarms_per_day: float | None = Field(default=None, ge=0, description="A budget that sets the threshold.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.data is not None and self.label is None and self.events is None and not self.run_to_failure:
            raise InputError(
                "Set `label` to the column that marks failures, `events` to a log of them, or `run_to_failure`."
            )
        return self


class MillingParameters(SeededParameters, NetworkParameters):
    """What the milling notebooks take."""

    models: Names = Field(
        default=["forest_simple", "forest_complex", "network_simple", "network_complex"],
        min_length=1,
        description="The models to compare.",
    )
    targets: Names = Field(default=["current_*"], min_length=1, description="The currents to predict.")
    repeats: int = Field(default=3, ge=1, le=100, description="Seeds per model. The paper has 10.")
    steps: int | None = Field(default=1000, ge=10, le=1_000_000, description="Training steps of every network.")
    forest: Literal["fast", "exact"] = Field(default="fast", description="LightGBM's forest, or scikit-learn's.")
    folds: int = Field(default=3, ge=2, le=20, description="Validation rounds on the unseen part.")
    tune: bool = Field(default=True, description="false holds our own study to the paper's inputs, models and methods.")
    every: int = Field(default=1, ge=1, le=100, description="Resample to every n-th step, for a quick trial.")


class ExperimentParameters(MillingParameters):
    """The parameters of `milling_known_part` and `milling_unseen_part`."""

    machine: Literal["cmx", "i40"] = Field(default="cmx", description="The CMX 600 V (A), or the DMC 60 H (B).")


class PaperMillParameters(RunParameters):
    """The parameters of `paper_mill_breaks`."""

    data: str = Field(default="dataset:paper-mill", description="The mill's CSV or zip file.")
    grades: OneOrMore[int] = Field(default=[96, 82, 118, 139, 112], min_length=1, description="Grades to detect in.")


class GalleryParameters(SeededParameters):
    """The parameters of `augmentation_gallery`."""

    data: str | None = Field(default=None, description="A recording to show. By default, a simulated mill.")
    channel: str = Field(default="current_x", description="The column to draw.")
    first_row: int = Field(default=0, ge=0, description="Where the excerpt begins.")
    rows: int = Field(default=600, ge=50, le=100_000, description="How long the excerpt is.")


class AcrossParameters(SeededParameters):
    """The parameters of `across_machines`."""

    title: str | None = Field(default=None, description="The heading of the report.")
    tasks: Names = Field(
        default=[],
        description="Folders that hold a task.yaml at any depth, or parameter files. By default, simulated ones.",
    )
