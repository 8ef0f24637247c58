"""JGit, the Git of Gerrit and of several hosts, behind the lab's HTTP and SSH servers.

JGit's program serves only git://, so the two fronts pass each conversation on to that. Everything
inside Git's protocol is JGit's own. Its HTTP servlet and Gerrit's SSH server are not run.
"""

import shlex
import socket
from pathlib import Path

from lab.git_http import GitHttpServer
from lab.git_ssh import GitSshServer
from lab.processes import LOOPBACK, Process, free_port, is_listening
from lab.programs import git_host_tool
from lab.web import Request, Response

_FLUSH = b"0000"

# Its arguments are the daemon's port, the service and the repository's path.
_SSH_BRIDGE = f"""
exec 3<>/dev/tcp/{LOOPBACK}/$1
request="git-$2 $3@host=lab@${{GIT_PROTOCOL:+@$GIT_PROTOCOL@}}"
printf '%04x%s' $((${{#request}} + 4)) "$request" | tr @ '\\0' >&3
cat <&0 >&3 2>/dev/null &
exec cat <&3
"""


def _packet(data: bytes) -> bytes:
    return b"%04x%s" % (len(data) + 4, data)


class JGit:
    """One daemon, which serves every repository below `base`. It runs no hooks."""

    def __init__(self, directory: Path, base: Path) -> None:
        self.port = free_port()
        self._base = base
        self._process = Process(
            [
                *(git_host_tool("java"), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
                *(f"-Duser.home={directory}", "-jar", git_host_tool("jgit"), "daemon"),
                *("--listen", LOOPBACK, "--port", str(self.port)),
                *("--export-all", "--enable", "receive-pack", base),
            ],
            directory / "jgit.log",
        )
        self._process.wait_until(lambda: is_listening(self.port))

    def close(self) -> None:
        self._process.close()

    def http_front(self, root: Path) -> GitHttpServer:
        return _HttpFront(root, self.port, self._path_of(root))

    def put_behind(self, server: GitSshServer, root: Path) -> None:
        bridge = shlex.join(["bash", "-c", _SSH_BRIDGE, "bridge", str(self.port)])
        server.serve_with(f'exec {bridge} $service {shlex.quote(self._path_of(root))}"$path"')

    def _path_of(self, root: Path) -> str:
        return f"/{root.relative_to(self._base)}"


class _HttpFront(GitHttpServer):
    def __init__(self, root: Path, port: int, prefix: str) -> None:
        self._daemon_port, self._prefix = port, prefix
        super().__init__(root)

    def _backend(self, http: Request, body: bytes) -> Response:
        repository, _, rest = http.path.partition(".git/")
        service = http.query.removeprefix("service=") or rest
        version = http.headers.get("Git-Protocol")
        request = f"{service} {self._prefix}{repository}.git\0host=lab\0"
        request += f"\0{version}\0" if version else ""
        with (
            socket.create_connection((LOOPBACK, self._daemon_port)) as daemon,
            daemon.makefile("rb") as replies,
        ):
            daemon.sendall(_packet(request.encode()))
            greeting = b""
            while (length := replies.read(4)) not in (_FLUSH, b""):
                greeting += length + replies.read(int(length, 16) - 4)
            daemon.sendall(body or _FLUSH)
            daemon.shutdown(socket.SHUT_WR)
            reply = replies.read()
        if http.method == "POST":
            return Response(200, reply, {"Content-Type": f"application/x-{service}-result"})
        preamble = _packet(f"# service={service}\n".encode()) + _FLUSH
        kind = f"application/x-{service}-advertisement"
        return Response(200, preamble + greeting + _FLUSH, {"Content-Type": kind})
