"""Many objects that have nothing to do with Flux, as a busy cluster has."""

import base64
import json
import uuid
from collections.abc import Iterator

from lab.cluster import Cluster
from lab.kube_api import Object

NAME = "bystander"  # begins the name of each
SECRET_VALUE = base64.b64encode(b"Nothing should fetch this. " * 40).decode()

_POD = {"containers": [{"name": "app", "image": "example.invalid/app:1"}]}
_LABELS = {"app": NAME}
_DEPLOYMENT = {
    "replicas": 0,
    "selector": {"matchLabels": _LABELS},
    "template": {"metadata": {"labels": _LABELS}, "spec": _POD},
}
# For each kind: its folder in etcd, its API version, and its fields.
_KINDS: dict[str, tuple[str, str, Object]] = {
    "ClusterRole": ("clusterroles", "rbac.authorization.k8s.io/v1", {}),
    "ConfigMap": ("configmaps", "v1", {"data": {"key": "value"}}),
    "Deployment": ("deployments", "apps/v1", {"spec": _DEPLOYMENT}),
    "Secret": ("secrets", "v1", {"type": "Opaque", "data": {"key": SECRET_VALUE}}),
    "ServiceAccount": ("serviceaccounts", "v1", {}),
}
KINDS = tuple(_KINDS)


def add_crowd(cluster: Cluster, kind: str, count: int, namespace: str = "flux-system") -> None:
    """Writes straight to etcd, which takes seconds where the API would take many minutes."""
    for first in range(0, count, 2000):
        cluster.store(dict(_entries(kind, range(first, min(first + 2000, count)), namespace)))


def _entries(kind: str, numbers: range, namespace: str) -> Iterator[tuple[str, str]]:
    folder, api_version, fields = _KINDS[kind]
    place = {} if kind == "ClusterRole" else {"namespace": namespace}
    for number in numbers:
        name = f"{NAME}-{number}"
        metadata = {"name": name, "uid": str(uuid.uuid4()), "generation": 1, **place}
        text = json.dumps({"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields})
        key = "/".join(["/registry", folder, *place.values(), name])
        yield key, base64.b64encode(text.encode()).decode()
