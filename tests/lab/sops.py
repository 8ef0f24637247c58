"""An age key, and manifests that the real `sops` encrypts for it."""

import json
from collections.abc import Mapping
from pathlib import Path

from lab.kube_api import Object
from lab.processes import loopback_only
from lab.programs import run


class AgeKey:
    """`private` is the text that Flux reads from a Secret's entry such as "age.agekey"."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self.private = run("age-keygen").decode()
        self.public = run("age-keygen", "-y", stdin=self.private.encode()).decode().strip()

    def encrypt(self, manifest: str) -> str:
        """Returns YAML in which only `data` and `stringData` are encrypted, as Flux needs."""
        return run(
            *("sops", "encrypt", "--age", self.public, "--encrypted-regex", "^(data|stringData)$"),
            *("--filename-override", "manifest.yaml"),
            stdin=manifest.encode(),
            cwd=self._directory,
            env={**loopback_only(), "HOME": str(self._directory)},
        ).decode()

    def encrypted_secret(
        self, name: str, data: Mapping[str, str], namespace: str = "default"
    ) -> str:
        return self.encrypt(json.dumps(_secret(name, namespace, data)))

    def key_secret(self, name: str = "sops-age", namespace: str = "flux-system") -> Object:
        """The Secret for a Kustomization's `decryption.secretRef`."""
        return _secret(name, namespace, {"age.agekey": self.private})


def _secret(name: str, namespace: str, data: Mapping[str, str]) -> Object:
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": dict(data)}
