"""The requests that reached an API server, from its audit log."""

import json
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from lab.waiting import wait_until

_WRITES = ("create", "update", "patch", "delete", "deletecollection")


@dataclass(frozen=True)
class ApiRequest:
    verb: str
    uri: str
    resource: str  # the plural, or empty for discovery and other paths
    namespace: str
    name: str
    status: int
    user_agent: str

    @property
    def is_write(self) -> bool:
        """A dry run or an access review changes nothing, so it is not a write."""
        asks = "dryRun=" in self.uri or self.resource.endswith("reviews")
        return self.verb in _WRITES and not asks


def audit_policy(unlogged_users: list[str]) -> dict[str, Any]:
    return {
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "rules": [{"level": "None", "users": unlogged_users}, {"level": "Metadata"}],
    }


class AuditLog:
    """The server logs a request before it handles it, so one that was answered is never missed."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._start = 0

    def clear(self) -> None:
        """Starts counting again from now."""
        self._start = self._path.stat().st_size

    def requests(self, user: str = "client") -> list[ApiRequest]:
        """What `user`, which may be a glob, has asked since clear(), in order of arrival."""
        arrived = list(self._latest_events(user))

        def answered() -> tuple[list[Any]] | None:
            latest = self._latest_events(user)
            events = [latest[audit_id] for audit_id in arrived]
            return (events,) if all("responseStatus" in event for event in events) else None

        (events,) = wait_until(answered, "the audit log to record every reply")
        return [_request(event) for event in events]

    def writes(self, user: str = "client") -> list[ApiRequest]:
        return [request for request in self.requests(user) if request.is_write]

    def _latest_events(self, user: str) -> dict[str, Any]:
        with self._path.open("rb") as log:
            log.seek(max(self._start - 1, 0))
            if self._start:
                log.readline()  # only a newline, unless clear() fell inside a line
            lines = log.read().split(b"\n")[:-1]
        latest: dict[str, Any] = {}
        for event in map(json.loads, lines):
            is_theirs = fnmatchcase(event["user"].get("username", ""), user)
            arrival = is_theirs and event["stage"] == "RequestReceived"
            if arrival or event["auditID"] in latest:
                latest[event["auditID"]] = event
        return latest


def _request(event: Any) -> ApiRequest:
    target = event.get("objectRef", {})
    return ApiRequest(
        verb=event["verb"],
        uri=event["requestURI"],
        resource=target.get("resource", ""),
        namespace=target.get("namespace", ""),
        name=target.get("name", ""),
        status=event["responseStatus"]["code"],
        user_agent=event.get("userAgent", ""),
    )
