"""The variables of a Kustomization's `postBuild`, and which objects they are put into."""

import base64
import re
from functools import cached_property

from lab.kube_api import Api, Object
from lab.stand_in.envsubst import expand

_MARK = "kustomize.toolkit.fluxcd.io/substitute"


class Variables:
    """For one build. The ConfigMaps and Secrets are read when the first object needs them."""

    def __init__(self, api: Api, kustomization: Object, strict: bool) -> None:
        self._api = api
        self._namespace = kustomization["metadata"]["namespace"]
        self._settings: Object = kustomization["spec"].get("postBuild", {})
        self._strict = strict

    def substitute(self, document: str, metadata: Object) -> str:
        """Works on the object's YAML, so a value can change a field's type. Raises ValueError."""
        marks = [(metadata.get(place) or {}).get(_MARK) for place in ("labels", "annotations")]
        if "disabled" in marks:
            return document
        if not self._values and self._settings.get("substituteStrategy") != "Always":
            return document
        return expand(document, self._values, strict=self._strict)

    @cached_property
    def _values(self) -> dict[str, str]:
        values: dict[str, str] = {}
        for reference in self._settings.get("substituteFrom", []):
            values |= self._read(reference)
        values |= self._settings.get("substitute", {})
        for name in values:
            if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
                raise ValueError(f"'{name}' var name is invalid")
        return {name: value.replace("\n", "") for name, value in values.items()}

    def _read(self, reference: Object) -> dict[str, str]:
        kind, name = reference["kind"], reference["name"]
        found = self._api.get(kind, name, self._namespace)
        if not found and not reference.get("optional"):
            raise ValueError(f"substitute from '{kind}/{name}' error: not found")
        data: dict[str, str] = (found or {}).get("data", {})
        if kind == "Secret":
            return {key: base64.b64decode(value).decode() for key, value in data.items()}
        return data
