"""A small client for registries on loopback. Its errors read as those of Flux's own client."""

import base64
import contextlib
import hashlib
import http.client
import json
import re
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from email.message import Message
from typing import Any
from urllib.parse import urlencode, urljoin, urlsplit

from lab.git_http import CLUSTER_AGENT
from lab.processes import LOOPBACK

MANIFEST_TYPE = "application/vnd.oci.image.manifest.v1+json"

_ACCEPT = {"Accept": f"{MANIFEST_TYPE},application/vnd.docker.distribution.manifest.v2+json"}
_UNTRUSTED = "tls: failed to verify certificate: x509: certificate signed by unknown authority"


def digest_of(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def basic_token(username: str, password: str) -> str:
    return base64.b64encode(f"{username}:{password}".encode()).decode()


class RegistryError(RuntimeError):
    """A registry refused a request, or could not be reached."""


@dataclass(frozen=True)
class _Reply:
    status: int
    headers: Message
    body: bytes


class OciClient:
    """For one repository, named as "host:port/name". `login` is a basic_token(), or empty.

    It tries HTTPS and then HTTP, as Flux does on loopback.
    """

    def __init__(
        self, repository: str, login: str, trust: ssl.SSLContext, actions: str = "pull"
    ) -> None:
        self._host, _, self._name = repository.partition("/")
        self._login = login
        self._trust = trust
        self._actions = actions
        self._base = ""
        self._authorization: dict[str, str] = {}

    def tags(self) -> list[str]:
        return list(json.loads(self._call("GET", "tags/list?n=1000").body)["tags"] or [])

    def manifest_digest(self, tag: str) -> str:
        with contextlib.suppress(RegistryError):  # only the reply to a GET says what is wrong
            reply = self._call("HEAD", f"manifests/{tag}", _ACCEPT)
            return str(reply.headers["Docker-Content-Digest"])
        return digest_of(self.manifest(tag))

    def manifest(self, reference: str) -> bytes:
        return self._call("GET", f"manifests/{reference}", _ACCEPT).body

    def blob(self, digest: str) -> bytes:
        content = self._call("GET", f"blobs/{digest}").body
        if (found := digest_of(content)) != digest:
            why = f'after reading {len(content)} bytes; got "{found}", want "{digest}"'
            raise RegistryError(f"error verifying sha256 checksum {why}")
        return content

    def put_blob(self, content: bytes) -> str:
        place = self._call("POST", "blobs/uploads/").headers["Location"]
        query = ("&" if "?" in place else "?") + urlencode({"digest": digest_of(content)})
        self._call("PUT", place + query, {"Content-Type": "application/octet-stream"}, content)
        return digest_of(content)

    def put_manifest(self, tag: str, manifest: bytes) -> str:
        self._call("PUT", f"manifests/{tag}", {"Content-Type": MANIFEST_TYPE}, manifest)
        return digest_of(manifest)

    def _call(
        self, method: str, path: str, headers: Mapping[str, str] | None = None, body: bytes = b""
    ) -> _Reply:
        if not self._base:
            self._log_in()
        url = urljoin(self._base, path)
        reply = self._send(method, url, {**self._authorization, **(headers or {})}, body)
        if reply.status in (301, 302, 307, 308):
            url = urljoin(url, reply.headers["Location"])
            reply = self._send(method, url, headers or {}, body)
        return _checked(method, url, reply)

    def _log_in(self) -> None:
        origin, reply = self._ping()
        challenge = reply.headers.get("WWW-Authenticate", "")
        basic = {"Authorization": f"Basic {self._login}"} if self._login else {}
        if challenge.lower().startswith("bearer"):
            fields = dict(re.findall(r'(\w+)="([^"]*)"', challenge))
            scope = f"repository:{self._name}:{self._actions}"
            query = urlencode({"scope": scope, "service": fields.get("service", "")})
            url = f"{fields['realm']}?{query}"
            token = json.loads(_checked("GET", url, self._send("GET", url, basic)).body)["token"]
            self._authorization = {"Authorization": f"Bearer {token}"}
        else:
            self._authorization = basic
        self._base = f"{origin}/v2/{self._name}/"

    def _ping(self) -> tuple[str, _Reply]:
        failures = []
        for origin in f"https://{self._host}", f"http://{self._host}":
            try:
                reply = self._send("GET", f"{origin}/v2/", {})
                if reply.status != 401:
                    _checked("GET", f"{origin}/v2/", reply)
                return origin, reply
            except RegistryError as error:
                failures.append(str(error))
        raise RegistryError("; ".join(failures))

    def _send(self, method: str, url: str, headers: Mapping[str, str], body: bytes = b"") -> _Reply:
        parts, context = urlsplit(url), f'{method.title()} "{url}"'
        if parts.hostname not in (LOOPBACK, "localhost"):
            raise RegistryError(f"{context}: dial tcp: lookup {parts.hostname}: no such host")
        target = f"{parts.path}?{parts.query}" if parts.query else parts.path
        try:
            with contextlib.closing(
                http.client.HTTPSConnection(parts.netloc, context=self._trust, timeout=60)
                if parts.scheme == "https"
                else http.client.HTTPConnection(parts.netloc, timeout=60)
            ) as connection:
                connection.request(method, target, body, {"User-Agent": CLUSTER_AGENT, **headers})
                reply = connection.getresponse()
                return _Reply(reply.status, reply.headers, reply.read())
        except ssl.SSLCertVerificationError as error:
            raise RegistryError(f"{context}: {_UNTRUSTED}") from error
        except ConnectionRefusedError as error:
            why = f"dial tcp {parts.netloc}: connect: connection refused"
            raise RegistryError(f"{context}: {why}") from error
        except (OSError, http.client.HTTPException) as error:
            raise RegistryError(f"{context}: {error}") from error


def _checked(method: str, url: str, reply: _Reply) -> _Reply:
    if reply.status < 300:
        return reply
    try:
        (error,) = json.loads(reply.body)["errors"]
        why = f"{error['code']}: {error.get('message', '')}"
        if error.get("detail") is not None:
            why += f"; {_as_go_prints(error['detail'])}"
    except (ValueError, KeyError, TypeError):
        why = f"unexpected status code {reply.status} {http.client.responses[reply.status]}"
        if reply.body:
            why += f": {reply.body.decode(errors='replace')}"
    raise RegistryError(f"{method} {url}: {why}")


def _as_go_prints(value: Any) -> str:
    if isinstance(value, dict):
        return f"map[{' '.join(f'{key}:{_as_go_prints(value[key])}' for key in sorted(value))}]"
    if isinstance(value, list):
        return f"[{' '.join(map(_as_go_prints, value))}]"
    return str(value)
