"""Whether an object is healthy, in the words that kustomize-controller uses."""

from lab.kube_api import Object, condition, is_terminating


def health(obj: Object | None) -> str:
    """One of "Current", "InProgress", "Failed", "Terminating" and "NotFound"."""
    if not obj:
        return "NotFound"
    if is_terminating(obj):
        return "Terminating"
    generation = obj["metadata"].get("generation")
    observed = obj.get("status", {}).get("observedGeneration", generation)
    if observed != generation or _holds(obj, "Reconciling"):
        return "InProgress"
    if (
        _holds(obj, "Stalled")
        or (obj["kind"] == "Job" and _holds(obj, "Failed"))
        or condition(obj, "Progressing").get("reason") == "ProgressDeadlineExceeded"
    ):
        return "Failed"
    return "Current" if _is_current(obj) else "InProgress"


def _holds(obj: Object, kind: str) -> bool:
    return condition(obj, kind).get("status") == "True"


def _is_current(obj: Object) -> bool:
    def counts(*names: str) -> set[int]:
        return {obj.get("status", {}).get(name, 0) for name in names}

    match obj["kind"]:
        case "Deployment" | "StatefulSet":
            return counts("replicas", "updatedReplicas", "readyReplicas") == {
                obj["spec"]["replicas"]
            }
        case "DaemonSet":
            scheduled = counts("desiredNumberScheduled", "updatedNumberScheduled", "numberReady")
            return "observedGeneration" in obj["status"] and len(scheduled) == 1
        case "Job":
            return _holds(obj, "Complete")
        case "CustomResourceDefinition":
            return _holds(obj, "Established")
    return not condition(obj, "Ready") or _holds(obj, "Ready")
