"""SSH key pairs, made by ssh-keygen."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from lab.programs import run


@dataclass(frozen=True)
class SshKey:
    path: Path

    @property
    def private(self) -> str:
        return self.path.read_text()

    @property
    def public(self) -> str:
        """The type and the base64 text, with no comment."""
        return " ".join(self.path.with_suffix(".pub").read_text().split()[:2])


def generate_key(
    directory: Path,
    key_type: str = "ed25519",
    *,
    bits: int | None = None,
    passphrase: str = "",
    key_format: str | None = None,
) -> SshKey:
    """`key_format` is "PEM" or "PKCS8"; the default is OpenSSH's own."""
    directory.mkdir(parents=True, exist_ok=True)
    path = Path(tempfile.mkdtemp(dir=directory)) / "key"
    bits = bits or (2048 if key_type == "rsa" else None)
    run(
        "ssh-keygen",
        *("-q", "-t", key_type, "-N", passphrase, "-C", "", "-a", "1", "-f", path),
        *(("-b", str(bits)) if bits else ()),
        *(("-m", key_format) if key_format else ()),
    )
    return SshKey(path)
