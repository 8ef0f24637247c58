"""Fetches what a GitRepository names, with the real `git`."""

import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from lab.kube_api import Object
from lab.processes import LOOPBACK
from lab.programs import ProgramError, run
from lab.stand_in.semver import newest_match
from lab.stand_in.status import Failure

# What git and ssh print, and what source-controller says in the same case.
_TRANSLATIONS = {
    r"couldn't find remote ref (\S+)": 'couldn\'t find remote ref "{0}"',
    r"could not read Username|Authentication failed": "authentication required",
    r"error: 403": "authorization failed",
    r"repository '.*' not found|not appear to be a git repository": "repository not found",
    r"certificate": "tls: failed to verify certificate: x509: "
    "certificate signed by unknown authority",
    r"IDENTIFICATION HAS CHANGED": "ssh: handshake failed: knownhosts: key mismatch",
    r"Host key verification failed": "ssh: handshake failed: knownhosts: key is unknown",
    r"Permission denied": "ssh: handshake failed: ssh: unable to authenticate, "
    "attempted methods [none publickey], no supported methods remain",
    r"Connection refused|Failed to connect": "dial tcp {address}: connect: connection refused",
}


def checkout_failure(why: str) -> Failure:
    return Failure("GitOperationFailed", f"failed to checkout and determine revision: {why}")


class Checkout:
    """A local copy for one spec of one GitRepository."""

    def __init__(self, directory: Path, spec: Object) -> None:
        self._git_dir = directory
        self._spec = spec
        if not directory.exists():
            run("git", "init", "--bare", "--template=", directory)

    def fetch(self, credentials: Mapping[str, str]) -> str:
        """Returns the revision, spelled as Flux does."""
        ref = self._spec.get("ref", {})
        if commit := ref.get("commit"):
            self._fetch(credentials, f"refs/heads/{ref.get('branch', '*')}")
            label, target = ref.get("name") or ref.get("branch"), commit
        elif ref.get("semver") and not ref.get("name") and not ref.get("tag"):
            self._fetch(credentials, "refs/tags/*", "--depth=1")
            if not (label := newest_match(self._git("tag").split(), ref["semver"])):
                raise checkout_failure(f"no match found for semver: {ref['semver']}")
            target = f"refs/tags/{label}"
        else:
            label = ref.get("name") or ref.get("tag") or ref.get("branch") or "master"
            prefix = "" if ref.get("name") else "refs/tags/" if ref.get("tag") else "refs/heads/"
            target = prefix + label
            self._fetch(credentials, target, "--depth=1")
        try:
            sha = self._git("rev-parse", "--verify", f"{target}^{{commit}}").strip()
        except ProgramError as error:
            why = f"unable to resolve commit object for '{target}': object not found"
            raise checkout_failure(why) from error
        return f"{label}@sha1:{sha}" if label else f"sha1:{sha}"

    def subject(self, sha: str) -> str:
        return self._git("log", "-1", "--format=%s", sha).strip()

    def export(self, sha: str, destination: Path) -> None:
        """Writes the commit's files, or those of them that `sparseCheckout` names."""
        destination.mkdir(parents=True)
        tree = ("-C", str(destination), "--work-tree", ".")
        self._git(*tree, "read-tree", "--reset", "-u", sha)
        if sparse := self._spec.get("sparseCheckout"):
            outside = [f":(exclude){folder}" for folder in sparse]
            self._git(*tree, "rm", "-rfq", "--ignore-unmatch", "--", *outside)
        (self._git_dir / "index").unlink()

    def _fetch(self, credentials: Mapping[str, str], ref: str, *options: str) -> None:
        url = self._spec["url"]
        parts = urlsplit(url)
        if parts.hostname not in (LOOPBACK, "localhost"):
            why = f"dial tcp: lookup {parts.hostname}: no such host"
            raise checkout_failure(f"unable to clone '{url}': {why}")
        try:
            self._git(
                "fetch", "--prune", "--no-tags", *options, url, f"+{ref}:{ref}", env=credentials
            )
        except ProgramError as error:
            why = str(error)
            for pattern, translation in _TRANSLATIONS.items():
                if found := re.search(pattern, why):
                    address = f"{parts.hostname}:{parts.port}"
                    why = translation.format(*found.groups(), address=address)
                    break
            raise checkout_failure(f"unable to clone '{url}': {why}") from error

    def _git(self, *args: str, env: Mapping[str, str] | None = None) -> str:
        options = ("--git-dir", self._git_dir, "-c", "maintenance.auto=false")
        return run("git", *options, *args, env=env).decode()
