"""Passing a request on to another server, for the fronts that the lab puts before one."""

import contextlib
import http.client
import ssl
from collections.abc import Mapping
from urllib.parse import urlsplit

from lab.pki import Authority
from lab.web import Request, Response

_HOP_BY_HOP = ("connection", "content-length", "expect", "transfer-encoding")


class Relay:
    """Keeps the Host header, so that the addresses in a reply lead back to the front."""

    def __init__(self, upstream_url: str, authority: Authority) -> None:
        self._upstream = urlsplit(upstream_url)
        self._trust = ssl.create_default_context(cafile=authority.root.path)
        # A front speaks HTTPS if the server behind it does.
        self.certificate = authority.server() if self._upstream.scheme == "https" else None

    def forward(self, request: Request, more_headers: Mapping[str, str] | None = None) -> Response:
        headers = {k.title(): v for k, v in request.headers.items() if k.lower() not in _HOP_BY_HOP}
        headers |= more_headers or {}
        with contextlib.closing(
            http.client.HTTPSConnection(self._upstream.netloc, context=self._trust)
            if self.certificate
            else http.client.HTTPConnection(self._upstream.netloc)
        ) as connection:
            connection.request(request.method, request.target, request.body or None, headers)
            reply = connection.getresponse()
            kept = {k: v for k, v in reply.getheaders() if k.lower() not in _HOP_BY_HOP}
            if request.method == "HEAD" and (length := reply.getheader("Content-Length")):
                kept["Content-Length"] = length
            return Response(reply.status, reply.read(), kept)
