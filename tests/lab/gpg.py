"""OpenPGP keys, made and judged by the real gpg."""

import re
import tempfile
from pathlib import Path

from lab.programs import run
from lab.repository import Repository

_AGENT_SETTINGS = """\
# The least count, so that the tests are quick.
s2k-count 65536
# The default format wraps a key file as text, which now and then drops a blank from the random
# salt. The agent then refuses its own new key with "Corrupted protection".
disable-extended-key-format
"""


class Gpg:
    """A key ring of its own, whose keys all have one passphrase.

    "plain" is one RSA key. "split" only certifies, and has a subkey to sign and one to encrypt.
    """

    passphrase = "open sesame, twice"

    def __init__(self) -> None:
        self._home = tempfile.TemporaryDirectory()  # a short path, for the agent's socket
        self.env = {"GNUPGHOME": self._home.name}
        Path(self._home.name, "gpg-agent.conf").write_text(_AGENT_SETTINGS)
        self("--quick-generate-key", "plain", "rsa2048", "sign")
        self("--quick-generate-key", "split", "ed25519", "cert")
        self("--quick-add-key", self.fingerprints("split")[0], "ed25519", "sign")
        self("--quick-add-key", self.fingerprints("split")[0], "cv25519", "encr")

    def __call__(self, *args: str) -> bytes:
        login = "--batch", "--pinentry-mode=loopback", "--passphrase", self.passphrase
        return run("gpg", *login, *args, env=self.env)

    def fingerprints(self, name: str) -> list[str]:
        """The primary key's, then its subkeys'."""
        listing = self("--with-colons", "--list-keys", name).decode()
        return re.findall(r"^fpr:+(\w+):", listing, re.MULTILINE)

    def signer_of(self, repository: Repository) -> str:
        git = "git", "--git-dir", repository.path
        run(*git, "verify-commit", "HEAD", env=self.env)
        return run(*git, "log", "-1", "--format=%GF", env=self.env).decode().strip()

    def close(self) -> None:
        run("gpgconf", "--kill", "gpg-agent", env=self.env)
        self._home.cleanup()
