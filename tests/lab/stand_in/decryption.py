"""A Kustomization's `decryption`, with age keys and the real `sops`."""

import base64
import json
import os

import yaml

from lab.kube_api import Api, Object
from lab.processes import loopback_only
from lab.programs import ProgramError, run
from lab.stand_in.status import Failure

_MARK = "kustomize.toolkit.fluxcd.io/decrypt"


def _is_exempt(obj: Object) -> bool:
    return bool((obj["metadata"].get("annotations") or {}).get(_MARK, "").lower() == "disabled")


class Decryptor:
    """For one build. A missing Secret fails it, even if nothing is encrypted."""

    def __init__(self, api: Api, kustomization: Object) -> None:
        settings = kustomization["spec"].get("decryption", {})
        self._is_on = bool(settings)
        self._keys = ""
        if name := settings.get("secretRef", {}).get("name"):
            if not (secret := api.get("Secret", name, kustomization["metadata"]["namespace"])):
                raise Failure("BuildFailed", f'secrets "{name}" not found')
            self._keys = "\n".join(
                base64.b64decode(value).decode()
                for key, value in secret.get("data", {}).items()
                if key.endswith(".agekey")
            )

    def decrypt(self, document: str, obj: Object) -> str:
        """`obj` is `document`, parsed. Returns the YAML in the clear."""
        if not self._is_on or _is_exempt(obj) or "mac" not in (obj.get("sops") or {}):
            return document
        try:
            # kustomize reorders the fields, so Flux does not check the MAC either.
            clear = run(
                *("sops", "--config", os.devnull, "decrypt", "--ignore-mac"),
                *("--filename-override", "object.json"),
                stdin=json.dumps(obj).encode(),
                env={**loopback_only(), "HOME": os.devnull, "SOPS_AGE_KEY": self._keys},
            )
        except ProgramError as error:
            meta, (group, _, version) = obj["metadata"], obj["apiVersion"].rpartition("/")
            subject = f"{obj['kind']}.{version}.{group or '[noGrp]'}/{meta['name']}"
            place = f"'{meta.get('namespace', '')}/{meta['name']}' {obj['kind']}"
            why = f"failed to decrypt and format {place} data: cannot get sops data key: {error}"
            raise Failure("BuildFailed", f"decryption failed for '{subject}': {why}") from error
        return str(yaml.safe_dump(json.loads(clear)))
