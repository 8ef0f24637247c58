"""Makes Pods for Deployments and reports their status. There are no ReplicaSets in between."""

import time

from lab.kube_api import Api, Object, condition, is_terminating, timestamp
from lab.pods import create_pod, is_current, is_ready, owner_of, template_hash
from lab.watch import Key, Watch, key_of
from lab.work_queue import WorkQueue


class DeploymentController:
    """In a rolling update the old Pods stay until all the new ones are ready."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._rollouts: dict[str, float] = {}  # template hash -> when it began; gone once complete
        self._queue = WorkQueue(self._reconcile)
        self._watches = [
            Watch(api, "/apis/apps/v1/deployments", self._changed),
            Watch(api, "/api/v1/pods", self._changed),
        ]
        for watch in self._watches:
            watch.start()

    def close(self) -> None:
        for watch in self._watches:
            watch.close()
        self._queue.close()

    def _changed(self, old: Object | None, new: Object | None) -> None:
        obj = new or old
        assert obj
        if obj["kind"] == "Pod":
            if owner := owner_of(obj, "Deployment"):
                self._queue.add(owner)
        elif not (old and new) or old["metadata"]["generation"] != new["metadata"]["generation"]:
            self._queue.add(key_of(obj))

    def _reconcile(self, key: Key) -> float | None:
        deployment = self._api.get("Deployment", key.name, key.namespace)
        pods = [
            pod
            for pod in self._api.items("Pod", key.namespace)
            if owner_of(pod, "Deployment") == key
        ]
        live = [pod for pod in pods if not is_terminating(pod)]
        if not deployment or is_terminating(deployment):
            self._delete(live)
            if deployment and not pods:
                self._finish_foreground_deletion(deployment)
            return None
        wanted, template = deployment["spec"]["replicas"], template_hash(deployment)
        current = [pod for pod in live if is_current(pod, deployment)]
        old = [pod for pod in live if pod not in current]
        recreates = deployment["spec"]["strategy"]["type"] == "Recreate"
        if recreates or sum(map(is_ready, current)) >= wanted:
            self._delete(old)
        self._delete(current[wanted:])
        if not recreates or len(pods) == len(current):
            for _ in range(wanted - len(current)):
                create_pod(self._api, deployment)
        return self._report(deployment, template, live, current)

    def _delete(self, pods: list[Object]) -> None:
        for pod in pods:
            self._api.delete("Pod", pod["metadata"]["name"], pod["metadata"]["namespace"])

    def _finish_foreground_deletion(self, deployment: Object) -> None:
        meta = deployment["metadata"]
        others = [name for name in meta.get("finalizers", []) if name != "foregroundDeletion"]
        changes = {"metadata": {"finalizers": others}}
        self._api.patch("Deployment", meta["name"], meta["namespace"], changes)

    def _report(
        self, deployment: Object, template: str, live: list[Object], current: list[Object]
    ) -> float | None:
        """Returns the seconds left until the progress deadline, while a rollout is under way."""
        meta, spec = deployment["metadata"], deployment["spec"]
        wanted, ready = spec["replicas"], sum(map(is_ready, live))
        replica_set = f'ReplicaSet "{meta["name"]}-{template}"'
        left: float | None = None
        if wanted == ready == len(live) == len(current):
            self._rollouts.pop(template, None)
            progress = True, "NewReplicaSetAvailable", f"{replica_set} has successfully progressed."
        else:
            began = self._rollouts.setdefault(template, time.monotonic())
            left = began + spec["progressDeadlineSeconds"] - time.monotonic()
            progress = True, "ReplicaSetUpdated", f"{replica_set} is progressing."
            if left <= 0:
                left = None
                progress = (
                    False,
                    "ProgressDeadlineExceeded",
                    f"{replica_set} has timed out progressing.",
                )
        available = (
            (True, "MinimumReplicasAvailable", "Deployment has minimum availability.")
            if ready >= wanted
            else (
                False,
                "MinimumReplicasUnavailable",
                "Deployment does not have minimum availability.",
            )
        )
        status = {
            "observedGeneration": meta["generation"],
            "replicas": len(live),
            "updatedReplicas": len(current),
            "readyReplicas": ready,
            "availableReplicas": ready,
            "unavailableReplicas": max(wanted - ready, len(live) - ready),
            "conditions": [
                _condition(deployment, "Available", *available),
                _condition(deployment, "Progressing", *progress),
            ],
        }
        self._api.patch(
            *("Deployment", meta["name"], meta["namespace"], {"status": status}),
            status=True,
            manager="kube-controller-manager",
        )
        return left


def _condition(deployment: Object, kind: str, holds: bool, reason: str, message: str) -> Object:
    new = {"type": kind, "status": str(holds), "reason": reason, "message": message}
    old = condition(deployment, kind)
    if new.items() <= old.items():
        return old
    return {**new, "lastUpdateTime": timestamp(), "lastTransitionTime": timestamp()}
