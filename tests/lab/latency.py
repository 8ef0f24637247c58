"""Distance between a program and a server, which loopback does not have."""

import asyncio
import contextlib
import os
import socket
import threading
from collections.abc import Iterator
from pathlib import Path

from lab.processes import LOOPBACK

# A program that has this in its environment is far from the servers, as are those that it starts.
FAR_AWAY = {"LAB_FAR_AWAY": "1"}


class SlowLink:
    """A TCP relay to a port on loopback, which adds `round_trip` seconds to every round trip.

    TCP's own handshake costs one too. Bandwidth has no limit, and there is no slow start.

    Flux in the cluster must use the same Git URL as the program that bootstraps it. With
    `only_far_away`, the link therefore delays only the programs that were given FAR_AWAY.
    """

    def __init__(self, upstream_port: int, round_trip: float, *, only_far_away: bool = False):
        self.connections = 0  # that were delayed
        self._upstream_port = upstream_port
        self._round_trip = round_trip
        self._only_far_away = only_far_away
        listener = socket.create_server((LOOPBACK, 0), backlog=1024)
        self.port: int = listener.getsockname()[1]
        self._loop = asyncio.new_event_loop()
        self._closed = asyncio.Event()
        self._relays: set[asyncio.Task[None]] = set()  # the loop refers to its tasks only weakly
        self._thread = threading.Thread(target=self._run, args=[listener], daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closed.set)
        self._thread.join()

    def _run(self, listener: socket.socket) -> None:
        async def serve() -> None:
            server = await asyncio.start_server(self._accept, sock=listener, backlog=1024)
            await self._closed.wait()
            server.close()

        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(serve())

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        relay = asyncio.create_task(self._relay(reader, writer))
        self._relays.add(relay)
        relay.add_done_callback(self._relays.discard)

    async def _relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        began = self._loop.time()
        client_port = writer.get_extra_info("peername")[1]
        is_far = not self._only_far_away or _is_far_away(client_port, self.port)
        self.connections += is_far
        one_way = self._round_trip / 2 if is_far else 0
        # The client may send once SYN and SYN-ACK have crossed, and the server once the ACK has.
        from_client = _Direction(reader, one_way, not_before=began + 2 * one_way)
        with contextlib.closing(writer), contextlib.suppress(OSError):
            await asyncio.sleep(began + 3 * one_way - self._loop.time())
            replies, server = await asyncio.open_connection(LOOPBACK, self._upstream_port)
            with contextlib.closing(server):
                from_server = _Direction(replies, one_way)
                await asyncio.gather(
                    from_client.deliver(server), from_server.deliver(writer), return_exceptions=True
                )


class _Direction:
    """One half of a connection. It keeps reading, so that many pieces can be on their way."""

    def __init__(self, source: asyncio.StreamReader, delay: float, not_before: float = 0) -> None:
        self._loop = asyncio.get_running_loop()
        self._on_the_way: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()
        self._reading = asyncio.create_task(self._read(source, delay, not_before))

    async def deliver(self, target: asyncio.StreamWriter) -> None:
        while True:
            due, piece = await self._on_the_way.get()
            await asyncio.sleep(due - self._loop.time())
            if not piece:
                target.write_eof()
                return
            target.write(piece)
            await target.drain()

    async def _read(self, source: asyncio.StreamReader, delay: float, not_before: float) -> None:
        while True:
            try:
                piece = await source.read(1 << 20)
            except OSError:
                piece = b""
            self._on_the_way.put_nowait((max(self._loop.time(), not_before) + delay, piece))
            if not piece:
                return


def _is_far_away(client_port: int, server_port: int) -> bool:
    """Whether a descendant of this process that has FAR_AWAY holds that connection."""
    ports = [f"{client_port:04X}", f"{server_port:04X}"]
    rows = (line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:])
    sockets = {f"socket:[{row[9]}]" for row in rows if [row[1][-4:], row[2][-4:]] == ports}
    marks = {f"{name}={value}".encode() for name, value in FAR_AWAY.items()}
    for process in _descendants(Path("/proc/self")):
        with contextlib.suppress(OSError):  # it has ended
            is_marked = marks <= set((process / "environ").read_bytes().split(b"\0"))
            if is_marked and not sockets.isdisjoint(_open_files(process)):
                return True
    return False


def _descendants(process: Path) -> Iterator[Path]:
    with contextlib.suppress(OSError):
        for thread in (process / "task").iterdir():
            with contextlib.suppress(OSError):
                for child in (thread / "children").read_text().split():
                    yield Path("/proc", child)
                    yield from _descendants(Path("/proc", child))


def _open_files(process: Path) -> Iterator[str]:
    for descriptor in (process / "fd").iterdir():
        with contextlib.suppress(OSError):
            yield os.readlink(descriptor)
