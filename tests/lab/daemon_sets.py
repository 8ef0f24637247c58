"""Makes a Pod for each DaemonSet and reports its status, as on a cluster of one node."""

from lab.kube_api import Api, Object, is_terminating
from lab.pods import create_pod, is_current, is_ready, owner_of
from lab.watch import Key, Watch, key_of
from lab.work_queue import WorkQueue


class DaemonSetController:
    """In an update the old Pod goes before the new one comes."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._queue = WorkQueue(self._reconcile)
        self._watches = [
            Watch(api, "/apis/apps/v1/daemonsets", self._changed),
            Watch(api, "/api/v1/pods", self._changed),
        ]
        for watch in self._watches:
            watch.start()

    def close(self) -> None:
        for watch in self._watches:
            watch.close()
        self._queue.close()

    def is_ready(self, key: Key) -> bool:
        return bool(self._watches[0].objects.get(key, {}).get("status", {}).get("numberReady"))

    def _changed(self, old: Object | None, new: Object | None) -> None:
        obj = new or old
        assert obj
        if key := owner_of(obj, "DaemonSet") if obj["kind"] == "Pod" else key_of(obj):
            self._queue.add(key)

    def _reconcile(self, key: Key) -> None:
        owner = self._api.get("DaemonSet", key.name, key.namespace)
        pods = [p for p in self._api.items("Pod", key.namespace) if owner_of(p, "DaemonSet") == key]
        current = []
        for pod in (pod for pod in pods if not is_terminating(pod)):
            if owner and not is_terminating(owner) and is_current(pod, owner):
                current.append(pod)
            else:
                self._api.delete("Pod", pod["metadata"]["name"], key.namespace)
        if not owner:
            return
        if is_terminating(owner):
            if not pods:
                held = [f for f in owner["metadata"]["finalizers"] if f != "foregroundDeletion"]
                self._api.patch(
                    "DaemonSet", key.name, key.namespace, {"metadata": {"finalizers": held}}
                )
            return
        if not pods:
            create_pod(self._api, owner)
        ready = sum(map(is_ready, current))
        status = {
            "observedGeneration": owner["metadata"]["generation"],
            "desiredNumberScheduled": 1,
            "currentNumberScheduled": len(pods),
            "updatedNumberScheduled": len(current),
            "numberMisscheduled": 0,
            "numberReady": ready,
            "numberAvailable": ready,
            "numberUnavailable": 1 - ready,
        }
        self._api.patch(
            *("DaemonSet", key.name, key.namespace, {"status": status}),
            status=True,
            manager="kube-controller-manager",
        )
