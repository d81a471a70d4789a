"""What was learned about the data while reading it: the schema that later files are read by, and the findings."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter

from sensaug.data.options import FileOptions
from sensaug.messages import Finding, listed


class Column(BaseModel):
    """One column as the training files had it."""

    type: Literal["number", "text"] = "number"
    levels: list[str] = []
    unit: str = ""
    range: tuple[float, float] | None = None
    plausible: tuple[float, float] | None = None  # outside it, a code such as -9999 is no reading
    may_be_empty: bool = False  # some recording had no value at all
    longest_hold: int | None = None  # the most rows without a change; None if a whole recording had none


class Schema(BaseModel):
    """Settled once, on the training files, and stored with a model."""

    reading: FileOptions
    inputs: list[str]
    targets: list[str] = []
    columns: dict[str, Column] = {}
    causal: bool = False
    step_seconds: float | None = None
    step_range: tuple[float, float] | None = None  # of the fastest and the slowest recording
    longest_pause: float | None = None  # seconds that are not yet a gap
    date_order: str | None = None
    decimal: str | None = None
    good_quality: str | None = None  # the code for a good reading, if it is no standard one
    group: str | None = None
    failure_types: list[str] = []
    labelling: dict[str, Any] = {}


@dataclass(frozen=True)
class About:
    """Schema, findings and provenance of a table. Checksums are keyed by file name, never by path."""

    schema: Schema
    findings: list[Finding] = field(default_factory=list)
    checksums: dict[str, str] = field(default_factory=dict)
    credit: str = ""
    simulated: bool = False
    units: dict[str, str] = field(default_factory=dict)
    time_name: str | None = None
    rows_before: dict[str, int] = field(default_factory=dict)  # per recording, the rows of earlier sources

    def attach_to(self, table: Any) -> None:
        # As one string, since pandas copies attrs with every operation and writes them to Parquet as JSON.
        table.attrs["sensaug"] = _JSON.dump_json(self).decode()


_JSON = TypeAdapter(About)


def about(table: Any) -> About:
    """What reading found out about this table. Of any other DataFrame, only its columns are known."""
    if "sensaug" in table.attrs:
        return _JSON.validate_json(table.attrs["sensaug"])
    schema = Schema(reading=FileOptions(), inputs=[str(name) for name in table.columns])
    return About(schema, simulated=bool(table.attrs.get("simulated")))


class Notes:
    """Collects findings. Cases of one topic share a finding, so that twenty files do not give twenty warnings."""

    def __init__(self) -> None:
        self.cases: dict[Finding, list[str]] = {}
        self.units: dict[str, dict[str, str]] = defaultdict(dict)  # by source, then by column

    def add(self, topic: str, case: str, remedy: str = "", *, blocks_helps: bool = False) -> None:
        self.cases.setdefault(Finding(topic, remedy, blocks_helps), []).append(case)

    def findings(self) -> list[Finding]:
        return [
            Finding(f"{topic.text}: {listed(dict.fromkeys(cases))}.", topic.remedy, topic.blocks_helps)
            for topic, cases in self.cases.items()
        ]
