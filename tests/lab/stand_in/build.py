"""Builds a Kustomization's path with the real `kustomize`."""

import functools
import json
import os
import re
import shutil
import tempfile
from pathlib import Path

import yaml

from lab.kube_api import Object, parse_yaml
from lab.processes import loopback_only
from lab.programs import ProgramError, run
from lab.stand_in.decryption import Decryptor
from lab.stand_in.inventory import Entry
from lab.stand_in.kustomization_file import read_leniently
from lab.stand_in.status import Failure
from lab.stand_in.variables import Variables

_FILE_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
# Fields of the spec, and the fields of the kustomization file that they replace.
_REPLACED = {
    "targetNamespace": "namespace",
    "namePrefix": "namePrefix",
    "nameSuffix": "nameSuffix",
    "buildMetadata": "buildMetadata",
}


def build(
    artifact: Path,
    path: Path,
    spec: Object,
    decryptor: Decryptor,
    variables: Variables,
    *,
    merges_images: bool,
) -> list[Object]:
    """As in Flux, the spec's settings go into the path's own kustomization file, in a copy."""
    with tempfile.TemporaryDirectory(dir=artifact.parent) as scratch:
        shutil.copytree(artifact, scratch, copy_function=os.link, dirs_exist_ok=True)
        folder = scratch / path
        if file := _kustomization_file(folder):
            settings = read_leniently(file.read_bytes())
            file.unlink()  # it is a link to the artifact's file, which must not change
        else:
            file = folder / _FILE_NAMES[0]
            settings = {"resources": [f"./{p.relative_to(folder)}" for p in _resources(folder)]}
        if not settings.get("resources"):
            settings["buildMetadata"] = ["originAnnotations"]  # kustomize refuses an empty file
        _add_spec(settings, spec, folder)
        _add_images(settings, spec, merges_images)
        file.write_text(json.dumps(settings, ensure_ascii=False))
        try:
            output = run(
                *("kustomize", "build", "--load-restrictor=LoadRestrictionsNone", folder),
                env={**loopback_only(), "GOGC": "off"},
            )
        except ProgramError as error:
            why = str(error).removeprefix("Error: ")
            raise Failure("BuildFailed", f"kustomize build failed: {why}") from error
    documents = filter(str.strip, re.split(r"(?m)^---\n", output.decode()))
    objects = [_post_build(text, decryptor, variables) for text in documents]
    if len(set(map(Entry.of, objects))) < len(objects):
        raise Failure("BuildFailed", "id matched 2 resources")
    return objects


def _add_spec(settings: Object, spec: Object, folder: Path) -> None:
    for ours, theirs in _REPLACED.items():
        if ours in spec:
            settings[theirs] = spec[ours]
    settings.setdefault("patches", []).extend(spec.get("patches", []))
    settings.setdefault("components", []).extend(
        name
        for name in spec.get("components", [])
        if (folder / name).exists() or not spec.get("ignoreMissingComponents")
    )


def _add_images(settings: Object, spec: Object, merges: bool) -> None:
    images = settings.setdefault("images", [])
    for image in spec.get("images", []):
        if same := next((found for found in images if found.get("name") == image["name"]), None):
            if not merges:
                same.clear()
            elif image.get("newTag") or image.get("digest"):
                same |= {"newTag": "", "digest": ""}
            same |= {field: value for field, value in image.items() if value}
        else:
            images.append(dict(image))


def _post_build(document: str, decryptor: Decryptor, variables: Variables) -> Object:
    obj: Object = json.loads(_as_json(document))
    clear = decryptor.decrypt(document, obj)
    try:
        if (changed := variables.substitute(clear, obj["metadata"])) == document:
            return obj
        result: Object = json.loads(_as_json(changed))
        if not isinstance(result["metadata"]["name"], str):
            raise ValueError("metadata.name is not text")
    except (ValueError, yaml.YAMLError) as error:
        raise Failure("BuildFailed", f"post build failed for '{Entry.of(obj)}': {error}") from error
    return result


@functools.lru_cache(maxsize=512)
def _as_json(document: str) -> str:
    """Nearly every test builds the same large CRDs, and Python is slow to parse them."""
    return json.dumps(parse_yaml(document)[0])


def _kustomization_file(folder: Path) -> Path | None:
    return next((folder / name for name in _FILE_NAMES if (folder / name).is_file()), None)


def _resources(path: Path) -> list[Path]:
    """A folder with no kustomization file stands for every manifest in and below it."""
    if path.is_dir():
        if _kustomization_file(path):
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
