"""A Flux release with small CRDs, since most of a root's reconcile is spent comparing those."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import yaml

from lab.kube_api import Object, parse_yaml
from lab.processes import loopback_only
from lab.programs import run

_ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def _without_descriptions(node: object) -> object:
    if not isinstance(node, dict):
        return node
    return {
        key: _without_descriptions(value)
        for key, value in node.items()
        if not (key == "description" and isinstance(value, str))
    }


def _lighten(definition: Object, kinds_in_use: Sequence[str]) -> None:
    is_used = definition["spec"]["names"]["kind"] in kinds_in_use
    for version in definition["spec"]["versions"]:
        schema = _without_descriptions(version["schema"]["openAPIV3Schema"])
        version["schema"]["openAPIV3Schema"] = schema if is_used else dict(_ANYTHING)


def write_light_release(
    directory: Path, more_components: Sequence[str] = (), more_kinds: Sequence[str] = ()
) -> Path:
    """Fills `directory` for `manifests_path`, from what the flux program exports.

    It has every object of the two controllers that sync, and of `more_components`. Only the CRDs'
    descriptions are missing, and the schemas of the kinds that no life uses.
    """
    components = ("source-controller", "kustomize-controller", *more_components)
    export = run(
        *("flux", "install", "--export", "--registry=fluxcd"),
        f"--components={','.join(components)}",
        env={**loopback_only(), "HOME": str(directory)},
    )
    files = defaultdict(list)
    for obj in parse_yaml(export):
        meta = obj["metadata"]
        if obj["kind"] == "CustomResourceDefinition":
            _lighten(obj, ("GitRepository", "Kustomization", *more_kinds))
        if component := meta["labels"].get("app.kubernetes.io/component"):
            files[component].append(obj)
        elif obj["kind"] == "NetworkPolicy":
            files["policies"].append(obj)
        elif obj["kind"] != "Namespace":
            meta["name"] = meta["name"].removesuffix("-flux-system")
            files["rbac"].append(obj)
    for name, objects in files.items():
        (directory / f"{name}.yaml").write_text(yaml.safe_dump_all(objects))
    return directory
