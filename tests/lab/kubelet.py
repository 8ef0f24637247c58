"""Schedules Pods and runs the ones that hold Flux's controllers. Other Pods only report status."""

import contextlib
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from lab.controller_pod import Controller, ControllerPod
from lab.daemon_sets import DaemonSetController
from lab.events import record_event
from lab.kube_api import Api, ApiError, Object, is_terminating
from lab.pod_status import PodState, pod_status, pod_warning
from lab.pods import owner_of
from lab.watch import Key, Watch, key_of
from lab.work_queue import WorkQueue

_NODE = "lab"
_RESTART_SECONDS = 10


@dataclass
class _Record:
    uid: str
    seen_at: float = field(default_factory=time.monotonic)
    state: PodState | None = None
    has_started: bool = False
    terminating_since: float | None = None
    controller: Controller | None = None
    lease: tuple[str, ...] = field(default_factory=tuple)
    exit_code: int = 1
    restart_at: float = 0


class Kubelet:
    """A controller acts only while its Pod exists, and hands over as soon as a newer Pod starts."""

    def __init__(self, api: Api, start: Callable[[ControllerPod], Controller]) -> None:
        self._api = api
        self._start = start
        self._failures: dict[str, PodState] = {}
        self._termination_delay = 0.0
        self._daemon_sets: DaemonSetController | None = None
        self._network: Key | None = None
        self._records: dict[Key, _Record] = {}
        self._queue = WorkQueue(self._reconcile)
        self._watch = Watch(api, "/api/v1/pods", self._changed)
        self._watch.start()

    def fail(self, image: str, failure: str) -> None:
        """Fails Pods whose image contains `image`: "image-pull", "crash-loop" or "unschedulable".

        Only a crash loop affects a Pod that has already started.
        """
        self._failures = {**self._failures, image: PodState(failure)}
        self._revisit_all()

    def heal(self) -> None:
        self._failures = {}
        self._revisit_all()

    def run_daemon_sets(self) -> None:
        """From now on each DaemonSet gets one Pod, which can fail like any other, and a status."""
        self._daemon_sets = self._daemon_sets or DaemonSetController(self._api)

    def needs_network(self, name: str, namespace: str = "kube-system") -> None:
        """No more Pods start until that DaemonSet, the CNI, is ready. This runs DaemonSets too.

        The CNI's own Pod starts, and so does one on the host's network.
        """
        self.run_daemon_sets()
        self._network = Key(namespace, name)

    def delay_termination(self, seconds: float) -> None:
        """Keeps deleted Pods, and their controllers, alive that long. 0 releases any that wait."""
        self._termination_delay = seconds
        self._revisit_all()

    def lose_node(self) -> None:
        """Cuts the node off: it is not ready, and its deleted Pods and their controllers run on.

        delay_termination(0) brings it back.
        """
        self._api.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": _NODE}})
        unknown = {"type": "Ready", "status": "Unknown", "reason": "NodeStatusUnknown"}
        self._api.patch("Node", _NODE, "", {"status": {"conditions": [unknown]}}, status=True)
        self.delay_termination(math.inf)

    def close(self) -> None:
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(self._stop_all)
            if self._daemon_sets:
                cleanup.callback(self._daemon_sets.close)
            self._watch.close()
            self._queue.close()

    def _stop_all(self) -> None:
        with contextlib.ExitStack() as cleanup:
            for record in self._records.values():
                cleanup.callback(self._stop, record)

    def _changed(self, old: Object | None, new: Object | None) -> None:
        if not (old and new) or is_terminating(new):
            self._queue.add(key_of(new or old or {}))

    def _revisit_all(self) -> None:
        for key in list(self._watch.objects):
            self._queue.add(key)

    def _reconcile(self, key: Key) -> float | None:
        pod = self._watch.objects.get(key)
        record = self._records.get(key)
        if record and not (pod and pod["metadata"]["uid"] == record.uid):
            self._stop(self._records.pop(key))
        if not pod:
            return None
        record = self._records.setdefault(key, _Record(pod["metadata"]["uid"]))
        if is_terminating(pod):
            return self._terminate(key, record)
        state = self._injected_failure(pod, record)
        if state is not PodState.UNSCHEDULABLE and self._lacks_network(pod, record):
            state = PodState.NO_NETWORK
        if state is not PodState.UNSCHEDULABLE and record.state in (None, PodState.UNSCHEDULABLE):
            self._bind(key)
        if state:
            self._stop(record)
        else:
            state = self._run(pod, record)
        self._report(pod, record, state)
        if state in (PodState.STARTING, PodState.NO_NETWORK):
            return 0.05
        return 1 if record.controller or record.restart_at else None

    def _injected_failure(self, pod: Object, record: _Record) -> PodState | None:
        for image, failure in self._failures.items():
            matches = any(image in container["image"] for container in pod["spec"]["containers"])
            if matches and (failure is PodState.CRASH_LOOP or not record.has_started):
                return failure
        return None

    def _lacks_network(self, pod: Object, record: _Record) -> bool:
        if not (self._network and self._daemon_sets) or record.has_started:
            return False
        if pod["spec"].get("hostNetwork") or owner_of(pod, "DaemonSet") == self._network:
            return False
        return not self._daemon_sets.is_ready(self._network)

    def _bind(self, key: Key) -> None:
        if (
            not (self._api.get("Pod", key.name, key.namespace) or {})
            .get("spec", {})
            .get("nodeName")
        ):
            binding = {"metadata": {"name": key.name}, "target": {"name": _NODE}}
            path = f"/api/v1/namespaces/{key.namespace}/pods/{key.name}/binding"
            self._api.call("POST", path, binding)

    def _run(self, pod: Object, record: _Record) -> PodState:
        if record.controller and (exit_code := record.controller.exit_code) is not None:
            record.exit_code, record.restart_at = exit_code, time.monotonic() + _RESTART_SECONDS
            self._stop(record)
        if time.monotonic() < record.restart_at:
            return PodState.CRASH_LOOP
        if not record.controller and (wanted := ControllerPod.of(pod)):
            leaders = [
                r for r in self._records.values() if r.controller and r.lease == wanted.lease
            ]
            # Only a newer Pod takes over, or two that are starting would stop each other forever.
            is_newest = all(leader.seen_at < record.seen_at for leader in leaders)
            if not leaders or (is_newest and record.state is not PodState.READY):
                for leader in leaders:
                    self._stop(leader)
                record.controller, record.lease = self._start(wanted), wanted.lease
        record.has_started = True
        if record.state is PodState.READY or not record.controller or record.controller.is_ready:
            return PodState.READY
        return PodState.STARTING

    def _report(self, pod: Object, record: _Record, state: PodState) -> None:
        if state is record.state:
            return
        namespace, name = key_of(pod)
        status = {"status": pod_status(pod, state, record.exit_code)}
        self._api.patch("Pod", name, namespace, status, status=True, manager="kubelet")
        record.state = state
        if warning := pod_warning(pod, state):
            record_event(self._api, pod, *warning, warning=True)

    def _terminate(self, key: Key, record: _Record) -> float | None:
        record.terminating_since = record.terminating_since or time.monotonic()
        if (left := record.terminating_since + self._termination_delay - time.monotonic()) > 0:
            return min(left, 60)
        self._stop(record)
        path = f"/api/v1/namespaces/{key.namespace}/pods/{key.name}?gracePeriodSeconds=0"
        try:
            self._api.call("DELETE", path)
        except ApiError as error:
            if error.status != 404:  # the watch can report a Pod again after it has gone
                raise
        return None

    def _stop(self, record: _Record) -> None:
        if controller := record.controller:
            record.controller = None
            controller.close()
            self._revisit_all()  # another Pod may be waiting to lead
