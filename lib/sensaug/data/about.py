"""What was learned about the data while reading it."""

from dataclasses import dataclass, field

from sensaug.messages import Finding, listed


@dataclass(frozen=True)
class About:
    """Findings, provenance and units. Checksums are keyed by file name, never by path."""

    findings: list[Finding]
    checksums: dict[str, str]
    credit: str
    simulated: bool
    units: dict[str, str]


@dataclass
class Notes:
    """Collects an About. Cases of one topic share a finding, so that twenty files do not give twenty warnings."""

    checksums: dict[str, str] = field(default_factory=dict)
    credits: set[str] = field(default_factory=set)
    units: dict[str, str] = field(default_factory=dict)
    cases: dict[Finding, list[str]] = field(default_factory=dict)

    def add(self, topic: str, case: str, remedy: str = "", *, blocks_helps: bool = False) -> None:
        self.cases.setdefault(Finding(topic, remedy, blocks_helps), []).append(case)

    def about(self) -> About:
        findings = [
            Finding(f"{topic.text}: {listed(dict.fromkeys(cases))}.", topic.remedy, topic.blocks_helps)
            for topic, cases in self.cases.items()
        ]
        return About(findings, self.checksums, " ".join(sorted(self.credits)), simulated=False, units=self.units)
