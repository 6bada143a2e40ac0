"""Findings and rules as they stand in run.json."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from petabval.findings import Finding, Question, Reason, Status
from petabval.fitting import FIT_RULES
from petabval.hidden import INPUT_RULES
from petabval.repairs import REPAIR_RULES
from petabval.runtime import Record
from petabval.validation import VALIDATION_RULES

_RULES: dict[str, Any] = {
    "fitting": FIT_RULES,
    "validation": VALIDATION_RULES,
    "hidden": INPUT_RULES,
    "repair": REPAIR_RULES,
}


def rules_record(methods: Iterable[str]) -> Record:
    return {name: asdict(_RULES[name]) for name in methods}


def findings_record(findings: Iterable[Finding]) -> list[Record]:
    return [asdict(finding) | {"remedy": finding.remedy} for finding in findings]


def read_findings(record: Record) -> list[Finding]:
    return [
        Finding(
            Question(entry["question"]),
            Status(entry["status"]),
            Reason(entry["reason"]),
            tuple(entry["subjects"]),
            entry["error"],
        )
        for entry in record["findings"]
    ]
