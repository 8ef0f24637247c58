"""A real Gitea, for what a hosting service adds to Git: deploy keys, protection, a registry."""

import base64
import contextlib
import http.client
import json
import os
import secrets
import shutil
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any

from lab.pki import Authority
from lab.processes import LOOPBACK, Process, free_port, is_listening, loopback_only
from lab.programs import ProgramError, tool
from lab.registry import Registry
from lab.repository import Repository
from lab.ssh_keys import SshKey, generate_key

_NOBODY = 65534

_SETTINGS = """
RUN_MODE = prod
[server]
HTTP_ADDR = {host}
HTTP_PORT = {port}
DOMAIN = {host}
OFFLINE_MODE = true
START_SSH_SERVER = true
BUILTIN_SSH_SERVER_USER = git
SSH_LISTEN_HOST = {host}
SSH_PORT = {ssh_port}
SSH_SERVER_HOST_KEYS = {host_key}
[ssh.minimum_key_sizes]
RSA = 2047
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[repository]
ROOT = {home}/repositories
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = false
[oauth2]
ENABLED = false
[cron.update_checker]
ENABLED = false
"""


class Gitea:
    """Serves HTTP and SSH. `username` is an administrator, and owns every repository."""

    username = "owner"

    def __init__(self, authority: Authority) -> None:
        self._authority = authority
        self.port, self.ssh_port = free_port(), free_port()
        self.url = f"http://{LOOPBACK}:{self.port}"
        self.password = secrets.token_hex(12)
        # Gitea refuses to run as root. Its user may be unable to reach the test's folder or the
        # tools, so it gets a folder of its own with a copy of the program.
        self._user = _NOBODY if os.getuid() == 0 else None
        with contextlib.ExitStack() as cleanup:
            self._home = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="gitea-")))
            self._prepare_home()
            self._administer("migrate")
            self._administer(
                *("admin", "user", "create", "--admin", "--must-change-password=false"),
                *("--username", self.username, "--password", self.password),
                *("--email", "owner@example.invalid"),
            )
            server = self._start("web")
            cleanup.callback(server.close)
            server.wait_until(lambda: is_listening(self.ssh_port) and self.api("GET", "/version"))
            self._cleanup = cleanup.pop_all()

    def close(self) -> None:
        self._cleanup.close()

    @cached_property
    def registry(self) -> Registry:
        """Gitea's OCI registry, over HTTP. It asks for a token, which it gives for the password."""
        owner = "artifacts"  # anyone may pull from an owner that is not private
        self.api("POST", "/orgs", {"username": owner, "visibility": "private"})
        registry = Registry(self.url, self._authority, self.username, self.password, owner)
        self._cleanup.callback(registry.close)
        return registry

    def create_repository(self, name: str, *, with_readme: bool = False) -> Repository:
        """A private repository. Use the result only to read: Gitea must make every change."""
        settings = {"private": True, "default_branch": "main", "auto_init": with_readme}
        self.api("POST", "/user/repos", {"name": name, **settings})
        return Repository(self._home / "repositories" / self.username, name)

    def http_url_of(self, repository: Repository) -> str:
        return f"{self.url}/{self.username}/{repository.name}.git"

    def ssh_url_of(self, repository: Repository) -> str:
        return f"ssh://git@{LOOPBACK}:{self.ssh_port}/{self.username}/{repository.name}.git"

    def add_deploy_key(
        self, repository: Repository, key: SshKey, *, read_only: bool = False
    ) -> None:
        settings = {"title": secrets.token_hex(4), "key": key.public, "read_only": read_only}
        self.api("POST", f"/repos/{self.username}/{repository.name}/keys", settings)

    def protect_branch(self, repository: Repository, branch: str = "main", **rules: object) -> None:
        """Forbids pushes, unless `rules`, which are fields of Gitea's API, say otherwise."""
        path = f"/repos/{self.username}/{repository.name}/branch_protections"
        self.api("POST", path, {"rule_name": branch, **rules})

    def api(self, method: str, path: str, body: object = None) -> Any:
        """A call to /api/v1, as the administrator."""
        login = base64.b64encode(f"{self.username}:{self.password}".encode()).decode()
        headers = {"Authorization": f"Basic {login}", "Content-Type": "application/json"}
        with contextlib.closing(http.client.HTTPConnection(LOOPBACK, self.port)) as connection:
            connection.request(method, f"/api/v1{path}", json.dumps(body or {}), headers)
            reply = connection.getresponse()
            text = reply.read()
        if reply.status >= 300:
            raise RuntimeError(f"Gitea answered {method} {path} with {reply.status}: {text!r}")
        return json.loads(text or "null")

    def _prepare_home(self) -> None:
        shutil.copy(tool("gitea"), self._home / "gitea")
        host_key = generate_key(self._home, "ecdsa")
        self.known_hosts = f"[{LOOPBACK}]:{self.ssh_port} {host_key.public}\n"
        (self._home / "app.ini").write_text(
            _SETTINGS.format(
                host=LOOPBACK,
                port=self.port,
                ssh_port=self.ssh_port,
                host_key=host_key.path,
                home=self._home,
            )
        )
        if self._user:
            for path in self._home, *self._home.rglob("*"):
                os.chown(path, self._user, self._user)

    def _start(self, *args: str) -> Process:
        return Process(
            [self._home / "gitea", "--work-path", self._home, "-c", self._home / "app.ini", *args],
            self._home / f"{args[0]}.log",
            env={
                **loopback_only(),
                "HOME": str(self._home),
                "PATH": os.defpath,
                "GIT_CONFIG_GLOBAL": str(self._home / "data/home/.gitconfig"),  # Gitea writes it
            },
            user=self._user,
        )

    def _administer(self, *args: str) -> None:
        with contextlib.closing(self._start(*args)) as command:
            if command.wait(180):
                raise ProgramError(command.output()[-3000:])
