"""Just enough HTTP/2 (RFC 9113) to send one gRPC message, however large, without holding it."""

import socket
import struct

_DATA, _HEADERS, _SETTINGS, _PING, _WINDOW_UPDATE = 0, 1, 4, 6, 8
_END_STREAM = _ACK = 1
_END_HEADERS = 4
_INITIAL_WINDOW_SETTING = 4
_FRAME_BYTES = 16_384
_STREAM = 1


def send_zeros(socket_path: str, method: str, size: int) -> bytes:
    """Calls `method` with that many zero bytes. Returns the reply's last headers, undecoded."""
    fields = {":method": "POST", ":scheme": "http", ":path": method, ":authority": "localhost"}
    fields |= {"content-type": "application/grpc", "te": "trailers"}
    headers = "".join(f"\0{len(name):c}{name}{len(text):c}{text}" for name, text in fields.items())

    with socket.socket(socket.AF_UNIX) as server, server.makefile("rb") as replies:

        def send(kind: int, flags: int, stream: int, payload: bytes = b"") -> None:
            server.sendall(len(payload).to_bytes(3) + struct.pack(">BBI", kind, flags, stream))
            server.sendall(payload)

        server.settimeout(60)
        server.connect(socket_path)
        server.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        send(_SETTINGS, 0, 0)
        send(_HEADERS, _END_HEADERS, _STREAM, headers.encode())
        prefix = struct.pack(">BI", 0, size)
        send(_DATA, 0, _STREAM, prefix)

        sent, total = len(prefix), len(prefix) + size
        initial_window = 65_535
        granted = {0: initial_window, _STREAM: 0}  # stream 0 is the connection
        while True:
            allowed = min(total, granted[0], initial_window + granted[_STREAM])
            while sent < allowed:
                count = min(_FRAME_BYTES, allowed - sent)
                sent += count
                send(_DATA, _END_STREAM if sent == total else 0, _STREAM, bytes(count))
            length, kind, flags, stream = struct.unpack(">3sBBI", replies.read(9))
            payload = replies.read(int.from_bytes(length))
            if kind == _HEADERS and flags & _END_STREAM:
                return payload
            if kind == _WINDOW_UPDATE:
                granted[stream] += int.from_bytes(payload)
            elif kind == _PING and not flags & _ACK:
                send(_PING, _ACK, 0, payload)
            elif kind == _SETTINGS and not flags & _ACK:
                settings = dict(struct.iter_unpack(">HI", payload))
                initial_window = settings.get(_INITIAL_WINDOW_SETTING, initial_window)
                send(_SETTINGS, _ACK, 0)
