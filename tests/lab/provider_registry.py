"""Serves releases by the Terraform Registry's protocol, as the provider `example/flux`."""

import json
import re
from pathlib import Path

from lab.pki import Certificate
from lab.processes import LOOPBACK
from lab.web import Request, Response, WebServer

_PROVIDER = "/v1/providers/example/flux"
_ZIP = re.compile(r"terraform-provider-flux_([^_]+)_([a-z]+)_(\w+)\.zip")


def _json(value: object) -> Response:
    return Response(200, json.dumps(value).encode(), {"Content-Type": "application/json"})


class ProviderRegistry(WebServer):
    """Like the Registry, it learns all about a release from the release's own files."""

    def __init__(self, certificate: Certificate, key_id: str, public_key: str) -> None:
        super().__init__(self._answer, certificate)
        self.address = f"{LOOPBACK}:{self.port}/example/flux"
        self.files: dict[str, bytes] = {}
        self._keys = {"gpg_public_keys": [{"key_id": key_id, "ascii_armor": public_key}]}

    def publish(self, release: Path) -> None:
        self.files |= {path.name: path.read_bytes() for path in release.iterdir()}

    def _answer(self, request: Request) -> Response:
        if request.path == "/.well-known/terraform.json":
            return _json({"providers.v1": "/v1/providers/"})
        if request.path == f"{_PROVIDER}/versions":
            return _json({"versions": self._versions()})
        if asked := re.fullmatch(rf"{_PROVIDER}/([^/]+)/download/(\w+)/(\w+)", request.path):
            return self._package(*asked.groups())
        content = self.files.get(request.path.removeprefix("/files/"))
        return Response(404) if content is None else Response(200, content)

    def _protocols(self, version: str) -> object:
        manifest = self.files[f"terraform-provider-flux_{version}_manifest.json"]
        return json.loads(manifest)["metadata"]["protocol_versions"]

    def _versions(self) -> list[object]:
        platforms: dict[str, list[object]] = {}
        for found in filter(None, map(_ZIP.fullmatch, self.files)):
            platforms.setdefault(found[1], []).append({"os": found[2], "arch": found[3]})
        return [
            {"version": version, "protocols": self._protocols(version), "platforms": each}
            for version, each in platforms.items()
        ]

    def _package(self, version: str, system: str, arch: str) -> Response:
        name = f"terraform-provider-flux_{version}_{system}_{arch}.zip"
        sums = f"terraform-provider-flux_{version}_SHA256SUMS"
        if name not in self.files:
            return Response(404)
        digests = {line[66:]: line[:64] for line in self.files[sums].decode().splitlines()}
        return _json(
            {
                "protocols": self._protocols(version),
                "os": system,
                "arch": arch,
                "filename": name,
                "download_url": f"{self.url}/files/{name}",
                "shasums_url": f"{self.url}/files/{sums}",
                "shasums_signature_url": f"{self.url}/files/{sums}.sig",
                "shasum": digests[name],
                "signing_keys": self._keys,
            }
        )
