"""A large tree of Kustomizations, put into a cluster as Flux would have left it.

The objects go straight to the API server, because the controllers would need many minutes.
"""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor

from lab.kube_api import Api, Object, timestamp
from lab.stand_in.inventory import Entry

_FLUX = "flux-system"
_STATUS_WRITER = "gotk-kustomize-controller"


def _workloads(name: str, release: str) -> list[Object]:
    def of_kind(api_version: str, kind: str, **fields: object) -> Object:
        metadata = {"name": name, "namespace": "default"}
        return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}

    container = {
        "name": "app",
        "image": f"app:{release}",
        "envFrom": [{"configMapRef": {"name": name}}],
    }
    pod = {"serviceAccountName": name, "containers": [container]}
    template = {"metadata": {"labels": {"app": name}}, "spec": pod}
    return [
        of_kind("v1", "ConfigMap", data={"RELEASE": release}),
        of_kind("v1", "ServiceAccount"),
        of_kind(
            "apps/v1",
            "Deployment",
            spec={"selector": {"matchLabels": {"app": name}}, "template": template},
        ),
    ]


def _child(name: str, folder: str) -> Object:
    return {
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": {"name": name, "namespace": _FLUX},
        "spec": {
            "interval": "1h",
            "retryInterval": "2m",
            "timeout": "5m",
            "path": f"./{folder}/{name}",
            "prune": True,
            "sourceRef": {"kind": "GitRepository", "name": _FLUX},
        },
    }


def _inventory(objects: list[Object]) -> list[Object]:
    return [{"id": Entry.of(obj).id, "v": obj["apiVersion"].rpartition("/")[2]} for obj in objects]


def _status(revision: str, entries: list[Object]) -> Object:
    """After five successful revisions, which is as long as the history gets."""
    now, reason = timestamp(), "ReconciliationSucceeded"
    ready = {"type": "Ready", "status": "True", "reason": reason, "observedGeneration": 1}
    return {
        "observedGeneration": 1,
        "conditions": [
            ready | {"message": f"Applied revision: {revision}", "lastTransitionTime": now}
        ],
        "lastAppliedRevision": revision,
        "lastAttemptedRevision": revision,
        "inventory": {"entries": entries},
        "history": [
            {
                "digest": "sha256:" + hashlib.sha256(repr([number, entries]).encode()).hexdigest(),
                "firstReconciled": now,
                "lastReconciled": now,
                "lastReconciledDuration": "143.527ms",
                "lastReconciledStatus": reason,
                "totalReconciliations": 24,
                "metadata": {"revision": revision},
            }
            for number in range(5)
        ],
    }


class Tree:
    """Children of the root, each with a folder that holds a kustomization of three objects."""

    def __init__(self, size: int) -> None:
        self.names = [f"app-{number}" for number in range(size)]

    def files(self, path: str, folder: str, release: str) -> dict[str, str]:
        """The children go in `path`, and their workloads, which name `release`, below `folder`."""
        files = {}
        for name in self.names:
            files[f"{path}/{name}.yaml"] = json.dumps(_child(name, folder))
            own = {f"{o['kind'].lower()}.yaml": json.dumps(o) for o in _workloads(name, release)}
            own["kustomization.yaml"] = json.dumps({"resources": list(own)})
            files |= {f"{folder}/{name}/{file}": text for file, text in own.items()}
        return files

    def make_live(self, api: Api, folder: str, release: str, revision: str) -> None:
        """As if Flux had synced `revision`, which holds those files. No controller may run."""

        def apply(obj: Object, owner: str) -> None:
            labels = {"name": owner, "namespace": _FLUX}
            obj["metadata"]["labels"] = {
                f"kustomize.toolkit.fluxcd.io/{key}": labels[key] for key in labels
            }
            api.apply(obj, "kustomize-controller")

        def set_status(name: str, entries: list[Object]) -> None:
            changes = {"status": _status(revision, entries)}
            api.patch("Kustomization", name, _FLUX, changes, status=True, manager=_STATUS_WRITER)

        def deploy(name: str) -> None:
            apply(_child(name, folder), _FLUX)
            finalizer = {"metadata": {"finalizers": ["finalizers.fluxcd.io"]}}
            api.patch("Kustomization", name, _FLUX, finalizer, manager=_STATUS_WRITER)
            for obj in (workloads := _workloads(name, release)):
                apply(obj, name)
            set_status(name, _inventory(workloads))

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(deploy, self.names))
        root = api.get("Kustomization", _FLUX, _FLUX)
        assert root
        children = _inventory([_child(name, folder) for name in self.names])
        set_status(_FLUX, root["status"]["inventory"]["entries"] + children)
        fetched = {"status": {"artifact": {"revision": revision}}}
        api.patch("GitRepository", _FLUX, _FLUX, fetched, status=True)
