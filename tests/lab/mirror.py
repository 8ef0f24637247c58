"""A mirror of Flux's releases, laid out as GitHub's are."""

import re
from pathlib import Path

from lab.pki import Certificate
from lab.web import Request, Response, WebServer


class ReleaseMirror(WebServer):
    """Serves `releases`/download/VERSION/manifests.tar.gz. Give `url` as `manifests_path`.

    /latest and what is below it redirect to the version in `latest`, the newest at first.
    A response in `overrides` is sent for that path in place of the usual one.
    """

    def __init__(self, releases: Path, certificate: Certificate | None = None) -> None:
        self._releases = releases
        self.versions = sorted(
            (folder.name for folder in (releases / "download").iterdir()),
            key=lambda version: [int(number) for number in re.findall(r"\d+", version)],
        )
        self.latest = self.versions[-1]
        self.overrides: dict[str, Response] = {}
        self.requests: list[Request] = []
        super().__init__(self._answer, certificate)

    def archive(self, version: str) -> Path:
        return self._releases / "download" / version / "manifests.tar.gz"

    def _answer(self, request: Request) -> Response:
        self.requests.append(request)
        if request.path in self.overrides:
            return self.overrides[request.path]
        match request.path.split("/")[1:]:
            case ["latest"]:
                return Response(302, headers={"Location": f"{self.url}/tag/{self.latest}"})
            case ["latest", "download", name]:
                target = f"{self.url}/download/{self.latest}/{name}"
                return Response(302, headers={"Location": target})
            case ["tag", version] if version in self.versions:
                return Response(200, version.encode())
            case ["download", version, "manifests.tar.gz"] if version in self.versions:
                return Response(200, self.archive(version).read_bytes())
        return Response(404, b"Not Found")
