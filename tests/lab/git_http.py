"""Git's smart HTTP protocol, served by the real `git http-backend`."""

import base64
import gzip
import secrets
import subprocess
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from lab.pki import Certificate
from lab.programs import clean_environment, tool
from lab.repository import Repository
from lab.web import Request, Response, WebServer

# Ends the User-Agent of the stand-in, and of the real source-controller when the lab runs it.
CLUSTER_AGENT = "lab-cluster"
# Begins the User-Agent that the real source-controller sends to a registry, which cannot be set.
_FLUX_REGISTRY_AGENT = "flux/v2"


def is_from_cluster(request: Request) -> bool:
    agent = request.headers.get("User-Agent", "")
    return agent.endswith(CLUSTER_AGENT) or agent.startswith(_FLUX_REGISTRY_AGENT)


@dataclass
class GitRequest:
    kind: str  # "ref_lists", "fetches", "pushes" or "denied"
    http: Request
    user: str | None  # None without valid credentials
    bytes_out: int = 0

    @property
    def from_cluster(self) -> bool:
        return is_from_cluster(self.http)


Hook = Callable[[GitRequest], Response | None]


@dataclass(frozen=True)
class _Account:
    name: str
    read_only: bool


class GitHttpServer(WebServer):
    """Serves every repository under `root`. `username` and `password` may read and write.

    `before` and `after` run around the backend, for every client but the cluster. A response that
    either returns is sent in place of the backend's; by `after`, a push has already landed.
    """

    def __init__(self, root: Path, certificate: Certificate | None = None) -> None:
        self.anonymous_read = False
        self.before: Hook = lambda request: None
        self.after: Hook = lambda request: None
        self.requests: list[GitRequest] = []
        self._root = root
        self._accounts: dict[str, _Account] = {}  # by Authorization header
        self.username = "git"
        self.password = self.add_user(self.username)
        super().__init__(self._answer, certificate)

    def url_of(self, repository: Repository) -> str:
        return f"{self.url}/{repository.name}.git"

    def add_user(self, name: str, password: str | None = None, *, read_only: bool = False) -> str:
        """Returns the password. A user may have several, until revoke()."""
        password = secrets.token_hex(12) if password is None else password
        login = base64.b64encode(f"{name}:{password}".encode()).decode()
        self._accounts[f"Basic {login}"] = _Account(name, read_only)
        return password

    def add_bearer_token(self, name: str = "bearer", *, read_only: bool = False) -> str:
        token = secrets.token_hex(12)
        self._accounts[f"Bearer {token}"] = _Account(name, read_only)
        return token

    def revoke(self, name: str) -> None:
        self._accounts = {k: v for k, v in self._accounts.items() if v.name != name}

    @property
    def counts(self) -> Counter[str]:
        """Each kind in `requests`, with "requests", "bytes_in" and "bytes_out".

        The cluster's own requests are left out. `requests.clear()` starts the count again.
        """
        counts: Counter[str] = Counter()
        for request in list(self.requests):
            if not request.from_cluster:
                counts.update(["requests", request.kind])
                counts.update(bytes_in=len(request.http.body), bytes_out=request.bytes_out)
        return counts

    def _answer(self, http: Request) -> Response:
        account = self._accounts.get(http.headers.get("Authorization", ""))
        body = gzip.decompress(http.body) if http.headers["Content-Encoding"] else http.body
        refusal = self._refusal(http, account)
        request = GitRequest(
            "denied" if refusal else _kind(http, body), http, account.name if account else None
        )
        self.requests.append(request)
        hooked = not request.from_cluster
        response = self.before(request) if hooked else None
        if not response:
            response = refusal or self._backend(http, body)
            response = (self.after(request) if hooked else None) or response
        request.bytes_out = len(response.body)
        return response

    def _refusal(self, http: Request, account: _Account | None) -> Response | None:
        writes = http.target.endswith("git-receive-pack")
        if account:
            return Response(403, b"Write access denied\n") if writes and account.read_only else None
        if self.anonymous_read and not writes and "Authorization" not in http.headers:
            return None
        return Response(401, b"Bad credentials\n", {"WWW-Authenticate": 'Basic realm="lab"'})

    def _backend(self, http: Request, body: bytes) -> Response:
        cgi = {
            "GIT_PROJECT_ROOT": str(self._root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": http.headers.get("Git-Protocol", ""),
            "PATH_INFO": unquote(http.path),
            "QUERY_STRING": http.query,
            "REQUEST_METHOD": http.method,
            "CONTENT_TYPE": http.headers.get("Content-Type", ""),
            "CONTENT_LENGTH": str(len(body)),
        }
        # A refusal comes with a failing exit status and a complete reply, so only the reply counts.
        output = subprocess.run(
            [tool("git"), "http-backend"],
            input=body,
            env=clean_environment() | cgi,
            capture_output=True,
        ).stdout
        head, _, reply = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Response(int(headers.pop("Status", "200" if head else "500")[:3]), reply, headers)


def _kind(http: Request, body: bytes) -> str:
    if http.path.endswith("/git-receive-pack"):
        return "pushes"
    if http.path.endswith("/git-upload-pack") and b"command=ls-refs" not in body:
        return "fetches"
    return "ref_lists"
