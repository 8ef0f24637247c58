"""What makes a lab cluster behave as one with nodes does when Flux is installed in it."""

import contextlib
import time
from collections import defaultdict
from pathlib import Path

from lab.cluster import Cluster
from lab.controller_pod import Controller, ControllerPod
from lab.deployments import DeploymentController
from lab.kube_api import Object, condition
from lab.kubelet import Kubelet
from lab.processes import free_port
from lab.programs import folder_named_by
from lab.real_controller import RealController
from lab.stand_in.controller import REQUESTED_AT, StandIn
from lab.stand_in.kustomizations import KustomizeController
from lab.stand_in.source_controller import SourceController
from lab.waiting import wait_until


def reconcile_outcome(obj: Object) -> bool | None:
    """Whether the current spec was reconciled with success; None if that is not known yet."""
    ready, generation = condition(obj, "Ready"), obj["metadata"]["generation"]
    if ready.get("status") == "True" and obj["status"]["observedGeneration"] == generation:
        return True
    if ready.get("status") == "False" and ready.get("observedGeneration") == generation:
        return False
    return None


class Flux:
    """Runs source-controller and kustomize-controller for as long as their Pods exist.

    They are the stand-in, or the real programs if FLUX_CONTROLLERS names a folder of them.
    `kubelet` makes Pods fail or linger, with either. `stand_in` has switches for the stand-in only.
    """

    def __init__(self, cluster: Cluster, directory: Path) -> None:
        self._cluster = cluster
        self._api = cluster.api
        self._directory = directory
        self._real = folder_named_by("FLUX_CONTROLLERS")
        for program in "source-controller", "kustomize-controller":
            if self._real and not (self._real / program).is_file():
                raise FileNotFoundError(f"FLUX_CONTROLLERS has no {program}")
        self._storage_ports: defaultdict[object, int] = defaultdict(free_port)
        self.stand_in = StandIn(directory)
        self._cleanup = contextlib.ExitStack()
        self.kubelet = Kubelet(self._api, self._start)
        self._cleanup.callback(self.kubelet.close)
        self._cleanup.callback(DeploymentController(self._api).close)

    def close(self) -> None:
        self._cleanup.close()

    @property
    def pruned(self) -> list[str]:
        """All that kustomize-controller has deleted, in order, as "Kind/namespace/name".

        A cluster-wide object is "Kind/name". For the real controller this comes from the audit
        log, so it starts again at `cluster.audit.clear()`.
        """
        if not self._real:
            return list(self.stand_in.pruned)
        kinds = {resource.plural: resource for resource in self._api.discover()}
        names = []
        for request in self._cluster.audit.writes("system:serviceaccount:*:kustomize-controller"):
            if request.verb == "delete" and request.status < 300:
                known = kinds.get(request.resource)
                namespace = request.namespace if not known or known.namespaced else ""
                kind = known.kind if known else request.resource
                names.append("/".join(filter(None, (kind, namespace, request.name))))
        return names

    def reconcile(self, kind: str, name: str, namespace: str = "flux-system") -> Object:
        """Asks for a reconcile, and returns the object after it, whether it succeeded or not."""
        if kind == "Bucket" and not self._real:
            raise NotImplementedError("the stand-in has no Buckets: use real_controllers_only")
        token = str(time.time_ns())
        self._api.patch(kind, name, namespace, {"metadata": {"annotations": {REQUESTED_AT: token}}})

        def handled() -> Object | None:
            obj = self._api.get(kind, name, namespace)
            if not obj or obj["status"].get("lastHandledReconcileAt") != token:
                return None
            # A new object's first turn echoes the request and does nothing else.
            return obj if obj["spec"].get("suspend") or reconcile_outcome(obj) is not None else None

        return wait_until(handled, f"{kind} {namespace}/{name} to be reconciled")

    def sync(self, namespace: str = "flux-system") -> Object:
        """Makes Flux fetch and apply now, as it would in time. Returns the root Kustomization.

        Call it before asserting that nothing was pruned. With no root, it does the same for each
        Kustomization in the namespace, and returns an empty dictionary.
        """
        if root := self._api.get("Kustomization", namespace, namespace):
            return self._fetch_and_apply(root)
        for other in self._api.items("Kustomization", namespace):
            self._fetch_and_apply(other)
        return {}

    def wait_for(
        self,
        kind: str,
        name: str,
        namespace: str = "flux-system",
        *,
        ready: bool = True,
        timeout: float = 90,
    ) -> Object:
        """Returns the object once its Ready condition, for its current spec, is `ready`."""

        def reached() -> Object | None:
            obj = self._api.get(kind, name, namespace)
            return obj if obj and reconcile_outcome(obj) is ready else None

        return wait_until(reached, f"{kind} {namespace}/{name} to have Ready={ready}", timeout)

    def _fetch_and_apply(self, kustomization: Object) -> Object:
        meta, source = kustomization["metadata"], kustomization["spec"]["sourceRef"]
        self.reconcile(source["kind"], source["name"], source.get("namespace") or meta["namespace"])
        return self.reconcile("Kustomization", meta["name"], meta["namespace"])

    def _start(self, pod: ControllerPod) -> Controller:
        if self._real:
            # Steady across restarts, as a Service is.
            port = self._storage_ports[pod.flag("storage-adv-addr")]
            return RealController(
                self._real / pod.program, pod, self._cluster, self._directory, port
            )
        if pod.program == "source-controller":
            return SourceController(self._api, pod, self.stand_in)
        return KustomizeController(self._api, pod, self.stand_in)
