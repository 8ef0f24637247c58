"""A real mutating admission webhook on loopback, and rewrites that platforms often make with one.

webhook = lab.own(Webhook(cluster, mirror_images("mirror.invalid"), reset_pod_security))
"""

import base64
import contextlib
import copy
import json
from collections.abc import Callable, Sequence

from lab.cluster import Cluster
from lab.kube_api import ApiError, Object
from lab.waiting import wait_until
from lab.web import Request, Response, WebServer

# Changes an object in place. It sees every create and update, so a second call must change nothing.
Rewrite = Callable[[Object], None]

_KIND = "MutatingWebhookConfiguration"
_PROBE_LABEL = "lab.invalid/webhook-probe"
_POD_SECURITY = "pod-security.kubernetes.io/"


def _pod_template(obj: Object) -> Object | None:
    if obj["kind"] == "CronJob":
        return dict(obj["spec"]["jobTemplate"]["spec"]["template"])
    return dict(obj["spec"]["template"]) if obj["kind"] == "Deployment" else None


def mirror_images(registry: str) -> Rewrite:
    """Moves the images of Deployments and CronJobs to `registry`, and keeps their paths."""

    def rewrite(obj: Object) -> None:
        if template := _pod_template(obj):
            for container in template["spec"]["containers"]:
                container["image"] = f"{registry}/{container['image'].split('/', 1)[-1]}"

    return rewrite


def add_sidecar(obj: Object) -> None:
    """Appends a container called "sidecar" to Deployments and CronJobs."""
    if template := _pod_template(obj):
        containers = template["spec"]["containers"]
        if all(container["name"] != "sidecar" for container in containers):
            containers.append({"name": "sidecar", "image": "mesh.invalid/sidecar:1"})


def annotate(name: str, value: str) -> Rewrite:
    """Sets an annotation on every object that the webhook sees."""

    def rewrite(obj: Object) -> None:
        obj["metadata"].setdefault("annotations", {})[name] = value

    return rewrite


def reset_pod_security(obj: Object) -> None:
    """Overwrites a Namespace's pod-security labels with the platform's own, as OpenShift does."""
    if obj["kind"] == "Namespace":
        obj["metadata"].setdefault("labels", {}).update(
            {f"{_POD_SECURITY}warn": "privileged", f"{_POD_SECURITY}warn-version": "v1.24"}
        )


class Webhook:
    """Rewrites each of `resources` that is created or updated, in dry runs too.

    It is in force once the constructor returns, and until close() or the cluster's reset().
    Objects that exist already stay as they are until their next write.
    """

    def __init__(
        self,
        cluster: Cluster,
        *rewrites: Rewrite,
        resources: Sequence[str] = ("deployments", "cronjobs", "namespaces"),
    ) -> None:
        self._api = cluster.api
        self._rewrites = rewrites
        self._server = WebServer(self._review, cluster.authority.server())
        self._name = f"lab-{self._server.port}"
        probe = self._hook("probe", ["configmaps"], cluster.ca_pem)
        probe["objectSelector"] = {"matchLabels": {_PROBE_LABEL: self._name}}
        self._api.create(
            {
                "apiVersion": "admissionregistration.k8s.io/v1",
                "kind": _KIND,
                "metadata": {"name": self._name},
                "webhooks": [self._hook("rewrite", resources, cluster.ca_pem), probe],
            }
        )
        wait_until(self.is_in_force, "the API server to call the webhook")

    def close(self) -> None:
        with contextlib.suppress(OSError, ApiError):  # a test may have stopped the API server
            self._api.delete(_KIND, self._name)
            wait_until(lambda: not self.is_in_force(), "the API server to forget the webhook")
        self._server.close()

    def is_in_force(self) -> bool:
        """Asks with a dry run, since the API server reads its configurations from a cache."""
        probe = {"metadata": {"name": self._name, "labels": {_PROBE_LABEL: self._name}}}
        path = "/api/v1/namespaces/default/configmaps?dryRun=All"
        return "data" in self._api.call("POST", path, probe)

    def _hook(self, name: str, resources: Sequence[str], ca_pem: str) -> Object:
        rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"]}
        return {
            "name": f"{name}.lab.invalid",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "failurePolicy": "Fail",
            "timeoutSeconds": 30,
            "rules": [{**rule, "resources": list(resources)}],
            "clientConfig": {
                "url": f"{self._server.url}/{name}",
                "caBundle": base64.b64encode(ca_pem.encode()).decode(),
            },
        }

    def _review(self, request: Request) -> Response:
        review = json.loads(request.body)
        asked = review.pop("request")
        rewritten = copy.deepcopy(asked["object"])
        if request.path == "/probe":
            rewritten["data"] = {"seen": "true"}
        else:
            for rewrite in self._rewrites:
                rewrite(rewritten)
        review["response"] = {"uid": asked["uid"], "allowed": True}
        if patch := [
            {"op": "add", "path": f"/{field}", "value": value}
            for field, value in rewritten.items()
            if value != asked["object"].get(field)
        ]:
            encoded = base64.b64encode(json.dumps(patch).encode()).decode()
            review["response"] |= {"patchType": "JSONPatch", "patch": encoded}
        return Response(200, json.dumps(review).encode(), {"Content-Type": "application/json"})
