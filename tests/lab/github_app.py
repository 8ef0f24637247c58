"""A mock of the endpoint that gives a GitHub App its installation tokens, and a client for it.

It follows GitHub's REST documentation, and has not been compared with GitHub itself.
"""

import base64
import http.client
import json
import re
import secrets
import ssl
import tempfile
import time
from contextlib import closing
from urllib.parse import urlsplit

from lab.git_http import GitHttpServer
from lab.pki import Certificate
from lab.processes import LOOPBACK
from lab.programs import run
from lab.web import Request, Response, WebServer

_MAX_JWT_SECONDS = 600


def _encode(raw: bytes) -> str:
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


def _signature(private_key: str, signed: str) -> str:
    """RS256, which is deterministic: signing again also verifies."""
    with tempfile.NamedTemporaryFile("w") as key:
        key.write(private_key)
        key.flush()
        return _encode(run("openssl", "dgst", "-sha256", "-sign", key.name, stdin=signed.encode()))


def _json(status: int, **fields: object) -> Response:
    return Response(status, json.dumps(fields).encode(), {"Content-Type": "application/json"})


class GitHubAppServer(WebServer):
    """Each token that it issues is a password for "x-access-token" on `git`.

    `url` is the API's base, and so is `url`/api/v3, as on GitHub Enterprise Server.
    `lifetime` sets only what a token's `expires_at` says; expire_tokens() ends them.
    As GitHub does, it takes `client_id` in place of `app_id`.
    """

    app_id = "1234"
    client_id = "Iv23liExample"
    installation_id = "5678"

    def __init__(self, git: GitHttpServer, certificate: Certificate | None = None) -> None:
        self.private_key = run("openssl", "genrsa", "-traditional", "2048").decode()
        self.lifetime = 3600
        self.read_only = False
        self.tokens: list[str] = []
        self.requests: list[Request] = []
        self._git = git
        super().__init__(self._answer, certificate)

    def expire_tokens(self) -> None:
        self._git.revoke("x-access-token")

    def _answer(self, request: Request) -> Response:
        self.requests.append(request)
        if not request.headers.get("User-Agent"):
            return _json(403, message="Please make sure your request has a User-Agent header")
        route = re.fullmatch(r"(?:/api/v3)?/app/installations/(\d+)/access_tokens", request.path)
        if not route or request.method != "POST":
            return _json(404, message="Not Found")
        if problem := self._problem_with(request.headers.get("Authorization", "")):
            return _json(401, message=problem)
        if route[1] != self.installation_id:
            return _json(404, message="Not Found")
        self.tokens.append(token := f"ghs_{self.app_id}_{secrets.token_urlsafe(300)}")
        self._git.add_user("x-access-token", token, read_only=self.read_only)
        return _json(
            201,
            token=token,
            expires_at=time.strftime(
                "%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + self.lifetime)
            ),
            permissions={"contents": "read" if self.read_only else "write"},
            repository_selection="all",
        )

    def _problem_with(self, authorization: str) -> str | None:
        undecodable = "A JSON web token could not be decoded"
        if not (jwt := re.fullmatch(r"Bearer (([\w-]+)\.([\w-]+))\.([\w-]+)", authorization)):
            return undecodable
        if jwt[4] != _signature(self.private_key, jwt[1]):
            return undecodable
        header, claims = (json.loads(base64.urlsafe_b64decode(jwt[i] + "==")) for i in (2, 3))
        now = time.time()
        if header.get("alg") != "RS256" or str(claims.get("iss")) not in (
            self.app_id,
            self.client_id,
        ):
            return undecodable
        if not isinstance(claims.get("iat"), int) or claims["iat"] > now:
            return "'Issued at' claim ('iat') must be an Integer in the past"
        if not isinstance(claims.get("exp"), int) or claims["exp"] <= now:
            return "'Expiration time' claim ('exp') must be a time in the future"
        if claims["exp"] > now + _MAX_JWT_SECONDS:
            return "'Expiration time' claim ('exp') is too far in the future"
        return None


def request_installation_token(
    base_url: str, app_id: str, installation_id: str, private_key: str, ca_pem: str | None = None
) -> str:
    base, now = urlsplit(base_url), int(time.time())
    if base.hostname not in (LOOPBACK, "localhost"):
        raise ConnectionError(f"lookup {base.hostname}: no such host")
    parts = {"alg": "RS256", "typ": "JWT"}, {"iss": app_id, "iat": now - 60, "exp": now + 300}
    signed = ".".join(_encode(json.dumps(part).encode()) for part in parts)
    headers = {
        "Authorization": f"Bearer {signed}.{_signature(private_key, signed)}",
        "User-Agent": "stand-in",
    }
    with closing(
        http.client.HTTPSConnection(base.netloc, context=ssl.create_default_context(cadata=ca_pem))
        if base.scheme == "https"
        else http.client.HTTPConnection(base.netloc)
    ) as connection:
        path = f"{base.path.rstrip('/')}/app/installations/{installation_id}/access_tokens"
        connection.request("POST", path, headers=headers)
        reply = connection.getresponse()
        if reply.status != 201:
            raise PermissionError(f"{reply.status} {reply.read().decode()}")
        return str(json.load(reply)["token"])
