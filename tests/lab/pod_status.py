"""What a scheduler and a kubelet report about a Pod in each state."""

from enum import Enum

from lab.kube_api import Object


class PodState(Enum):
    STARTING = "starting"
    READY = "ready"
    IMAGE_PULL = "image-pull"
    CRASH_LOOP = "crash-loop"
    UNSCHEDULABLE = "unschedulable"
    NO_NETWORK = "no-network"


_NO_NODE = (
    "0/1 nodes are available: 1 node(s) had untolerated taint {lab: true}. "
    "preemption: 0/1 nodes are available: 1 Preemption is not helpful for scheduling."
)
_NO_NETWORK = (
    "network is not ready: container runtime network not ready: NetworkReady=false "
    "reason:NetworkPluginNotReady message:Network plugin returns error: cni plugin not initialized"
)


def pod_status(pod: Object, state: PodState, exit_code: int) -> Object:
    since = pod["metadata"]["creationTimestamp"]
    if state is PodState.UNSCHEDULABLE:
        refusal = {"status": "False", "reason": "Unschedulable", "message": _NO_NODE}
        return {"phase": "Pending", "conditions": [{"type": "PodScheduled", **refusal}]}
    ready = str(state is PodState.READY)
    holds = {
        "PodScheduled": "True",
        "Initialized": "True",
        "ContainersReady": ready,
        "Ready": ready,
    }
    if state is PodState.NO_NETWORK:
        holds["PodReadyToStartContainers"] = "False"
    return {
        "phase": "Pending" if state in (PodState.IMAGE_PULL, PodState.NO_NETWORK) else "Running",
        "startTime": since,
        "conditions": [
            {"type": kind, "status": status, "lastTransitionTime": since}
            for kind, status in holds.items()
        ],
        "containerStatuses": [
            {
                "name": container["name"],
                "image": container["image"],
                "imageID": "",
                "ready": state is PodState.READY,
                "restartCount": 0,
                **_container_state(pod, container, state, exit_code),
            }
            for container in pod["spec"]["containers"]
        ],
    }


def pod_warning(pod: Object, state: PodState) -> tuple[str, str, str] | None:
    """The component, reason and message of the event that comes with that state."""
    container = pod["spec"]["containers"][0]
    return {
        PodState.UNSCHEDULABLE: ("default-scheduler", "FailedScheduling", _NO_NODE),
        PodState.NO_NETWORK: ("kubelet", "NetworkNotReady", _NO_NETWORK),
        PodState.IMAGE_PULL: (
            "kubelet",
            "Failed",
            f'Failed to pull image "{container["image"]}": not found',
        ),
        PodState.CRASH_LOOP: (
            "kubelet",
            "BackOff",
            f"Back-off restarting failed container {container['name']}",
        ),
    }.get(state)


def _container_state(pod: Object, container: Object, state: PodState, exit_code: int) -> Object:
    if state is PodState.NO_NETWORK:
        return {"state": {"waiting": {"reason": "ContainerCreating"}}}
    if state is PodState.IMAGE_PULL:
        message = f'Back-off pulling image "{container["image"]}"'
        return {"state": {"waiting": {"reason": "ImagePullBackOff", "message": message}}}
    if state is PodState.CRASH_LOOP:
        message = f"back-off 40s restarting failed container={container['name']}"
        return {
            "restartCount": 3,
            "state": {"waiting": {"reason": "CrashLoopBackOff", "message": message}},
            "lastState": {"terminated": {"reason": "Error", "exitCode": exit_code}},
        }
    return {"state": {"running": {"startedAt": pod["metadata"]["creationTimestamp"]}}}
