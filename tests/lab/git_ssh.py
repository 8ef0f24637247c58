"""Git over a real OpenSSH server."""

import os
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from lab.processes import LOOPBACK, Process, free_port, is_listening
from lab.programs import clean_environment, git_host_tool
from lab.repository import Repository
from lab.ssh_keys import SshKey, generate_key

# The only command that a key can run. Its argument is the key's access, "read" or "write".
_GATE = """#!/bin/sh
export {environment}
path=${{SSH_ORIGINAL_COMMAND#* \\'}}
path=${{path%\\'}}
case $1:$SSH_ORIGINAL_COMMAND in
  *..*) kind=denied ;;
  *:"git-upload-pack '"*) kind=fetches service=upload-pack ;;
  write:"git-receive-pack '"*) kind=pushes service=receive-pack ;;
  *) kind=denied ;;
esac
[ -n "$LAB_STAND_IN" ] || echo $kind >>{sessions}
[ $kind != denied ] || {{ echo "ERROR: This key has no permission to do that." >&2; exit 1; }}
cd {root} || exit
{serve}
"""
# As a hosting service does, this takes a path to mean the same with or without its first slash.
_SERVE = 'exec git $service "./${path#/}"'


class GitSshServer:
    """Serves every repository under `root`. `key` may read and write.

    `host_keys` are keys, or types to generate. `options` are sshd_config settings, such as
    {"HostKeyAlgorithms": "rsa-sha2-512"}. Each name in `users` logs in as whoever runs the tests,
    through nss_wrapper, so no account is needed. `newest` runs OpenSSH 10 in place of Debian's.
    """

    def __init__(
        self,
        directory: Path,
        root: Path,
        *,
        host_keys: Sequence[str | SshKey],
        options: Mapping[str, str] | None,
        users: Sequence[str],
        newest: bool = False,
    ) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self._directory = directory
        self._options = options or {}
        self._authorized: dict[str, str] = {}
        self._sessions = directory / "sessions"
        self._sessions.touch()
        self._root = root
        self._program = git_host_tool("sshd") if newest else "sshd"
        self._empty_folder = "/var/empty" if newest else "/run/sshd"  # each is compiled in
        self.serve_with(_SERVE)
        self._write_accounts(users)
        self.key = generate_key(directory)
        self.authorize(self.key)
        self._start(host_keys)

    def url_of(self, repository: Repository, user: str = "git") -> str:
        return f"ssh://{user}@{LOOPBACK}:{self.port}/{repository.name}.git"

    @property
    def known_hosts(self) -> str:
        return "".join(f"[{LOOPBACK}]:{self.port} {key.public}\n" for key in self.host_keys)

    @property
    def counts(self) -> Counter[str]:
        """Sessions by kind: "fetches", "pushes" and "denied". The stand-in's are left out.

        Listing refs opens the same kind of session as fetching or pushing does.
        """
        return Counter(self._sessions.read_text().split())

    def log(self) -> str:
        """Names the user, the key and the algorithms of each login."""
        return self._process.output()

    def authorize(self, key: SshKey, *, read_only: bool = False) -> None:
        self._authorized[key.public] = "read" if read_only else "write"
        self._write_authorized_keys()

    def revoke(self, key: SshKey) -> None:
        del self._authorized[key.public]
        self._write_authorized_keys()

    def replace_host_keys(self, host_keys: Sequence[str | SshKey]) -> None:
        """Restarts on the same port."""
        self.close()
        self._start(host_keys)

    def close(self) -> None:
        self._process.close()

    def serve_with(self, script: str) -> None:
        """Runs these shell commands in `root` in place of Git, with $service and $path set."""
        gate = self._directory / "gate"
        gate.write_text(
            _GATE.format(
                environment=shlex.join(f"{k}={v}" for k, v in clean_environment().items()),
                sessions=shlex.quote(str(self._sessions)),
                root=shlex.quote(str(self._root)),
                serve=script,
            )
        )

    def _write_accounts(self, users: Sequence[str]) -> None:
        uid, gid = os.getuid(), os.getgid()
        lines = [f"{name}:*:{uid}:{gid}::{self._directory}:/bin/sh\n" for name in users]
        if uid == 0:
            # As root, sshd drops into this account and folder. Its service would make the folder.
            lines.append("sshd:*:65534:65534::/run/sshd:/bin/false\n")
            Path(self._empty_folder).mkdir(mode=0o755, exist_ok=True)
        (self._directory / "passwd").write_text("".join(lines))
        (self._directory / "group").write_text(f"lab:*:{gid}:\n")

    def _write_authorized_keys(self) -> None:
        (self._directory / "authorized_keys").write_text(
            "".join(
                f'restrict,command="/bin/sh gate {access}" {key}\n'
                for key, access in self._authorized.items()
            )
        )

    def _start(self, host_keys: Sequence[str | SshKey]) -> None:
        self.host_keys = [
            generate_key(self._directory, key) if isinstance(key, str) else key for key in host_keys
        ]
        settings = {
            "ListenAddress": f"{LOOPBACK}:{self.port}",
            "AuthorizedKeysFile": "authorized_keys",
            "AuthenticationMethods": "publickey",
            "PasswordAuthentication": "no",
            "KbdInteractiveAuthentication": "no",
            "AcceptEnv": "GIT_PROTOCOL LAB_STAND_IN",
            "LogLevel": "DEBUG1",
            "MaxStartups": "100",
            "PidFile": "none",
            "StrictModes": "no",
            **self._options,
        }
        config = self._directory / "sshd_config"
        config.write_text(
            "".join(f"{name} {value}\n" for name, value in settings.items())
            + "".join(f'HostKey "{key.path}"\n' for key in self.host_keys)
        )
        log = self._directory / "sshd.log"
        self._process = Process(
            [self._program, "-D", "-E", log, "-f", config],
            log,
            env={
                "LD_PRELOAD": "libnss_wrapper.so",
                "NSS_WRAPPER_PASSWD": str(self._directory / "passwd"),
                "NSS_WRAPPER_GROUP": str(self._directory / "group"),
            },
        )
        self._process.wait_until(lambda: is_listening(self.port))
