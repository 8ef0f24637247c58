"""What the two stand-in controllers share: scope, triggers, workers and the finalizer."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from lab.controller_pod import ControllerPod
from lab.kube_api import Api, Object, is_terminating
from lab.stand_in.status import Status, kind_at_version
from lab.watch import Key, Watch, key_of
from lab.work_queue import WorkQueue

FINALIZER = "finalizers.fluxcd.io"
REQUESTED_AT = "reconcile.fluxcd.io/requestedAt"


@dataclass
class StandIn:
    """State that outlasts a Pod, and switches that the real controllers do not have."""

    directory: Path
    pruned: list[str] = field(default_factory=list)
    # Fetch twice a second, much as with a webhook. Set it before the source is next reconciled.
    follow_pushes: bool = False
    # Fetches fail as they do behind a firewall.
    git_is_unreachable: bool = False
    # Seconds, in place of --requeue-dependency and its default of 30.
    dependency_interval: float | None = None


class Stopped(Exception):
    """The Pod went away in the middle of a reconcile."""


def _requested_at(obj: Object) -> str | None:
    annotations: dict[str, str] = obj["metadata"].get("annotations", {})
    return annotations.get(REQUESTED_AT)


def unhandled_request(obj: Object) -> str | None:
    requested = _requested_at(obj)
    return None if requested == obj["status"].get("lastHandledReconcileAt") else requested


class FluxController(ABC):
    """Reconciles on a new spec, on a request, and when reconcile() asks to be called again."""

    kind: str
    group: str
    plural: str
    default_workers: int

    is_ready = True
    exit_code = None

    def __init__(self, api: Api, pod: ControllerPod, stand_in: StandIn) -> None:
        self.api = api
        self.pod = pod
        self.stand_in = stand_in
        self._stopped = threading.Event()
        self._watches: list[Watch] = []
        workers = int(pod.flag("concurrent", str(self.default_workers)))
        self.queue = WorkQueue(self._take_turn, workers)
        labels = pod.flag("watch-label-selector")
        self.objects = self.watch(self.group, self.plural, self._changed, labels).objects

    @abstractmethod
    def reconcile(self, obj: Object, status: Status) -> float | None:
        """Returns the seconds until the next turn."""

    @abstractmethod
    def finalize(self, obj: Object, status: Status) -> None:
        """Runs before a deleted object is let go."""

    def watch(
        self,
        group: str,
        plural: str,
        changed: Callable[[Object | None, Object | None], None],
        labels: str = "",
    ) -> Watch:
        everywhere = self.pod.flag("watch-all-namespaces", "true") == "true"
        scope = "" if everywhere else f"/namespaces/{self.pod.namespace}"
        self._watches.append(Watch(self.api, f"/apis/{group}/v1{scope}/{plural}", changed, labels))
        self._watches[-1].start()
        return self._watches[-1]

    def pause(self, seconds: float = 0) -> None:
        """Raises Stopped as soon as the Pod has gone."""
        if self._stopped.wait(seconds):
            raise Stopped

    def close(self) -> None:
        self._stopped.set()
        for watch in self._watches:
            watch.close()
        self.queue.close()

    def _changed(self, old: Object | None, new: Object | None) -> None:
        def triggers(obj: Object) -> object:
            return obj["metadata"]["uid"], obj["metadata"]["generation"], _requested_at(obj)

        if new and not (old and triggers(old) == triggers(new)):
            self.queue.add(key_of(new))

    def _take_turn(self, key: Key) -> float | None:
        obj = self.api.get(kind_at_version(self.kind), key.name, key.namespace)
        if not obj or key not in self._watches[0].objects:
            return None
        status = Status(self.api, obj, self.pod.program)
        finalizers = obj["metadata"].get("finalizers", [])
        try:
            if is_terminating(obj):
                self.finalize(obj, status)
                self._set_finalizers(obj, [name for name in finalizers if name != FINALIZER])
                return None
            delay: float | None = None
            if FINALIZER not in finalizers:
                # As in Flux, this uses up a turn, and even counts as handling a request.
                self._set_finalizers(obj, [*finalizers, FINALIZER])
                delay = 0
            elif not obj["spec"].get("suspend"):
                delay = self.reconcile(obj, status)
            elif status.get("Ready").get("status") == "True":
                status.observe_generation()
        except Stopped:
            return None
        if requested := unhandled_request(obj):
            status.fields["lastHandledReconcileAt"] = requested
        status.save()
        return delay

    def _set_finalizers(self, obj: Object, finalizers: list[str]) -> None:
        meta = obj["metadata"]
        changes = {"metadata": {"uid": meta["uid"], "finalizers": finalizers}}
        kind = kind_at_version(self.kind)
        self.api.patch(kind, meta["name"], meta["namespace"], changes, manager=self.pod.program)
