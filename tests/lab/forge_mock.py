"""What the mocks of GitHub and GitLab share: one repository's pull requests, and its Git server.

They follow the hosts' documentation and descriptions. Neither has been compared with its host.
"""

import json
import re
import secrets
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal
from urllib.parse import parse_qsl, urlencode

from lab.git_http import GitHttpServer
from lab.merging import Method, merge
from lab.repository import Repository
from lab.web import Exchange, Request, Response, WebServer

Json = dict[str, Any]


def reply(status: int, body: object, headers: dict[str, str] | None = None) -> Response:
    return Response(
        status, json.dumps(body).encode(), {"Content-Type": "application/json", **(headers or {})}
    )


@dataclass
class Pull:
    number: int
    head: str
    base: str
    title: str = "Someone else's change"
    body: str = ""
    from_fork: bool = False
    state: Literal["open", "closed", "merged"] = "open"
    labels: set[str] = field(default_factory=set)
    auto_merge: Method | None = None
    commit: str = "0" * 40  # where its branch was last seen


@dataclass(frozen=True)
class Call:
    request: Request
    response: Response
    time: float  # by time.time(), when the request arrived
    is_modelled: bool  # False if the answer came from `before`


class ForgeMock(WebServer):
    """Serves the API under /api, and passes all else to `git`, as a server of one's own does.

    Git's password and `token` may write; `read_token` may only read. While `blocked`, a rule of the
    branch holds every request back. `checks` says whether each check has passed, for any commit.
    A response that `before` returns is sent in place of the mock's.
    """

    kind: ClassVar[str]  # the value of git.pull_request.host
    prefix: ClassVar[str]  # of the paths that an OpenAPI description leaves out
    # A method, a pattern for the path after the repository's, and the name of the handler.
    routes: ClassVar[Sequence[tuple[str, str, str]]]

    def __init__(self, git: GitHttpServer, repository: Repository) -> None:
        self.repository = repository
        self.token, self.read_token = secrets.token_hex(12), secrets.token_hex(12)
        self.blocked = False
        self.checks: dict[str, bool] = {}
        self.before: Callable[[Request], Response | None] = lambda request: None
        self.pulls: list[Pull] = []
        self.calls: list[Call] = []
        self._git = git
        self._lock = threading.RLock()
        super().__init__(self._record)
        self.git_url = f"{self.url}/{repository.name}.git"
        self.link_base = self.url  # of the links to further pages

    def add_pull(self, head: str, base: str = "main", **fields: Any) -> Pull:
        with self._lock:
            self.pulls.append(pull := Pull(len(self.pulls) + 1, head, base, **fields))
            return pull

    def merge(self, pull: Pull, method: Method = "merge") -> str:
        with self._lock:
            self._commit_of(pull)
            tip = merge(self.repository, pull.head, pull.base, method)
            pull.state = "merged"
            return tip

    def approve(self) -> None:
        """Lifts the block, and merges the requests that wait for that."""
        with self._lock:
            self.blocked = False
            for pull in self.pulls:
                if pull.auto_merge and pull.state == "open":
                    self.merge(pull, pull.auto_merge)

    def page_of(self, pull: Pull) -> str:
        raise NotImplementedError

    def serve(self, request: Request, exchange: Exchange) -> None:
        if request.path.startswith("/api/"):
            super().serve(request, exchange)
        else:
            self._git.serve(request, exchange)

    def _answer(self, request: Request) -> Response:
        raise NotImplementedError

    def _record(self, request: Request) -> Response:
        arrived = time.time()
        with self._lock:
            injected = self.before(request)
            response = injected or self._answer(request)
            self.calls.append(Call(request, response, arrived, not injected))
        return response

    def _right_of(self, request: Request, more_tokens: Sequence[str] = ()) -> str | None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        writers = dict.fromkeys((self.token, self._git.password, *more_tokens), "write")
        return (writers | {self.read_token: "read"}).get(token) if scheme == "Bearer" else None

    def _route(self, request: Request, repository_path: str) -> Response | None:
        """Gives the handler the request, its fields, and the pull request that the path names."""
        fields = json.loads(request.body) if request.body else dict(parse_qsl(request.query))
        for method, pattern, handler in self.routes:
            found = re.fullmatch(re.escape(repository_path) + pattern, request.path)
            if found and method == request.method:
                pulls = [pull for pull in self.pulls if str(pull.number) in found.groups()]
                if len(pulls) == len(found.groups()):
                    response: Response = getattr(self, handler)(request, fields, *pulls)
                    return response
        return None

    def _commit_of(self, pull: Pull) -> str:
        if pull.state == "open" and not pull.from_fork:
            pull.commit = self.repository.tip(f"refs/heads/{pull.head}") or pull.commit
        return pull.commit

    def _duplicate_of(self, head: str, base: str) -> Pull | None:
        wanted = head, base, "open", False
        return next(
            (p for p in self.pulls if (p.head, p.base, p.state, p.from_fork) == wanted), None
        )

    def _page(
        self, request: Request, items: list[Any], default_size: int
    ) -> tuple[list[Any], dict[str, str]]:
        """The items of the page that the request asks for, and the headers to send with them."""
        query = dict(parse_qsl(request.query))
        page, size = int(query.get("page", 1)), min(int(query.get("per_page", default_size)), 100)
        following = f"{self.link_base}{request.path}?{urlencode(query | {'page': page + 1})}"
        headers = {"Link": f'<{following}>; rel="next"'} if page * size < len(items) else {}
        return items[(page - 1) * size : page * size], headers
