"""Private certificate authorities."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from lab.processes import LOOPBACK
from lab.programs import run

_AUTHORITY = ("basicConstraints=critical,CA:TRUE", "keyUsage=critical,keyCertSign")


@dataclass(frozen=True)
class Certificate:
    path: Path
    key_path: Path

    @property
    def pem(self) -> str:
        return self.path.read_text()

    @property
    def key_pem(self) -> str:
        return self.key_path.read_text()


def _issue(
    directory: Path, subject: str, issuer: Certificate | None, *extensions: str
) -> Certificate:
    directory.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=directory))
    made = Certificate(folder / "tls.crt", folder / "tls.key")
    run(
        "openssl",
        *("req", "-x509", "-config", os.devnull, "-days", "30", "-subj", subject, "-nodes"),
        *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
        *("-keyout", made.key_path, "-out", made.path),
        *(("-CA", issuer.path, "-CAkey", issuer.key_path) if issuer else ()),
        *(argument for extension in extensions for argument in ("-addext", extension)),
    )
    return made


class Authority:
    """Clients trust `root`. With `intermediate`, what it issues is a chain of two certificates."""

    def __init__(self, directory: Path, name: str = "lab", *, intermediate: bool = False) -> None:
        self._directory = directory
        self.root = _issue(directory, f"/CN={name} root", None, *_AUTHORITY)
        self.intermediate = (
            _issue(directory, f"/CN={name} intermediate", self.root, *_AUTHORITY)
            if intermediate
            else None
        )

    def server(self, names: str = f"IP:{LOOPBACK},DNS:localhost") -> Certificate:
        return self._leaf("/CN=server", f"subjectAltName={names}", "extendedKeyUsage=serverAuth")

    def client(self, user: str, group: str = "lab") -> Certificate:
        return self._leaf(f"/O={group}/CN={user}", "extendedKeyUsage=clientAuth")

    def _leaf(self, subject: str, *extensions: str) -> Certificate:
        leaf = _issue(self._directory, subject, self.intermediate or self.root, *extensions)
        if self.intermediate:
            leaf.path.write_text(leaf.pem + self.intermediate.pem)
        return leaf
