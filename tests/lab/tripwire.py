"""Killing the provider at one of its writes, to the cluster or to Git."""

import contextlib
import os
import signal
import threading
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from urllib.parse import parse_qs

from lab.faults import ApiFaultProxy
from lab.git_http import GitRequest
from lab.site import Site
from lab.terraform import Command
from lab.web import Request, Response

_SYNC_RESOURCES = "gitrepositories", "kustomizations"


def _describe(request: Request) -> str | None:
    """Such as "apply deployments". None for a request that changes nothing."""
    if request.method == "GET" or request.path.endswith("reviews") or "dryRun" in request.query:
        return None
    resource = request.path.split("/")[-2]
    if parse_qs(request.query).get("fieldManager") == ["flux-move"]:
        return f"{'hold' if b'suspend' in request.body else 'release'} {resource}"
    is_apply = "apply-patch" in request.headers.get("Content-Type", "")
    return f"{'apply' if is_apply else request.method.lower()} {resource}"


def _providers_started_by(parent: int) -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):  # it has exited
            name, _, rest = stat.read_text().rpartition(") ")
            if int(rest.split()[1]) == parent and "(terraform-prov" in name:
                found.append(int(stat.parent.name))
    return found


class Tripwire(ApiFaultProxy):
    """Puts itself between `site`'s provider and both of its servers.

    A point is named as in "before push" or "after delete deployments". Writes that go in parallel
    share one point for each kind. Repeated writes to a sync object are numbered from the second.
    """

    def __init__(self, site: Site, directory: Path) -> None:
        super().__init__(site.cluster, directory)
        self._site = site
        self._one_at_a_time = threading.RLock()
        self._command: Command | None = None
        self._trips: Callable[[str], bool] = lambda point: False
        self._tripped: str | None = None
        self._passed: Counter[str] = Counter()
        site.kubernetes = {"config_path": self.kubeconfig}
        site.server.before = lambda request: self._at_git("before", request)
        site.server.after = lambda request: self._at_git("after", request)

    def apply(self, trips: Callable[[str], bool], *args: str) -> str | None:
        """Applies, with SIGKILL for the provider at the first point that `trips`.

        Returns that point, or else None once the apply has succeeded.
        """
        with self._one_at_a_time:
            self._trips = trips
            self._passed.clear()
            command = self._command = self._site.terraform.start_apply(*args)
        result = command.wait(check=False)
        with self._one_at_a_time:
            tripped, self._tripped, self._command = self._tripped, None, None
        assert (result.exit_code != 0) == bool(tripped), result
        return tripped

    def _survives(self, point: str) -> bool:
        with self._one_at_a_time:
            self._passed[point] += 1
            if point.endswith(_SYNC_RESOURCES) and self._passed[point] > 1:
                point = f"{point} {self._passed[point]}"
            if self._command and not self._tripped and self._trips(point):
                self._tripped = point
                for provider in _providers_started_by(self._command.process.pid):
                    os.kill(provider, signal.SIGKILL)
            return not self._tripped

    def _at_git(self, when: str, request: GitRequest) -> Response | None:
        return (
            Response(503)
            if request.kind == "pushes" and not self._survives(f"{when} push")
            else None
        )

    def _forward(self, request: Request, authorization: str | None = None) -> Response:
        if not (write := _describe(request)):
            return super()._forward(request, authorization)
        with self._one_at_a_time:
            if not self._survives(f"before {write}"):
                raise ConnectionAbortedError
            response = super()._forward(request, authorization)
            self._survives(f"after {write}")
            return response
