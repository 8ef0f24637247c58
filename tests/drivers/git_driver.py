"""The Python end of git_driver.cc."""

import json
import re
import resource
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lab import Lab
from lab.git_http import GitHttpServer
from lab.git_ssh import GitSshServer
from lab.programs import built, clean_environment
from lab.repository import Repository

# In the order of flux::ErrorCode.
_CODES = (
    *("invalid", "not found", "conflict", "unauthenticated", "forbidden", "proxy refused"),
    *("unavailable", "deadline exceeded", "cancelled", "failed"),
)


class GitError(Exception):
    """Reads "[code] message"."""


def _outcome_of(reply: Mapping[str, Any]) -> Any:
    if "code" in reply:
        return GitError(f"[{_CODES[reply['code']]}] {reply['message']}")
    return reply["value"]


def access_to(server: GitHttpServer | GitSshServer, repository: Repository) -> dict[str, str]:
    url = server.url_of(repository)
    if isinstance(server, GitSshServer):
        return {"url": url, "private_key": server.key.private}
    return {"url": url, "username": server.username, "password": server.password}


class GitDriver:
    """One process, as one run of the provider is. `options` go with every call."""

    def __init__(
        self,
        lab: Lab,
        options: Mapping[str, object],
        *,
        cache: Path | None = None,
        env: Mapping[str, str] | None = None,
        prefix: Sequence[str | Path] = (),
    ) -> None:
        self.options = {"branch": "main", "timeout_ms": 170_000, **options}
        caching = {"FLUX_PROVIDER_CACHE_DIR": str(cache)} if cache else {}
        self._child = subprocess.Popen(
            [*prefix, built("tests/drivers/git_driver")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**clean_environment(), **caching, **(env or {})},
            text=True,
        )
        lab.own(self)

    def __call__(self, call: str, **arguments: object) -> Any:
        self.send(call, **arguments)
        return self.receive()

    def send(self, call: str, **arguments: object) -> None:
        assert self._child.stdin
        request = {"call": call, **self.options, **arguments}
        print(json.dumps(request), file=self._child.stdin, flush=True)

    def receive(self) -> Any:
        assert self._child.stdout
        outcome = _outcome_of(json.loads(self._child.stdout.readline()))
        if isinstance(outcome, GitError):
            raise outcome
        return outcome

    def at_once(self, calls: Sequence[Mapping[str, object]]) -> list[Any]:
        """Makes each call on a thread of its own. A failure gives a GitError in the list."""
        replies = self("at_once", requests=[{**self.options, **call} for call in calls])
        return [_outcome_of(reply) for reply in replies]

    def cancel(self) -> None:
        self._child.send_signal(signal.SIGINT)

    def limit_memory(self, more_bytes: int) -> None:
        """Makes allocation fail once the process has grown by this much."""
        status = Path(f"/proc/{self._child.pid}/status").read_text()
        limit = int(re.findall(r"VmData:\s+(\d+)", status)[0]) * 1024 + more_bytes
        resource.prlimit(self._child.pid, resource.RLIMIT_DATA, (limit, limit))

    def close(self) -> None:
        """Lets the program end by itself, so that a sanitizer can report on it."""
        if self._child.returncode is None:
            self.cancel()
            self._child.communicate(timeout=60)
            assert self._child.returncode == 0
