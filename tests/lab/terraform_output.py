"""What a Terraform or OpenTofu command printed."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

_PLAIN_DIAGNOSTIC = re.compile(
    r"^(Error|Warning): ([^\n]*)\n(.*?)(?=^(?:Error|Warning): |\Z)", re.MULTILINE | re.DOTALL
)
_OVERRIDE_NOTICE = "Provider development overrides are in effect"


@dataclass(frozen=True)
class Diagnostic:
    severity: str  # "error" or "warning"
    summary: str
    detail: str
    address: str = ""  # the resource, if it is known
    code: str = ""  # the line of configuration that it points at

    def __str__(self) -> str:
        return f"{self.summary}\n{self.detail}"


@dataclass
class Result:
    exit_code: int
    stdout: str
    stderr: str
    plan: dict[str, Any] = field(default_factory=dict, repr=False)  # `show -json`, after plan()

    @property
    def events(self) -> list[dict[str, Any]]:
        """The messages of a command that ran with -json."""
        lines = self.stdout.split("\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith('{"@level"')]

    @property
    def diagnostics(self) -> list[Diagnostic]:
        if self.events:
            found = [_parse(e["diagnostic"]) for e in self.events if e["type"] == "diagnostic"]
        elif self.stdout.startswith("{"):
            found = [_parse(entry) for entry in json.loads(self.stdout).get("diagnostics", [])]
        else:
            found = [
                Diagnostic(severity.lower(), summary, " ".join(detail.split()))
                for stream in (self.stdout, self.stderr)
                for severity, summary, detail in _PLAIN_DIAGNOSTIC.findall(stream)
            ]
        return [diagnostic for diagnostic in found if diagnostic.summary != _OVERRIDE_NOTICE]

    @property
    def errors(self) -> list[Diagnostic]:
        return [found for found in self.diagnostics if found.severity == "error"]

    @property
    def warnings(self) -> list[Diagnostic]:
        return [found for found in self.diagnostics if found.severity == "warning"]

    @property
    def error_text(self) -> str:
        """Every error's summary and detail. Asserts that the command failed."""
        assert self.exit_code != 0, f"the command succeeded:\n{self}"
        return "\n".join(map(str, self.errors))

    @property
    def warning_text(self) -> str:
        return "\n".join(map(str, self.warnings))

    @property
    def changes(self) -> dict[str, str]:
        """Address to planned action ("create", "update", "replace", "delete", ...), but no-ops."""
        planned = (event["change"] for event in self.events if event["type"] == "planned_change")
        return {c["resource"]["addr"]: c["action"] for c in planned if c["action"] != "noop"}

    def change(self, address: str) -> dict[str, Any]:
        """After plan(): the resource's "before", "after", "after_unknown" and so on."""
        changes = {entry["address"]: entry["change"] for entry in self.plan["resource_changes"]}
        return dict(changes[address])

    def __str__(self) -> str:
        if not self.events:
            return self.stdout + self.stderr
        messages = [event["@message"] for event in self.events if event["type"] != "diagnostic"]
        return "\n".join([*messages, *map(str, self.diagnostics), self.stderr])


def _parse(entry: dict[str, Any]) -> Diagnostic:
    return Diagnostic(
        entry["severity"],
        entry["summary"],
        entry.get("detail", ""),
        entry.get("address", ""),
        entry.get("snippet", {}).get("code", ""),
    )
