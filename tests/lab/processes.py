"""Background programs that cannot outlive the test run."""

import contextlib
import http.client
import os
import signal
import socket
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from lab.programs import ProgramError, clean_environment, tool
from lab.waiting import wait_until

LOOPBACK = "127.0.0.1"

# Standard input is a pipe that only we hold open. However we end, SIGKILL included, the pipe
# closes, and the watcher kills its own process group: the program and all that it started.
_TETHER = 'exec 3<&0 </dev/null; (read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-'


def free_port() -> int:
    """A port for a program that cannot choose its own.

    The port is left in TIME_WAIT. For a minute the kernel then gives it to nobody else, while a
    server that sets SO_REUSEADDR can still bind it, so parallel test runs do not collide.
    """
    with socket.create_server((LOOPBACK, 0)) as listener:
        port: int = listener.getsockname()[1]
        with socket.create_connection((LOOPBACK, port)):
            listener.accept()[0].close()
    return port


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def loopback_only() -> dict[str, str]:
    """Variables that send a program's traffic for any other host to a closed port."""
    closed = f"{LOOPBACK}:{free_port()}"
    return {
        "http_proxy": f"http://{closed}",
        "https_proxy": f"http://{closed}",
        "all_proxy": f"socks5://{closed}",
        "no_proxy": f"{LOOPBACK},localhost",
    }


def flags(**values: object) -> list[str]:
    """flags(data_dir="x") is ["--data-dir=x"]."""
    return [f"--{name.replace('_', '-')}={value}" for name, value in values.items()]


class Process:
    """A program in a process group of its own, with its output appended to `log`."""

    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        *,
        error_log: Path | None = None,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        user: int | None = None,
    ) -> None:
        self.name = Path(command[0]).name
        self.log = log
        with log.open("ab") as output, (error_log or log).open("ab") as errors:
            self._child = subprocess.Popen(
                ["/bin/sh", "-c", _TETHER, "tether", tool(command[0]), *command[1:]],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=errors,
                cwd=cwd or log.parent,
                env={**clean_environment(), **(env or {})},
                process_group=0,
                user=user,
                group=user,
            )
        self.pid = self._child.pid

    @property
    def exit_code(self) -> int | None:
        return self._child.poll()

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def wait_until(self, ready: Callable[[], object]) -> None:
        """Waits for start-up, and fails at once, with the log, if the program exits."""

        def started() -> object:
            if self.exit_code is not None:
                raise ProgramError(f"{self.name} exited:\n{self.output()[-3000:]}")
            with contextlib.suppress(OSError, http.client.HTTPException):
                return ready()
            return False

        wait_until(started, f"{self.name} to start (see {self.log})", timeout=180)

    def wait(self, timeout: float) -> int:
        return self._child.wait(timeout)

    def interrupt(self) -> None:
        """Signals the whole group, as Ctrl-C in a terminal does."""
        os.killpg(self.pid, signal.SIGINT)

    def close(self) -> None:
        """Kills the group. The state is disposable, and a polite stop can take a minute."""
        assert self._child.stdin
        if not self._child.stdin.closed:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self._child.stdin.close()
        self._child.wait()
