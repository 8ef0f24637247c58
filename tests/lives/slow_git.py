"""A Git server that can keep a cluster at the old revision for a while after a push."""

import time
from pathlib import Path

from lab.git_http import GitHttpServer, is_from_cluster
from lab.web import Request, Response

_STALL_SECONDS = 2
_RESTART_SECONDS = 6  # enough for a controller to start on a busy machine


class SlowGitServer(GitHttpServer):
    """While `is_slow` is set, each push makes the clusters' requests stall.

    A fetch over loopback is otherwise so quick that it hides a write which comes before it.
    """

    def __init__(self, root: Path) -> None:
        self.is_slow = False
        self._stalled_until = 0.0
        super().__init__(root)

    def outlast_restart(self) -> None:
        """Prolongs a stall, so that a new controller gets the time to apply the old revision."""
        if time.monotonic() < self._stalled_until:
            self._stalled_until = time.monotonic() + _RESTART_SECONDS

    def _answer(self, http: Request) -> Response:
        while is_from_cluster(http) and (left := self._stalled_until - time.monotonic()) > 0:
            time.sleep(left)
        response = super()._answer(http)
        if self.is_slow and http.path.endswith("/git-receive-pack"):
            self._stalled_until = time.monotonic() + _STALL_SECONDS
        return response
