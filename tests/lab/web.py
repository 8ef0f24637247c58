"""A small HTTP or HTTPS server on loopback, which the lab's web servers build on."""

import contextlib
import http.server
import socket
import ssl
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from email.message import Message
from typing import Any

from lab.pki import Certificate
from lab.processes import LOOPBACK


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: str
    headers: Message
    body: bytes

    @property
    def target(self) -> str:
        return f"{self.path}?{self.query}" if self.query else self.path


@dataclass
class Response:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


class Exchange(http.server.BaseHTTPRequestHandler):
    """One connection. A server that needs the socket itself overrides WebServer.serve."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "WebServer"

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def reply(self, response: Response) -> None:
        self.send_response_only(response.status)
        for name, value in {"Content-Length": str(len(response.body)), **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(response.body)

    def _read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline().split(b";")[0] or b"0", 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        while self.rfile.readline().strip():  # trailers
            pass
        return b"".join(chunks)

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        self.server.serve(Request(self.command, path, query, self.headers, self._read_body()), self)

    do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_GET


class WebServer(http.server.ThreadingHTTPServer):
    """Answers each request with `respond`, over TLS if it has a certificate."""

    request_queue_size = 128

    def __init__(
        self, respond: Callable[[Request], Response], certificate: Certificate | None = None
    ) -> None:
        super().__init__((LOOPBACK, 0), Exchange)
        self.port = self.server_port
        self.url = f"{'https' if certificate else 'http'}://{LOOPBACK}:{self.port}"
        self.closed = threading.Event()
        self._respond = respond
        self._connections: set[socket.socket] = set()
        self._tls: ssl.SSLContext | None = None
        if certificate:
            self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self._tls.load_cert_chain(certificate.path, certificate.key_path)
        threading.Thread(target=self._accept, daemon=True).start()

    def serve(self, request: Request, exchange: Exchange) -> None:
        exchange.reply(self._respond(request))

    def close(self) -> None:
        """Stops listening and drops every connection, as a server that has died does."""
        self.closed.set()
        for connection in [self.socket, *self._connections]:
            with contextlib.suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)
        self.server_close()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):  # close() wakes accept() with an error
            while True:
                self.process_request(*self.get_request())

    def finish_request(self, request: Any, client_address: Any) -> None:
        # The handshake happens here, on the connection's thread, so a slow client blocks no other.
        with self._tls.wrap_socket(request, server_side=True) if self._tls else request as stream:
            self._connections.add(stream)
            try:
                super().finish_request(stream, client_address)
            finally:
                self._connections.discard(stream)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # clients may hang up, or distrust us
            super().handle_error(request, client_address)
