"""Looks for secrets in everything that Terraform and the provider have written on this machine."""

import base64
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from lives.checks import Rule, require


def _contents(folder: Path) -> Iterator[tuple[str, bytes]]:
    """A saved plan is a zip. Configuration is left out, since the test wrote it."""
    for path in folder.rglob("*"):
        if path.is_symlink() or not path.is_file() or path.suffix == ".tf":
            continue
        name = str(path.relative_to(folder))
        if not zipfile.is_zipfile(path):
            yield name, path.read_bytes()
            continue
        with zipfile.ZipFile(path) as archive:
            yield from ((f"{name}/{entry}", archive.read(entry)) for entry in archive.namelist())


def check_no_leak(folder: Path, secrets: Iterable[str]) -> None:
    """`folder` holds a workspace's states, plans, cache and the output of its commands."""
    plain = [secret.encode() for secret in secrets]
    forms = [*plain, *map(base64.b64encode, plain)]
    for name, content in _contents(folder):
        require(not any(form in content for form in forms), Rule.NO_LEAK, f"one is in {name}")
