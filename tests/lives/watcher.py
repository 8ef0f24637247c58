"""Sees every deletion in a cluster, whoever makes it, by watching the API server."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote

from lab.kube_api import Api, ApiError, Object, is_terminating
from lab.waiting import wait_until
from lab.watch import Key, Watch

_BUILT_IN = {
    "Namespace": "/api/v1/namespaces",
    "ConfigMap": "/api/v1/configmaps",
    "Secret": "/api/v1/secrets",
    "Service": "/api/v1/services",
    "ServiceAccount": "/api/v1/serviceaccounts",
    "ResourceQuota": "/api/v1/resourcequotas",
    "Deployment": "/apis/apps/v1/deployments",
    "NetworkPolicy": "/apis/networking.k8s.io/v1/networkpolicies",
    "ClusterRole": "/apis/rbac.authorization.k8s.io/v1/clusterroles",
    "ClusterRoleBinding": "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
    "CustomResourceDefinition": "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
}
# Each is watched only while its CRD exists, since a watch polls for a kind that is missing.
_CUSTOM = {
    "gitrepositories.source.toolkit.fluxcd.io": "GitRepository",
    "ocirepositories.source.toolkit.fluxcd.io": "OCIRepository",
    "kustomizations.kustomize.toolkit.fluxcd.io": "Kustomization",
}
_PATHS = _BUILT_IN | {
    kind: "/apis/{1}/v1/{0}".format(*crd.split(".", 1)) for crd, kind in _CUSTOM.items()
}
_METADATA = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"


@dataclass(frozen=True)
class Seen:
    kind: str
    namespace: str
    name: str
    is_flux: bool  # part of Flux itself

    @property
    def id(self) -> str:
        return "/".join(filter(None, (self.kind, self.namespace, self.name)))


def _seen(kind: str, obj: Object) -> Seen:
    meta = obj["metadata"]
    namespace, name = meta.get("namespace", ""), meta["name"]
    is_labelled = meta.get("labels", {}).get("app.kubernetes.io/part-of") == "flux"
    return Seen(kind, namespace, name, is_labelled or name == "flux-system")


class Watcher:
    """An object counts as deleted from when it starts to terminate.

    `on_change` is told the kind of each object that appears, goes or gets a new spec.
    """

    def __init__(self, api: Api) -> None:
        self.on_change: Callable[[str], None] = lambda kind: None
        self._api = api
        self._lock = threading.Lock()
        self._alive: dict[str, Seen] = {}  # by UID
        self._deleted: list[Seen] = []
        self._watches: dict[str, Watch] = {}
        for kind in _BUILT_IN:
            self._watch(kind)

    def close(self) -> None:
        self._watches.pop("CustomResourceDefinition").close()  # it starts and stops others
        for watch in self._watches.values():
            watch.close()

    @property
    def deleted(self) -> list[Seen]:
        """Since forget(), in the order seen."""
        with self._lock:
            return list(self._deleted)

    def root(self) -> Object | None:
        """The root Kustomization, as last seen."""
        watch = self._watches.get("Kustomization")
        return watch.objects.get(Key("flux-system", "flux-system")) if watch else None

    def forget(self) -> None:
        with self._lock:
            self._deleted.clear()

    def catch_up(self) -> set[str]:
        """Waits until the watches have seen all that has happened, and returns what exists."""

        def is_current() -> bool:
            listed = {
                obj["metadata"]["uid"] for path in _PATHS.values() for obj in self._list(path)
            }
            with self._lock:
                return listed == self._alive.keys()

        wait_until(is_current, "the watches to catch up")
        with self._lock:
            return {seen.id for seen in self._alive.values()}

    def labelled(self, selector: str) -> set[str]:
        """The objects that match a label selector."""
        return {
            _seen(kind, obj).id
            for kind, path in _PATHS.items()
            for obj in self._list(f"{path}?labelSelector={quote(selector)}")
        }

    def _list(self, path: str) -> list[Object]:
        """The metadata of the objects that are not terminating."""
        try:
            items = self._api.call("GET", path, accept=_METADATA)["items"] or []
        except ApiError as error:
            if error.status != 404:
                raise
            return []
        return [obj for obj in items if not is_terminating(obj)]

    def _watch(self, kind: str) -> None:
        self._watches[kind] = Watch(self._api, _PATHS[kind], partial(self._changed, kind))
        self._watches[kind].start()

    def _changed(self, kind: str, old: Object | None, new: Object | None) -> None:
        def version(obj: Object | None) -> object:
            return obj and (obj["metadata"]["uid"], obj["metadata"].get("generation"))

        alive = new["metadata"]["uid"] if new and not is_terminating(new) else None
        with self._lock:
            for uid in {obj["metadata"]["uid"] for obj in (old, new) if obj} - {alive}:
                if seen := self._alive.pop(uid, None):
                    self._deleted.append(seen)
            if new and alive:
                self._alive[alive] = _seen(kind, new)
        if version(old) != version(new):
            self.on_change(kind)
        if custom := _CUSTOM.get((new or old or {})["metadata"]["name"]):
            self._follow_definition(custom, exists=new is not None)

    def _follow_definition(self, kind: str, *, exists: bool) -> None:
        if exists and kind not in self._watches:
            self._watch(kind)
        elif not exists and (watch := self._watches.pop(kind, None)):
            watch.close()
            for obj in watch.objects.values():
                self._changed(kind, obj, None)
