"""Builds a Kustomization's path with the real `kustomize`."""

import functools
import json
import os
import tempfile
from pathlib import Path

import yaml

from lab.kube_api import Object, parse_yaml
from lab.processes import loopback_only
from lab.programs import ProgramError, run
from lab.stand_in.status import Failure

_FILE_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")


def build(folder: Path, spec: Object, scratch: Path) -> list[Object]:
    components = [folder / name for name in spec.get("components", [])]
    if spec.get("ignoreMissingComponents"):
        components = [path for path in components if path.resolve().exists()]
    with tempfile.TemporaryDirectory(dir=scratch) as overlay:
        settings: Object = {
            "resources": [os.path.relpath(path, overlay) for path in _resources(folder)],
            "components": [os.path.relpath(path, overlay) for path in components],
            "namespace": spec.get("targetNamespace", ""),
            **{k: spec[k] for k in ("patches", "images", "namePrefix", "nameSuffix") if k in spec},
        }
        if not settings["resources"]:
            return []
        Path(overlay, _FILE_NAMES[0]).write_text(json.dumps(settings))
        try:
            output = run(
                *("kustomize", "build", "--load-restrictor=LoadRestrictionsNone", overlay),
                env={**loopback_only(), "GOGC": "off"},
            )
        except ProgramError as error:
            why = str(error).removeprefix("Error: ")
            raise Failure("BuildFailed", f"kustomize build failed: {why}") from error
    return [json.loads(_as_json(text)) for text in output.split(b"\n---\n") if text.strip()]


@functools.lru_cache(maxsize=512)
def _as_json(document: bytes) -> str:
    """Nearly every test builds the same large CRDs, and Python is slow to parse them."""
    return json.dumps(parse_yaml(document)[0])


def _resources(path: Path) -> list[Path]:
    """A folder with no kustomization file stands for every manifest in and below it."""
    if path.is_dir():
        if any((path / name).exists() for name in _FILE_NAMES):
            return [path]
        return [found for child in sorted(path.iterdir()) for found in _resources(child)]
    if path.suffix not in (".yaml", ".yml"):
        return []
    try:
        if not all("kind" in document for document in parse_yaml(path.read_bytes())):
            raise ValueError("missing Resource metadata")
    except (yaml.YAMLError, ValueError, TypeError) as error:
        why = f"failed to decode Kubernetes YAML from {path}: {error}"
        raise Failure("BuildFailed", why) from error
    return [path]
