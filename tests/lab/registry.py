"""What tests do with an OCI registry, whichever program serves it."""

import json
import ssl
import tempfile
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

from lab.git_http import is_from_cluster
from lab.kube_api import Object
from lab.layers import Layer
from lab.oci_client import MANIFEST_TYPE, OciClient, basic_token
from lab.pki import Authority
from lab.processes import LOOPBACK, loopback_only
from lab.programs import run
from lab.relay import Relay
from lab.web import Request, Response, WebServer

ORIGIN_SOURCE = "https://git.example.invalid/fleet"
ORIGIN_REVISION = f"main@sha1:{'0123456789' * 4}"

_FLUX_CONFIG = "application/vnd.cncf.flux.config.v1+json"


class Route(Protocol):
    """A way to a registry: a front, or the program itself."""

    @property
    def port(self) -> int: ...


@dataclass(frozen=True)
class _Direct:
    port: int


def request_kind(request: Request) -> str:
    """One of "pings", "tokens", "tags", "manifests", "blobs" and "other"."""
    match request.path.split("/")[1:]:
        case ["v2"] | ["v2", ""]:
            return "pings"
        case ["v2", "token"]:
            return "tokens"
        case ["v2", _, *_, "tags" | "manifests" | "blobs" as kind, _]:
            return kind
    return "other"


class Registry(WebServer):
    """A front that records each request before the registry's program sees it.

    The lab's own pushes go to the program, at `direct`, and are not recorded. `before` runs for
    every client but the cluster, and a response that it returns is sent in the program's place.
    """

    def __init__(
        self, upstream_url: str, authority: Authority, username: str, password: str, owner: str = ""
    ) -> None:
        self.username, self.password = username, password
        self.authority = authority
        self.direct: Route = _Direct(urlsplit(upstream_url).port or 0)
        self.requests: list[Request] = []
        self.before: Callable[[Request], Response | None] = lambda request: None
        self._prefix = f"{owner}/" if owner else ""
        self._relay = Relay(upstream_url, authority)
        super().__init__(self._answer, self._relay.certificate)

    @property
    def counts(self) -> Counter[str]:
        """Each request_kind() in `requests`, and their sum as "requests".

        The cluster's own requests are left out. `requests.clear()` starts the count again.
        """
        counts: Counter[str] = Counter()
        for request in list(self.requests):
            if not is_from_cluster(request):
                counts.update(["requests", request_kind(request)])
        return counts

    def host(self, via: Route | None = None) -> str:
        return f"{LOOPBACK}:{(via or self).port}"

    def url_of(self, name: str, via: Route | None = None) -> str:
        return f"oci://{self.host(via)}/{self._prefix}{name}"

    def docker_config(self, password: str | None = None, via: Route | None = None) -> str:
        """The text of a .dockerconfigjson, or of Docker's config.json."""
        password = self.password if password is None else password
        login = {"username": self.username, "password": password}
        return json.dumps({"auths": {self.host(via): {**login, "auth": basic_token(**login)}}})

    def pull_secret(
        self,
        name: str,
        namespace: str = "flux-system",
        *,
        password: str | None = None,
        via: Route | None = None,
    ) -> Object:
        return {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": name, "namespace": namespace},
            "type": "kubernetes.io/dockerconfigjson",
            "stringData": {".dockerconfigjson": self.docker_config(password, via)},
        }

    def push(
        self, name: str, tag: str, files: Mapping[str, str | bytes], revision: str = ORIGIN_REVISION
    ) -> str:
        """Runs `flux push artifact`, and returns the digest. Equal arguments give an equal one."""
        with tempfile.TemporaryDirectory(prefix="artifact-") as home:
            (root := Path(home, "files")).mkdir()
            for path, content in files.items():
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / path).write_bytes(content.encode() if isinstance(content, str) else content)
            output = run(
                *("flux", "push", "artifact", f"{self.url_of(name, self.direct)}:{tag}"),
                *("--path", root, "--source", ORIGIN_SOURCE, "--revision", revision),
                *("--reproducible", "--output=json"),
                env=self.client_environment(Path(home)),
            )
        return str(json.loads(output)["digest"])

    def push_layer(
        self,
        name: str,
        tag: str,
        *layers: bytes | Layer,
        annotations: Mapping[str, str] | None = None,
    ) -> str:
        """Pushes any number of layers just as they are, and returns the artifact's digest."""
        client = self._client(name)

        def upload(layer: Layer) -> Object:
            size = len(layer.content) if layer.stated_size is None else layer.stated_size
            digest = client.put_blob(layer.content)
            return {"mediaType": layer.media_type, "size": size, "digest": digest}

        manifest = {
            "schemaVersion": 2,
            "mediaType": MANIFEST_TYPE,
            "config": upload(Layer(b"{}", _FLUX_CONFIG)),
            "layers": [upload(Layer(it) if isinstance(it, bytes) else it) for it in layers],
            "annotations": dict(annotations or {}),
        }
        return client.put_manifest(tag, json.dumps(manifest).encode())

    def tag(self, name: str, tag: str, digest: str) -> None:
        """Points a tag, new or old, at an artifact that the repository holds."""
        client = self._client(name)
        client.put_manifest(tag, client.manifest(digest))

    def client_environment(self, home: Path) -> dict[str, str]:
        """Lets a program such as `flux` or `cosign` write at `direct`, and reach no other host."""
        (home / "config.json").write_text(self.docker_config(via=self.direct))
        return {
            **loopback_only(),
            "HOME": str(home),
            "DOCKER_CONFIG": str(home),
            "SSL_CERT_FILE": str(self.authority.root.path),
        }

    def _client(self, name: str) -> OciClient:
        return OciClient(
            self.url_of(name, self.direct).removeprefix("oci://"),
            basic_token(self.username, self.password),
            ssl.create_default_context(cafile=self.authority.root.path),
            "push,pull",
        )

    def _answer(self, request: Request) -> Response:
        self.requests.append(request)
        if not is_from_cluster(request) and (response := self.before(request)):
            return response
        # With this header Gitea names the front, and not itself, as the place to get a token.
        return self._relay.forward(request, {"X-Forwarded-Proto": urlsplit(self.url).scheme})
