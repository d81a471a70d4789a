"""What the results of both studies have in common."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

from pydantic import BaseModel

from sensaug.augment.recipe import Recipe
from sensaug.data.about import About
from sensaug.messages import Finding, listed
from sensaug.scoring.verdicts import Verdict
from sensaug.study.fingerprints import library_versions
from sensaug.study.parameters import checked, recorded
from sensaug.study.runner import Runner

SUMMARY_FORMAT = 1
P = TypeVar("P", bound=BaseModel)


@dataclass(frozen=True)
class Record:
    """How a result came about."""

    parameters: dict[str, Any]
    about: About
    seconds: float
    jobs_computed: int
    jobs_reused: int
    warned: dict[str, int]  # how many jobs raised each kind of warning

    @classmethod
    def of(cls, parameters: BaseModel, about: About, run: Runner) -> "Record":
        seconds = time.monotonic() - run.started
        return cls(recorded(parameters), about, seconds, run.computed, run.reused, dict(sorted(run.warned.items())))

    def summary(self) -> dict[str, Any]:
        return {
            "format": SUMMARY_FORMAT,
            "simulated": self.about.simulated,
            "findings": [finding.text for finding in self.about.findings],
            "parameters": self.parameters,
            "checksums": self.about.checksums,
            "versions": library_versions(),
            "seconds": round(self.seconds, 1),
        }


def with_example(parameters: P, example: dict[str, Any]) -> P:
    """The parameters, with a built-in example's data and settings wherever the user gave none."""
    given = {name: value for name, value in parameters if value not in (None, {}) or name not in example}
    return checked(type(parameters), example | given)


def with_findings(about: About, findings: Sequence[Finding], *, simulated: bool) -> About:
    """The findings that rule out "helps" go first."""
    ordered = sorted([*about.findings, *findings], key=lambda finding: not finding.blocks_helps)
    return replace(about, findings=ordered, simulated=simulated)


def objections(about: About) -> tuple[str, ...]:
    blocking = [finding.text.rstrip(".") for finding in about.findings if finding.blocks_helps]
    return (listed([text[0].lower() + text[1:] for text in blocking], 2),) if blocking else ()


def verdict_fields(verdict: Verdict) -> dict[str, Any]:
    gain = verdict.gain
    return {
        "gain": gain.estimate,
        "low": gain.low,
        "high": gain.high,
        "verdict": verdict.word,
        "reason": verdict.reason,
    }


def recipe_fields(recipe: Recipe) -> dict[str, Any]:
    fields = asdict(recipe)
    fields["ingredients"] = [{**one, "steps": list(one["steps"])} for one in fields["ingredients"]]
    return fields
