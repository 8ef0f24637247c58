"""A proxy that breaks connections to an SSH server.

It cannot read SSH, so it counts turns in place of requests. A turn begins when a client connects,
and whenever a client sends after the server has.
"""

import contextlib
import random
import select
import socket
import struct
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lab.faults import NETWORK_FAULTS, Fault
from lab.processes import LOOPBACK


@dataclass(frozen=True)
class Turn:
    connection: int  # from 1
    number: int  # from 1, within the connection


@dataclass
class _Rule:
    fault: Fault
    matches: Callable[[Turn], bool]
    remaining: int


class SshFaultProxy:
    """Has FaultProxy's methods. It cannot tell Flux from the provider, so let Flux go around it.

    At a connection's first turn, THROTTLE turns the client away as OpenSSH does. SSH has no other
    answer like an HTTP status, so later that is a reset, as SERVER_ERROR always is.

    `proxy_url` is an HTTP proxy that leads to the same server, whatever host it is asked for.
    """

    def __init__(self, upstream_port: int) -> None:
        self.stall_seconds = 600.0
        self.injected: list[tuple[Fault, Turn]] = []
        self.turns: list[Turn] = []
        self._upstream_port = upstream_port
        self._lock = threading.Lock()
        self._rules: list[_Rule] = []
        self._connections = 0
        self._closed = threading.Event()
        self._listeners: list[socket.socket] = []
        self.randomize(seed=0, rate=0)
        self.port = self._listen(expects_connect=False)
        self.proxy_url = f"http://{LOOPBACK}:{self._listen(expects_connect=True)}"

    def inject(
        self, fault: Fault, matches: Callable[[Turn], bool] = lambda _: True, times: int = 1
    ) -> None:
        self._rules.append(_Rule(fault, matches, times))

    def randomize(self, seed: int, rate: float, faults: Sequence[Fault] = NETWORK_FAULTS) -> None:
        """A turn's fate depends on the seed, its number, and how many connections came before."""
        self._seed, self._rate, self._faults = seed, rate, faults
        self._connections_before = self._connections

    def heal(self) -> None:
        with self._lock:
            self._rules.clear()
            self._rate = 0

    def close(self) -> None:
        self._closed.set()
        for listener in self._listeners:
            with contextlib.suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)
            listener.close()

    def _listen(self, *, expects_connect: bool) -> int:
        listener = socket.create_server((LOOPBACK, 0))
        self._listeners.append(listener)

        def accept() -> None:
            with contextlib.suppress(OSError):  # close() wakes accept() with an error
                while True:
                    arguments = listener.accept()[0], expects_connect
                    threading.Thread(target=self._serve, args=arguments, daemon=True).start()

        threading.Thread(target=accept, daemon=True).start()
        port: int = listener.getsockname()[1]
        return port

    def _serve(self, client: socket.socket, expects_connect: bool) -> None:
        with self._lock:
            self._connections += 1
            first = Turn(self._connections, 1)
        with client, contextlib.suppress(OSError):
            if expects_connect:
                client.recv(4096)
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            fault = self._choose(first)
            if fault is Fault.THROTTLE:
                client.sendall(b"Not allowed at this time\r\n")
                client.recv(4096)  # closing with its greeting unread would be a reset
                return
            with socket.create_connection((LOOPBACK, self._upstream_port)) as server:
                if self._relay(client, server, first, fault):
                    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    def _relay(
        self, client: socket.socket, server: socket.socket, turn: Turn, fault: Fault | None
    ) -> bool:
        """Returns whether a fault ended the connection."""
        for end in client, server:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        answered = False
        while fault in (None, Fault.TRUNCATE, Fault.LOST_REPLY):
            source = select.select([client, server], [], [])[0][0]
            if not (data := source.recv(1 << 16)):
                return False
            if source is server:
                if fault:
                    client.sendall(data[: len(data) // 2] if fault is Fault.TRUNCATE else b"")
                    return True
                client.sendall(data)
                answered = True
                continue
            if answered:
                turn, answered = Turn(turn.connection, turn.number + 1), False
                fault = self._choose(turn)
            if fault in (None, Fault.TRUNCATE, Fault.LOST_REPLY):
                server.sendall(data)
        if fault is Fault.STALL:
            self._closed.wait(self.stall_seconds)
        return True

    def _choose(self, turn: Turn) -> Fault | None:
        with self._lock:
            self.turns.append(turn)
            connection = turn.connection - self._connections_before
            dice = random.Random(f"{self._seed} {connection} {turn.number}")
            if rule := next((r for r in self._rules if r.remaining and r.matches(turn)), None):
                rule.remaining -= 1
                fault = rule.fault
            elif dice.random() < self._rate:
                fault = dice.choice(self._faults)
            else:
                return None
            self.injected.append((fault, turn))
            return fault
