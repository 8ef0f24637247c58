"""Naming the objects that a Kustomization has applied."""

from typing import NamedTuple

from lab.kube_api import Api, ApiError, Object

_METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
_APPLIED_FIRST = (
    "CustomResourceDefinition Namespace ClusterRole ResourceQuota ClusterRoleBinding "
    "ServiceAccount Role RoleBinding ConfigMap Secret Service Deployment StatefulSet"
)


class Entry(NamedTuple):
    namespace: str
    name: str
    group: str
    kind: str

    @staticmethod
    def of(obj: Object) -> "Entry":
        meta, group = obj["metadata"], obj["apiVersion"].rpartition("/")[0]
        return Entry(meta.get("namespace", ""), meta["name"], group, obj["kind"])

    @staticmethod
    def parse(inventory_id: str) -> "Entry":
        namespace, rest = inventory_id.split("_", 1)
        name, group, kind = rest.rsplit("_", 2)
        return Entry(namespace, name.replace("__", ":"), group, kind)

    @property
    def id(self) -> str:
        return "_".join((self.namespace, self.name.replace(":", "__"), self.group, self.kind))

    @property
    def exact_kind(self) -> str:
        return f"{self.kind}.{self.group}"

    @property
    def order(self) -> tuple[int, str, str, str, str]:
        """Objects are applied in this order, and deleted in its reverse."""
        kinds = _APPLIED_FIRST.split()
        rank = kinds.index(self.kind) if self.kind in kinds else len(kinds)
        return rank, self.group, self.kind, self.namespace, self.name

    def live_metadata(self, api: Api) -> Object | None:
        if not (resource := api.resource(self.exact_kind)):
            return None
        try:
            path = resource.path(self.name, self.namespace)
            return dict(api.call("GET", path, accept=_METADATA_ONLY)["metadata"])
        except ApiError as error:
            if error.status != 404:
                raise
            if f'"{self.name}" not found' in str(error) or resource in api.discover():
                return None
            return self.live_metadata(api)  # an upgrade removed the version that we knew

    def __str__(self) -> str:
        return "/".join(filter(None, (self.kind, self.namespace, self.name)))


def inventory_of(status: Object) -> list[Entry]:
    return [Entry.parse(entry["id"]) for entry in status.get("inventory", {}).get("entries", [])]
