"""A bare repository, read and changed behind the servers' backs as a colleague would."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lab.programs import ProgramError, run

# What hosted Git services allow. A test can turn one off with `git("config", ...)`.
_SETTINGS = """
[uploadpack]
allowFilter = true
allowAnySHA1InWant = true
[receive]
fsckObjects = true
autoGC = false
[http]
receivePack = true
[user]
name = Colleague
email = colleague@example.invalid
"""


@dataclass(frozen=True)
class Symlink:
    target: str


@dataclass(frozen=True)
class Commit:
    sha: str
    parents: list[str]
    author: str  # "Name <address>"
    message: str


def _data(content: str | bytes) -> bytes:
    raw = content.encode() if isinstance(content, str) else content
    return b"data %d\n%s\n" % (len(raw), raw)


def _change(path: str, content: str | bytes | Symlink | None) -> bytes:
    if content is None:
        return f"D {path}\n".encode()
    if isinstance(content, Symlink):
        return f"M 120000 inline {path}\n".encode() + _data(content.target)
    return f"M 100644 inline {path}\n".encode() + _data(content)


class Repository:
    """`root`/`name`.git, created if it is missing. Revisions default to the default branch."""

    def __init__(self, root: Path, name: str = "fleet", branch: str = "main") -> None:
        self.name = name
        self.branch = branch
        self.path = root / f"{name}.git"
        self._committing = threading.Lock()
        if not self.path.exists():
            run("git", "init", "--bare", "--template=", "--initial-branch", branch, self.path)
            with (self.path / "config").open("a") as config:
                config.write(_SETTINGS)

    def git(self, *args: str, stdin: bytes = b"") -> str:
        return run("git", "--git-dir", self.path, *args, stdin=stdin).decode()

    def commit(
        self,
        files: Mapping[str, str | bytes | Symlink | None],
        message: str = "Change files",
        branch: str | None = None,
    ) -> str:
        """Writes the files (None deletes one) and returns the hash. A new branch starts empty."""
        ref = f"refs/heads/{branch or self.branch}"
        with self._committing:
            script = f"commit {ref}\nmark :1\ncommitter Colleague <colleague@example.invalid> now\n"
            parent = self.tip(ref)
            return self.git(
                *("fast-import", "--quiet", "--date-format=now"),
                stdin=script.encode()
                + _data(message)
                + (f"from {parent}\n".encode() if parent else b"")
                + b"".join(_change(path, content) for path, content in files.items())
                + b"\nget-mark :1\n",
            ).strip()

    def create_branch(self, name: str, revision: str = "HEAD") -> None:
        self.git("branch", "--force", name, revision)

    def tag(self, name: str, revision: str = "HEAD", *, annotated: bool = False) -> None:
        self.git("tag", "--force", *(("--message", name) if annotated else ()), name, revision)

    def set_hook(self, name: str, script: str) -> None:
        """Installs a server-side hook, such as "pre-receive", given as shell commands."""
        hook = self.path / "hooks" / name
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(f"#!/bin/sh\n{script}\n")
        hook.chmod(0o755)

    def tip(self, revision: str = "HEAD") -> str | None:
        try:
            return self.git("rev-parse", "--verify", f"{revision}^{{commit}}").strip()
        except ProgramError:
            return None

    def paths(self, revision: str = "HEAD") -> list[str]:
        if not self.tip(revision):
            return []
        return self.git("ls-tree", "-r", "-z", "--name-only", revision).split("\0")[:-1]

    def read(self, path: str, revision: str = "HEAD") -> str:
        return self.git("cat-file", "blob", f"{revision}:{path}")

    def files(self, revision: str = "HEAD") -> dict[str, str]:
        return {path: self.read(path, revision) for path in self.paths(revision)}

    def log(self, revision: str = "HEAD") -> list[Commit]:
        """Newest first."""
        if not self.tip(revision):
            return []
        records = self.git("log", "-z", "--format=%H%n%P%n%an <%ae>%n%B", revision, "--")
        fields = (record.split("\n", 3) for record in records.split("\0")[:-1])
        return [Commit(sha, parents.split(), who, text) for sha, parents, who, text in fields]
