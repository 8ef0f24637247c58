"""Finishes deleting namespaces, as kube-controller-manager does but without its 5 s pause."""

from lab.kube_api import Api, ApiError, Object, Resource, condition, is_terminating
from lab.watch import Key, Watch, key_of
from lab.work_queue import WorkQueue


class NamespaceController:
    """Deletes all that a Terminating namespace holds, and lets it go only once that has gone.

    So an object with a finalizer keeps its namespace Terminating, as in a real cluster. So does
    an APIService that is down.
    """

    def __init__(self, api: Api) -> None:
        self._api = api
        self._remaining: dict[str, list[Resource]] = {}  # by the namespace's UID
        self._queue = WorkQueue(self._empty)
        self._watch = Watch(api, "/api/v1/namespaces", self._changed)
        self._watch.start()

    def close(self) -> None:
        self._watch.close()
        self._queue.close()

    def _changed(self, old: Object | None, new: Object | None) -> None:
        if new and is_terminating(new):
            self._queue.add(key_of(new))

    def _empty(self, key: Key) -> float | None:
        namespace = self._api.get("Namespace", key.name)
        if not namespace or not is_terminating(namespace):
            return None
        uid = namespace["metadata"]["uid"]
        resources = self._remaining.get(uid) or self._deletable()
        self._remaining[uid] = [r for r in resources if self._delete_all(r, key.name)]
        if self._remaining[uid]:
            return 0.1
        if down := self._unavailable_apis():
            self._report_discovery_failure(key.name, down)
            return 0.5
        namespace["spec"]["finalizers"] = []
        self._api.call("PUT", f"/api/v1/namespaces/{key.name}/finalize", namespace)
        return None

    def _unavailable_apis(self) -> list[str]:
        return [
            f"{service['spec']['group']}/{service['spec']['version']}"
            for service in self._api.items("APIService")
            if service["spec"].get("service")
            and condition(service, "Available").get("status") != "True"
        ]

    def _report_discovery_failure(self, namespace: str, apis: list[str]) -> None:
        failure = {
            "type": "NamespaceDeletionDiscoveryFailure",
            "status": "True",
            "reason": "DiscoveryFailed",
            "message": f"Discovery failed for some groups, {len(apis)} failing: {', '.join(apis)}",
        }
        status = {"status": {"conditions": [failure]}}
        self._api.patch("Namespace", namespace, "", status, status=True)

    def _deletable(self) -> list[Resource]:
        preferred: dict[tuple[str, str], Resource] = {}
        for resource in self._api.discover():
            if resource.namespaced and "deletecollection" in resource.verbs:
                preferred.setdefault((resource.group, resource.plural), resource)
        return list(preferred.values())

    def _delete_all(self, resource: Resource, namespace: str) -> bool:
        """Whether any are left."""
        path = resource.path(namespace=namespace)
        try:
            return bool(
                self._api.call("DELETE", path).get("items") and self._api.call("GET", path)["items"]
            )
        except ApiError as error:
            if error.status in (404, 405):  # its CRD has gone, or is going
                return False
            raise
