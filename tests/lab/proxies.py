"""Real forward proxies: tinyproxy for HTTP and CONNECT, and microsocks for SOCKS5."""

import re
import secrets
from pathlib import Path

from lab.processes import LOOPBACK, Process, free_port, is_listening


class Proxy:
    """`scheme` is "http" or "socks5". With `authenticated`, `url` holds the login it demands.

    Without `tunnels`, an HTTP proxy answers CONNECT with 403.
    """

    def __init__(self, directory: Path, scheme: str, *, authenticated: bool, tunnels: bool) -> None:
        self._tunnels = tunnels
        self.port = free_port()
        self.username = "proxyuser" if authenticated else ""
        self.password = secrets.token_hex(12) if authenticated else ""
        self.address = f"{scheme}://{LOOPBACK}:{self.port}"
        login = f"{self.username}:{self.password}@" if authenticated else ""
        self.url = self.address.replace("://", f"://{login}")
        command = {"http": self._tinyproxy, "socks5": self._microsocks}[scheme](directory)
        self._process = Process(command, directory / "proxy.log")
        self._process.wait_until(lambda: is_listening(self.port))

    @property
    def ports_reached(self) -> list[int]:
        """The destination port of each connection that was asked of it."""
        pattern = r"(?:connected to |Request .*: \w+ (?:http://)?)[\w.]+:(\d+)"
        return [int(port) for port in re.findall(pattern, self._process.output())]

    def close(self) -> None:
        self._process.close()

    def _tinyproxy(self, directory: Path) -> list[str]:
        # Bind makes loopback the source of its connections, so it can reach nothing else.
        settings = [f"Listen {LOOPBACK}", f"Bind {LOOPBACK}", f"Port {self.port}", "Timeout 600"]
        settings += ["LogLevel Connect", "MaxClients 100"]
        if not self._tunnels:
            settings.append("ConnectPort 0")
        if self.username:
            settings.append(f"BasicAuth {self.username} {self.password}")
        (directory / "tinyproxy.conf").write_text("\n".join(settings) + "\n")
        return ["tinyproxy", "-d", "-c", "tinyproxy.conf"]

    def _microsocks(self, directory: Path) -> list[str]:
        login = ["-u", self.username, "-P", self.password] if self.username else []
        return ["microsocks", "-i", LOOPBACK, "-b", LOOPBACK, "-p", str(self.port), *login]
