"""The stand-in writes objects as Flux does. Run this under FLUX_CONTROLLERS too."""

import contextlib
import json

import pytest

from lab import condition, parse_yaml, wait_until
from lab.bare_flux import (
    NAMESPACE,
    PREFIX,
    install_controllers,
    kustomization,
    manifest,
    publish_files,
)
from lab.kube_api import ApiError
from lab.programs import run
from lab.webhook import Webhook, annotate


@pytest.fixture
def sync(cluster, flux, repository, git_http):
    """Has the Kustomization "app" apply exactly these objects, and returns its Ready condition."""
    install_controllers(cluster)

    def apply(*objects, **spec):
        text = "\n---\n".join(map(json.dumps, objects))
        publish_files(cluster, flux, repository, git_http, {"app/all.yaml": text})
        cluster.api.apply(kustomization("app", **spec))
        return condition(flux.reconcile("Kustomization", "app"), "Ready")

    return apply


def settings(name, **data):
    return manifest("v1", "ConfigMap", name, data=data)


def test_apply_that_would_change_nothing_is_not_made(lab, cluster, sync):
    def managers():
        entries = cluster.api.get("ConfigMap", "a", NAMESPACE)["metadata"]["managedFields"]
        return sorted(entry["manager"] for entry in entries)

    lab.own(Webhook(cluster, annotate("admitted", "yes"), resources=["configmaps"]))
    installed = settings("a", kept="1", dropped="1")
    installed["metadata"]["labels"] = {f"{PREFIX}name": "app", f"{PREFIX}namespace": NAMESPACE}
    cluster.api.apply(installed, "installer")

    sync(settings("a", kept="1", dropped="1"))
    assert managers() == ["installer"]

    # A field that only another manager holds stays when it leaves Git.
    sync(settings("a", kept="2"))
    assert managers() == ["installer", "kustomize-controller"]
    assert cluster.api.get("ConfigMap", "a", NAMESPACE)["data"] == {"kept": "2", "dropped": "1"}


def test_unknown_fields_are_dropped_from_built_in_kinds_only(cluster, sync):
    for image in "web:1", "web:2":
        pod = {
            "spec": {"containers": [{"name": "web", "image": image, "nodeSelector": {"a": "b"}}]}
        }
        assert sync(manifest("v1", "PodTemplate", "a", template=pod, typo=1))["status"] == "True"
        (web,) = cluster.api.get("PodTemplate", "a", NAMESPACE)["template"]["spec"]["containers"]
        assert (web["image"], web.get("nodeSelector")) == (image, None)

    role = manifest("rbac.authorization.k8s.io/v1", "Role", "a", typo=1)
    for refused in role, kustomization("child", typo=1):
        assert "typo: field not declared in schema" in sync(refused)["message"]


def test_ignored_fields_are_set_once_and_then_left_alone(lab, cluster, mirror, sync):
    release = lab.folder("release")
    run("tar", "-xzf", mirror.archive("v2.9.3"), cwd=release)
    objects = parse_yaml((release / "kustomize-controller.yaml").read_text())
    cluster.api.apply(next(obj for obj in objects if obj["kind"] == "CustomResourceDefinition"))
    rules = [
        {"paths": ["/data/size"], "target": {"kind": "Config.*", "name": "a|b"}},
        {"paths": ["/data/size"], "target": {"kind": "Config"}},
        {"paths": ["/data/size"], "target": {"labelSelector": "absent=label"}},
    ]

    def is_served():
        probe = kustomization("probe", ignore=rules)
        path = cluster.api.resource_of(probe).path(namespace=NAMESPACE)
        with contextlib.suppress(ApiError):  # the server restarts its handler for a changed CRD
            return "ignore" in cluster.api.call("POST", f"{path}?dryRun=All", probe)["spec"]
        return False

    def data():
        return {name: cluster.api.get("ConfigMap", name, NAMESPACE)["data"] for name in "abc"}

    wait_until(is_served, "the API server to know spec.ignore")
    sync(*(settings(name, size="1", mode="old") for name in "abc"), ignore=rules)
    for name in "ac":
        cluster.api.patch("ConfigMap", name, NAMESPACE, {"data": {"size": "5"}})

    sync(*(settings(name, size="2", mode="new") for name in "abc"), ignore=rules)

    assert data() == {
        "a": {"size": "5", "mode": "new"},
        "b": {"size": "1", "mode": "new"},
        "c": {"size": "2", "mode": "new"},
    }
