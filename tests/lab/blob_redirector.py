"""A front that sends blob downloads to a second server, as hosted registries do."""

import secrets

from lab.processes import LOOPBACK
from lab.registry import Registry, request_kind
from lab.relay import Relay
from lab.web import Request, Response, WebServer


class BlobRedirector(WebServer):
    """Answers a download that the registry allows with a 307 to `storage`, on another port.

    `storage_requests` holds what arrived there, with its headers. Set `storage_host` to
    "localhost" for a redirect that changes the host's name too.
    """

    def __init__(self, registry: Registry) -> None:
        self.storage_host = LOOPBACK
        self.storage_requests: list[Request] = []
        self._blobs: dict[str, bytes] = {}  # by the path and query that were handed out
        self._relay = Relay(registry.url, registry.authority)
        self.storage = WebServer(self._download, self._relay.certificate)
        super().__init__(self._answer, self._relay.certificate)

    def close(self) -> None:
        super().close()
        self.storage.close()

    def _answer(self, request: Request) -> Response:
        response = self._relay.forward(request)
        if (request.method, request_kind(request), response.status) != ("GET", "blobs", 200):
            return response
        target = f"/data/{request.path.rpartition(':')[2]}?signature={secrets.token_hex(8)}"
        self._blobs[target] = response.body
        origin = self.storage.url.replace(LOOPBACK, self.storage_host)
        return Response(307, headers={"Location": origin + target})

    def _download(self, request: Request) -> Response:
        self.storage_requests.append(request)
        if request.target not in self._blobs:
            return Response(403, b"The signature does not match\n")
        return Response(200, self._blobs[request.target])
