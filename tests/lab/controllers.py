"""Reading and patching the Deployments of a site's Flux."""

import json

from lab.kube_api import Object
from lab.site import PLAIN_OVERRIDE, Site
from lab.waiting import wait_until

KUSTOMIZE = "kustomize-controller"
SOURCE = "source-controller"


def pod_of(site: Site, controller: str) -> Object:
    return dict(site.get("Deployment", controller)["spec"]["template"]["spec"])


def container_of(site: Site, controller: str) -> Object:
    return dict(pod_of(site, controller)["containers"][0])


def log_levels(site: Site) -> set[str]:
    """The levels that the live Deployments give their controllers."""
    names = site.cluster.api.names("Deployment", "flux-system")
    arguments = (argument for name in names for argument in container_of(site, name)["args"])
    return {found.partition("=")[2] for found in arguments if found.startswith("--log-level=")}


def is_rolled_out(site: Site, controller: str) -> bool:
    """Whether the Deployment has all the Pods that it asks for, ready, and no others."""
    deployment = site.get("Deployment", controller)
    status, wanted = deployment.get("status", {}), deployment["spec"]["replicas"]
    counts = (status.get(count, 0) for count in ("replicas", "updatedReplicas", "readyReplicas"))
    pods = site.cluster.api.names("Pod", "flux-system", f"app={controller}")
    is_current = status.get("observedGeneration") == deployment["metadata"]["generation"]
    return bool(is_current) and {*counts, len(pods)} == {wanted}


def wait_for_rollout(site: Site, controller: str) -> None:
    wait_until(lambda: is_rolled_out(site, controller), f"{controller} to roll out")


def scale(site: Site, controller: str, replicas: int) -> None:
    """Scales by hand, and waits until the Pods have come or gone."""
    site.cluster.kubectl("-n", "flux-system", "scale", f"deploy/{controller}", f"--{replicas=}")
    wait_for_rollout(site, controller)


def override_adding(path: str, value: object, controller: str = KUSTOMIZE) -> str:
    """A kustomization.yaml whose patch adds `value` at `path`, below a controller's Pod spec."""
    operation = {"op": "add", "path": f"/spec/template/spec/{path}", "value": value}
    patch = {"target": {"kind": "Deployment", "name": controller}, "patch": json.dumps([operation])}
    return f"{PLAIN_OVERRIDE}patches:\n- {json.dumps(patch)}\n"
