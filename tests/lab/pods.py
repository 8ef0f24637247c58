"""The Pods of a Deployment or a DaemonSet."""

import hashlib
import json

from lab.kube_api import Api, Object, condition
from lab.watch import Key

_HASH_LABEL = "pod-template-hash"


def owner_of(pod: Object, kind: str) -> Key | None:
    for owner in pod["metadata"].get("ownerReferences", []):
        if owner["kind"] == kind:
            return Key(pod["metadata"]["namespace"], owner["name"])
    return None


def is_ready(pod: Object) -> bool:
    return condition(pod, "Ready").get("status") == "True"


def template_hash(owner: Object) -> str:
    identity = [owner["metadata"]["uid"], owner["spec"]["template"]]
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:10]


def is_current(pod: Object, owner: Object) -> bool:
    return bool(pod["metadata"]["labels"][_HASH_LABEL] == template_hash(owner))


def create_pod(api: Api, owner: Object) -> None:
    meta, template = owner["metadata"], owner["spec"]["template"]
    reference = {"apiVersion": "apps/v1", "kind": owner["kind"], "controller": True}
    metadata = {
        "generateName": f"{meta['name']}-{template_hash(owner)}-",
        "namespace": meta["namespace"],
        "labels": {**template["metadata"]["labels"], _HASH_LABEL: template_hash(owner)},
        "annotations": template["metadata"].get("annotations"),
        "ownerReferences": [{**reference, "name": meta["name"], "uid": meta["uid"]}],
    }
    api.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]})
