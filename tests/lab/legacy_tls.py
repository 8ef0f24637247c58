"""A TLS 1.2 server that lacks secure renegotiation (RFC 5746), as some load balancers do.

OpenSSL cannot leave that out, and GnuTLS's own server program cannot listen on loopback alone. So
this drives the GnuTLS library.
"""

import contextlib
import ctypes
import socket
import threading

from lab.pki import Certificate
from lab.processes import LOOPBACK

# From gnutls.h.
_SERVER = 1
_CERTIFICATE_CREDENTIALS = 1
_PEM = 1
_PRIORITIES = b"NORMAL:-VERS-ALL:+VERS-TLS1.2:%DISABLE_SAFE_RENEGOTIATION"


class LegacyTlsServer:
    """Answers "hello". For the path /renegotiate, it first asks the client to renegotiate."""

    def __init__(self, certificate: Certificate) -> None:
        self.renegotiated: list[bool] = []  # whether each client that was asked agreed
        self._tls = ctypes.CDLL("libgnutls.so.30")
        self._credentials = ctypes.c_void_p()
        self._tls.gnutls_certificate_allocate_credentials(ctypes.byref(self._credentials))
        self._tls.gnutls_certificate_set_x509_key_file(
            self._credentials, bytes(certificate.path), bytes(certificate.key_path), _PEM
        )
        self._listener = socket.create_server((LOOPBACK, 0))
        self.url = f"https://{LOOPBACK}:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):  # close() wakes accept() with an error
            while True:
                with self._listener.accept()[0] as connection:
                    self._serve(connection.fileno())

    def _serve(self, descriptor: int) -> None:
        tls, session = self._tls, ctypes.c_void_p()
        tls.gnutls_init(ctypes.byref(session), _SERVER)
        tls.gnutls_priority_set_direct(session, _PRIORITIES, None)
        tls.gnutls_credentials_set(session, _CERTIFICATE_CREDENTIALS, self._credentials)
        tls.gnutls_transport_set_int2(session, descriptor, descriptor)
        if tls.gnutls_handshake(session) == 0:
            request = ctypes.create_string_buffer(4096)
            tls.gnutls_record_recv(session, request, ctypes.c_size_t(len(request)))
            if b"/renegotiate" in request.raw:
                tls.gnutls_rehandshake(session)
                self.renegotiated.append(tls.gnutls_handshake(session) == 0)
            reply = b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\nConnection: close\r\n\r\nhello"
            tls.gnutls_record_send(session, reply, ctypes.c_size_t(len(reply)))
        tls.gnutls_deinit(session)
