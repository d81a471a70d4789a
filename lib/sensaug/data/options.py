"""The parameters that say where the data is and how to read it. Free of heavy imports, so mistakes show at once."""

import os
import re
from collections.abc import Mapping
from datetime import date
from numbers import Integral
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

import pydantic
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from sensaug.messages import InputError, unknown_name

SECONDS_PER = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0}
UNIT_SPELLINGS = {"": "s", "µs": "us", "sec": "s", "second": "s", "minute": "min", "hour": "h", "day": "d"}


def seconds_in(duration: str | float) -> float:
    """A duration such as '500ms', '2 min' or 0.5, in seconds."""
    parts = re.fullmatch(r"(\d*\.?\d+(?:e-?\d+)?) *([a-zµ]*)", str(duration).strip().lower())
    if parts and float(parts[1]) > 0:
        for spelling in (parts[2], parts[2].removesuffix("s")):
            if (unit := UNIT_SPELLINGS.get(spelling, spelling)) in SECONDS_PER:
                return float(parts[1]) * SECONDS_PER[unit]
    raise ValueError(f"{duration!r} is not a length of time. Write it like 500ms, 10s, 2min, 1h or 1d")


def checked[Options: BaseModel](declaration: type[Options], values: Mapping[str, Any]) -> Options:
    """The parameters, or one short message about what is wrong with them."""
    for name in values:
        if name not in declaration.model_fields:
            raise unknown_name("parameter", str(name), declaration.model_fields)
    try:
        return declaration(**values)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        same_field = [problem for problem in error.errors() if problem["loc"][:1] == first["loc"][:1]]
        said = ", or ".join(dict.fromkeys(problem["msg"].removeprefix("Value error, ") for problem in same_field))
        if first["loc"]:
            given = "" if first["type"] == "value_error" else f", not {first['input']!r:.60}"
            said = f"`{first['loc'][0]}`: {said.replace('Input should', 'should')}{given}"
        raise InputError(said if said.endswith((".", "?")) else f"{said}.") from None


def _duration(value: str | float) -> str | float:
    seconds_in(value)
    return value


def _as_list(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"\[[^\[\]]*(\[[^\[\]]*\][^\[\]]*)*\]", value.strip()):
        # A list typed on a command line arrives as text.
        items = re.findall(r"""\s*(?:"([^"]*)"|'([^']*)'|([^,]+))\s*,?""", value.strip()[1:-1].strip())
        return ["".join(item).strip() for item in items]
    if isinstance(value, str | dict) or hasattr(value, "get_params"):
        return [value]
    if isinstance(value, list | tuple | set | range) or getattr(value, "ndim", None) == 1:
        return list(value)
    return [value]


def _as_sources(value: Any) -> Any:
    if value is None or hasattr(value, "columns"):
        return value
    if isinstance(value, dict):
        return {str(name): _as_source(item) for name, item in value.items()}
    return [_as_source(item) for item in _as_list(value)]


def _as_source(item: Any) -> Any:
    if isinstance(item, str | Integral | date | os.PathLike):
        return str(item)
    if hasattr(item, "columns"):
        return item
    raise ValueError(f"expected a path, a pattern, a named data set or a DataFrame, not {type(item).__name__}")


type OneOrMore[T] = Annotated[list[T], BeforeValidator(_as_list)]
Names = OneOrMore[str]
Duration = Annotated[str | float, AfterValidator(_duration)]
Sources = Annotated[Any, BeforeValidator(_as_sources)]


class FileOptions(BaseModel):
    """How to read a file into a table in time order."""

    # YAML reads a column called 17 as a number.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    inputs: Names | None = Field(default=None, description="Input columns. By default, all with no other role.")
    exclude: Names = Field(default=[], description="Columns to leave out of the inputs.")
    categorical: Names = Field(
        default=[], description="Categories, beyond the text, flags and long-held codes that are found."
    )
    trusted: Names = Field(default=[], description="Columns you vouch for: never a give-away or dead sensor.")
    units: dict[str, str] = Field(default={}, description="A unit per column, where the file gives none.")
    missing: Names = Field(default=[], description="More numbers or words that stand for no reading, such as -1.")
    quality: Names = Field(default=[], description="Columns of quality codes. Good, Bad and Uncertain need no naming.")
    asset: str | None = Field(default=None, description="The column that says which machine a row is from.")
    recording: str | None = Field(default=None, description="A column whose values split one file into recordings.")
    derive: Names = Field(
        default=[], description="Positions that get NAME_velocity and NAME_acceleration: per second, or else per row."
    )

    time: str | None = Field(
        default=None, description="The time column, unless it is called time, timestamp or datetime."
    )
    date: str | None = Field(default=None, description="A separate date column, unless it is called date.")
    date_format: str | None = Field(
        default=None,
        description="Where no training date shows it: day_first, month_first or '%d/%m/%Y %H:%M'.",
    )
    time_unit: Literal["ns", "us", "ms", "s", "min", "h", "d"] | None = Field(
        default=None, description="For plain numbers, if not seconds; d for a spreadsheet's days."
    )
    timezone: str | None = Field(default=None, description="Such as Europe/Berlin, for times that name no clear zone.")
    order: Literal["time", "file"] = Field(
        default="time", description="Sort by time, or keep the file's order and ignore its times."
    )
    max_gap: Duration | None = Field(default=None, description="The longest pause that is no gap, such as 5min.")
    resample: Duration | None = Field(default=None, description="Put all columns on one even step, such as 1s.")
    resample_by: Literal["last", "mean"] = Field(
        default="last", description="What a step keeps. Categories keep the last."
    )
    tag: str | None = Field(default=None, description="In long format, the column that names the sensor.")
    value: str | None = Field(default=None, description="In long format, the column that holds the reading.")

    header_row: int | None = Field(default=None, ge=0, le=1000, description="The row of names, from 1; 0 for none.")
    column_names: Names | None = Field(
        default=None,
        description="Names from the left. Unnamed columns are column_1, column_2 and so on.",
    )
    delimiter: str | None = Field(
        default=None, min_length=1, max_length=1, description="If not a comma, semicolon, tab, bar or spaces."
    )
    decimal: Literal[".", ","] | None = Field(
        default=None, description="Where no training file shows what 1,250 is. With no comma in sight, 1.250 is 1.25."
    )
    encoding: str | None = Field(default=None, description="If not UTF-8, UTF-16 or Western Windows, such as cp1251.")
    sheet: str | None = Field(default=None, description="A workbook's sheet, by name or number from 1.")

    @field_validator("delimiter", mode="before")
    @classmethod
    def _spell_tab(cls, delimiter: Any) -> Any:
        return "\t" if delimiter in ("tab", r"\t") else delimiter

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except LookupError:
            raise ValueError(f"{name!r} is not an encoding. Write it like utf-8, cp1251 or shift_jis") from None
        return name

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except KeyError, ValueError, OSError:
            raise ValueError(f"{name!r} is not a time zone. Write it like Europe/Berlin or UTC") from None

    @model_validator(mode="after")
    def _tag_needs_value(self) -> Self:
        if (self.tag is None) != (self.value is None):
            raise ValueError("long format needs both `tag` and `value`")
        return self

    def file_options(self) -> FileOptions:
        """Only the reading options, which a saved model needs to read new data."""
        return FileOptions(**{name: getattr(self, name) for name in FileOptions.model_fields})


class RecordingOptions(FileOptions):
    """Recordings for a regression study."""

    train: Sources = Field(
        default=None,
        description="Paths, patterns, named data or DataFrames. By default, a simulated mill.",
    )
    validation: Sources = Field(default=None, description="Recordings to choose on, given like `test`.")
    test: Sources = Field(default=None, description="Like `train`, or values of `asset` or `recording`.")
    targets: Names | None = Field(default=None, description="The columns to predict.")
    part: dict[str, Names] | str | None = Field(
        default=None,
        description="Which recordings repeat one part: a column, or a mapping to patterns. "
        "By default, each asset or else recording is a part.",
    )


class StreamOptions(FileOptions):
    """A labelled stream for a failure study."""

    data: Sources = Field(
        default=None,
        description="The stream, given like `train`. By default, a simulated line.",
    )
    label: str | None = Field(default=None, description="The column that marks failures.")
    test: Sources = Field(default=None, description="Like `data`, or values of `asset` or `recording`.")
    failure: Names | None = Field(
        default=None, description="The values of the label or log that mean failure. By default, the rarer of two."
    )
    run_to_failure: bool = Field(default=False, description="Each asset's last row is its failure; needs no `label`.")
    group: str | None = Field(default=None, description="A column of operating modes, such as the product grade.")
    events: Sources = Field(default=None, description="A log with one failure per row, in place of `label`.")
    event_time: str | None = Field(default=None, description="The log's time column, if not named like the stream's.")
    ignore_after: Annotated[int, Field(ge=0)] | Duration | None = Field(
        default=None,
        union_mode="left_to_right",
        description="Downtime after a failure, neither trained nor scored on: 30min, or rows.",
    )

    @field_validator("failure", mode="before")
    @classmethod
    def _number_as_text(cls, value: Any) -> Any:
        return None if value is None else [str(item) for item in _as_list(value)]

    @model_validator(mode="after")
    def _label_or_events(self) -> Self:
        if (self.label is not None) + (self.events is not None) + self.run_to_failure > 1:
            raise ValueError("give only one of `label`, `events` and `run_to_failure`")
        return self
