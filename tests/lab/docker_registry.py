"""Docker's registry, the reference server for OCI artifacts."""

import contextlib
import ctypes
import json
import secrets
from pathlib import Path

from lab.kube_api import Object
from lab.pki import Authority
from lab.processes import LOOPBACK, Process, free_port, is_listening, loopback_only
from lab.registry import Registry


def _bcrypt(password: str) -> str:
    """The registry takes no other hash, and checks it for each request, so the cost is lowest."""
    crypt = ctypes.CDLL("libcrypt.so.1").crypt
    crypt.restype = ctypes.c_char_p
    return str(crypt(password.encode(), f"$2b$04${secrets.token_hex(11)}".encode()).decode())


class DockerRegistry(Registry):
    """With `authenticated`, every request needs `username` and `password`, sent as Basic."""

    def __init__(
        self, directory: Path, authority: Authority, *, tls: bool, authenticated: bool
    ) -> None:
        port = free_port()
        self._accounts = directory / "htpasswd"
        self.username = "fleet"
        self.change_password()
        settings: Object = {
            "version": "0.1",
            "storage": {
                "filesystem": {"rootdirectory": str(directory / "data")},
                "maintenance": {"uploadpurging": {"enabled": False}},
            },
            "http": {"addr": f"{LOOPBACK}:{port}", "secret": secrets.token_hex(12)},
        }
        if tls:
            served = authority.server()
            settings["http"]["tls"] = {"certificate": str(served.path), "key": str(served.key_path)}
        if authenticated:
            settings["auth"] = {"htpasswd": {"realm": "lab", "path": str(self._accounts)}}
        (directory / "config.yml").write_text(json.dumps(settings))
        command = ["docker-registry", "serve", "config.yml"]
        with contextlib.ExitStack() as cleanup:
            server = Process(command, directory / "registry.log", env=loopback_only())
            cleanup.callback(server.close)
            server.wait_until(lambda: is_listening(port))
            url = f"{'https' if tls else 'http'}://{LOOPBACK}:{port}"
            super().__init__(url, authority, self.username, self.password)
            self._cleanup = cleanup.pop_all()

    def change_password(self) -> None:
        """Sets a new `password`. From now on the old one is refused."""
        self.password = secrets.token_hex(12)
        draft = self._accounts.with_suffix(".new")
        draft.write_text(f"{self.username}:{_bcrypt(self.password)}\n")
        draft.replace(self._accounts)

    def close(self) -> None:
        super().close()
        self._cleanup.close()
