"""Every parameter of the studies, declared once. Notebooks, command, functions and reference all use this."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator, model_validator

from sensaug.augment.methods import METHODS
from sensaug.augment.oversampling import OVERSAMPLERS
from sensaug.augment.weights import WEIGHTINGS
from sensaug.data.options import Duration, Names, OneOrMore, RecordingOptions, StreamOptions
from sensaug.messages import InputError, unknown_name
from sensaug.models.classifiers import CLASSIFIERS
from sensaug.models.features import FEATURES
from sensaug.models.lookup import named_models
from sensaug.models.regressors import PAPER_MODELS, REGRESSORS
from sensaug.scoring.metrics import METRICS

MAX_FITS = 100_000
P = TypeVar("P", bound=BaseModel)


def _one_of(kind: str, known: Mapping[str, Any]) -> Any:
    def check(name: Any) -> str:
        if str(name).strip().lower() not in known:
            raise unknown_name(kind, str(name), known)
        return str(name).strip().lower()

    return BeforeValidator(check)


class RunParameters(BaseModel):
    """What every notebook takes."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    workers: int | None = Field(default=None, ge=1, le=1024, description="Processes to fit in. By default, all cores.")
    scheduler: str | None = Field(default=None, description="A Dask scheduler to fit on, such as tcp://host:8786.")
    out: str | None = Field(
        default=None, description="The run folder. `sensaug report` sets it; otherwise it is runs/NOTEBOOK."
    )


class SeededParameters(RunParameters):
    seed: int = Field(default=0, ge=0, le=1_000_000, description="The same seed gives the same tables.")


class StudyParameters(SeededParameters):
    """What both studies take."""

    title: str | None = Field(default=None, description="The heading of the report.")
    tune: bool = Field(default=True, description="Search each method's strength, the exponent and the ratio.")
    weighting: Literal["highest", "quadratic", "linear"] | Annotated[float, Field(ge=0)] = Field(
        default="quadratic", description="How sensitivities become shares, or an exponent. A search starts here."
    )
    repeats: int = Field(default=3, ge=1, le=100, description="Seeds per model. Their predictions are averaged.")
    min_gain: float = Field(default=0.05, ge=0, lt=1, description="The least relative gain that matters.")
    forest: Literal["fast", "exact"] = Field(default="fast", description="LightGBM's forest, or scikit-learn's.")
    export: bool = Field(default=False, description="Also write the augmented training set into the run folder.")

    @property
    def exponent(self) -> float:
        return WEIGHTINGS[self.weighting] if isinstance(self.weighting, str) else self.weighting

    @property
    def seeds(self) -> tuple[int, ...]:
        return tuple(1000 * self.seed + repeat for repeat in range(self.repeats))


class NetworkParameters(BaseModel):
    """How networks are trained."""

    steps: int | None = Field(
        default=None,
        ge=10,
        le=1_000_000,
        description="Steps per network. By default, doubled from 1,000 until validation error levels off.",
    )
    batch_size: int | None = Field(default=256, ge=1, description="Rows per training step. With null, all rows.")
    device: Literal["auto", "cpu", "cuda"] = Field(default="auto", description="Where networks are trained.")
    precision: Literal["auto", "float32"] = Field(
        default="auto", description="With auto, wide layers train in bfloat16 on processors that have it."
    )


class RegressionParameters(StudyParameters, NetworkParameters, RecordingOptions):
    """The parameters of `regression_study`."""

    models: OneOrMore[Any] = Field(
        default=["boosting", "network_simple"],
        min_length=1,
        description=f"Any of {', '.join(REGRESSORS)}, or a scikit-learn regressor.",
    )
    methods: OneOrMore[Annotated[str, _one_of("method", METHODS)]] | None = Field(
        default=None, description=f"Any of {', '.join(METHODS)}. By default, all that suit the data."
    )
    window: OneOrMore[Annotated[int, Field(ge=0, le=500)]] = Field(
        default=[2], min_length=1, max_length=2, description="Steps a model sees each side, or [before, after]."
    )
    axes: dict[str, Names] = Field(
        default={}, description="The inputs and target of each machine axis. mirror and recombine need them."
    )
    ratio: float = Field(default=1.0, gt=0, le=50, description="Synthetic rows per real row. A search starts here.")
    metric: Annotated[str, _one_of("metric", METRICS)] = Field(
        default="mse", description="The error to choose and judge by: mse, or dev for the error of the integral."
    )
    folds: int = Field(default=3, ge=2, le=20, description="How many validation rounds rotate over the training data.")
    protocol: Literal["held_out", "paper"] = Field(
        default="held_out", description="With paper, choices are made on the test data, as published."
    )

    @property
    def before_and_after(self) -> tuple[int, int]:
        return self.window[0], self.window[-1]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        named_models(self.models, REGRESSORS, "regressor")
        for name in self.methods or []:
            if len(self.axes) < METHODS[name].needs_axes and self.train is not None:
                raise InputError(f"{name} needs {METHODS[name].needs_axes} or more entries in `axes`.")
        if (self.train is None) != (self.targets is None) and (self.train is not None or self.test is not None):
            raise InputError("Set both `train`, your recordings, and `targets`, the columns to predict.")
        if self.train is None and (self.test is not None or self.validation is not None):
            raise InputError("`test` and `validation` need `train`.")
        return self


class FailureParameters(StudyParameters, StreamOptions):
    """The parameters of `failure_study`."""

    models: OneOrMore[Any] = Field(
        default=list(CLASSIFIERS),
        min_length=1,
        description=f"Any of {', '.join(CLASSIFIERS)}, or a scikit-learn classifier.",
    )
    methods: OneOrMore[Annotated[str, _one_of("method", OVERSAMPLERS)]] = Field(
        default=list(OVERSAMPLERS), description=f"Any of {', '.join(OVERSAMPLERS)}."
    )
    features: OneOrMore[Annotated[str, _one_of("feature set", FEATURES)]] = Field(
        default=list(FEATURES), min_length=1, description=f"Feature sets to choose from: {', '.join(FEATURES)}."
    )
    ratio: float = Field(
        default=5.0, gt=0, le=200, description="Synthetic rows per real failure row. A search starts here."
    )
    horizon: Annotated[int, Field(ge=1)] | Duration | None = Field(
        default=None,
        union_mode="left_to_right",
        description="Warn this far ahead in place of detecting: 4min, or a number of rows.",
    )
    false_alarms_per_day: float | None = Field(
        default=None, ge=0, description="A budget that sets the threshold. By default, it maximises F1."
    )
    blocks: int = Field(default=5, ge=3, le=20, description="How many consecutive blocks the stream is cut into.")
    test_blocks: Literal["last", "each"] = Field(
        default="last", description="Test on the last block, or repeat the whole study with each block as the test."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        named_models(self.models, CLASSIFIERS, "classifier")
        if self.data is not None and self.label is None and self.events is None:
            raise InputError("Set `label` to the column that marks failures, or `events` to a log of them.")
        return self


class MillingParameters(SeededParameters, NetworkParameters):
    """What the milling notebooks take."""

    models: Names = Field(default=PAPER_MODELS, min_length=1, description="The models to compare.")
    targets: Names = Field(default=["current_*"], min_length=1, description="The currents to predict.")
    repeats: int = Field(default=3, ge=1, le=100, description="Seeds per model. The paper has 10.")
    steps: int | None = Field(default=1000, ge=10, le=1_000_000, description="Training steps of every network.")
    forest: Literal["fast", "exact"] = Field(default="fast", description="LightGBM's forest, or scikit-learn's.")
    tune: bool = Field(default=True, description="Also run our search over all methods, beyond the paper's five.")
    every: int = Field(default=1, ge=1, le=100, description="Keep every n-th row only, for a quick trial.")

    @field_validator("models")
    @classmethod
    def _known(cls, models: list[str]) -> list[str]:
        return list(named_models(models, REGRESSORS, "regressor"))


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


def checked(declaration: type[P], values: Mapping[str, Any]) -> P:
    """The parameters, or one short message about what is wrong with them."""
    for name in values:
        if name not in declaration.model_fields:
            raise unknown_name("parameter", str(name), declaration.model_fields)
    try:
        return declaration(**values)
    except ValidationError as error:
        first = error.errors()[0]
        same_field = [problem for problem in error.errors() if problem["loc"][:1] == first["loc"][:1]]
        said = ", or ".join(dict.fromkeys(problem["msg"].removeprefix("Value error, ") for problem in same_field))
        if first["loc"]:
            given = "" if first["type"] == "value_error" else f", not {first['input']!r:.60}"
            said = f"`{first['loc'][0]}`: {said.replace('Input should', 'should')}{given}"
        raise InputError(said if said.endswith((".", "?")) else f"{said}.") from None


def check_fit_count(fits: int) -> None:
    if fits > MAX_FITS:
        raise InputError(
            f"This study would need about {fits:,} fits; the limit is {MAX_FITS:,}. "
            "Use fewer targets, models, repeats or folds."
        )


def recorded(parameters: BaseModel) -> dict[str, Any]:
    """The parameters as plain values for a report: no data, and no path that is particular to one computer."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: plain(item) for name, item in value.items()}
        if isinstance(value, list):
            return [plain(item) for item in value]
        if isinstance(value, str):
            return Path(value).name if Path(value).is_absolute() and len(value) > 1 else value
        return value if value is None or isinstance(value, int | float) else type(value).__name__

    return {name: plain(value) for name, value in parameters if name not in ("out", "workers", "scheduler")}
