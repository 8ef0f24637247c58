"""Signing artifacts with a key and the real `cosign`, which never contacts Sigstore here."""

import secrets
from pathlib import Path

from lab.kube_api import Object
from lab.processes import loopback_only
from lab.programs import run
from lab.registry import Registry


class CosignKey:
    """`public` is the text that Flux reads from a Secret's entry such as "cosign.pub"."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._unlock = {"COSIGN_PASSWORD": secrets.token_hex(12)}
        env = {**loopback_only(), **self._unlock, "HOME": str(directory)}
        run("cosign", "generate-key-pair", cwd=directory, env=env)
        self.public = (directory / "cosign.pub").read_text()

    def sign(self, registry: Registry, name: str, digest: str, *, bundle: bool = False) -> None:
        """Writes the older form of signature, or with `bundle` the one that needs Flux 2.8."""
        run(
            *("cosign", "sign", "--yes", "--key=cosign.key", f"--new-bundle-format={bundle}"),
            *("--tlog-upload=false", "--use-signing-config=false"),
            "--oidc-disable-ambient-providers",
            f"{registry.url_of(name, registry.direct).removeprefix('oci://')}@{digest}",
            cwd=self._directory,
            env=registry.client_environment(self._directory) | self._unlock,
        )

    def key_secret(self, name: str = "cosign", namespace: str = "flux-system") -> Object:
        """The Secret for an OCIRepository's `verify.secretRef`."""
        return {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": name, "namespace": namespace},
            "stringData": {"cosign.pub": self.public},
        }
