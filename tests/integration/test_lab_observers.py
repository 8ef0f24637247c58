"""The lab's admission webhook and its history of objects, against a real API server."""

from lab import parse_yaml, wait_until
from lab.history import History
from lab.layouts import namespace
from lab.site import config_map
from lab.webhook import Webhook, add_sidecar, annotate, mirror_images, reset_pod_security


def deployment(image="registry.invalid/team/web:1", replicas=1):
    labels = {"app": "web"}
    pod = {"containers": [{"name": "web", "image": image}]}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "web", "namespace": "default"},
        "spec": {
            "replicas": replicas,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        },
    }


def images(obj):
    return [container["image"] for container in obj["spec"]["template"]["spec"]["containers"]]


def test_webhook_rewrites_at_once_and_ends_with_a_reset(lab, cluster):
    rewrites = add_sidecar, mirror_images("mirror.invalid"), reset_pod_security, annotate("a", "b")
    webhook = lab.own(Webhook(cluster, *rewrites))
    for dry_run in True, False, False:
        web = cluster.api.apply(deployment(), dry_run=dry_run)
        assert images(web) == ["mirror.invalid/team/web:1", "mirror.invalid/sidecar:1"]
    team = cluster.api.apply_yaml(namespace("team"))[0]["metadata"]
    assert team["labels"]["pod-security.kubernetes.io/warn"] == "privileged"
    assert team["annotations"] == {"a": "b"}

    cluster.reset()
    wait_until(lambda: not webhook.is_in_force())
    assert images(cluster.api.apply(deployment())) == ["registry.invalid/team/web:1"]


def test_history_sees_values_that_return_and_counts_restarts(cluster):
    (settings,) = parse_yaml(config_map("settings"))
    cluster.api.apply(settings | {"data": {"version": "1"}})
    cluster.api.apply(deployment())
    with History(cluster.api) as history:
        cluster.api.apply(deployment(replicas=2))
        cluster.api.apply(settings | {"data": {"version": "2"}})
        assert (history.reversions(), history.restarts()) == ([], {})
        cluster.api.apply(deployment("registry.invalid/team/web:2"))
        cluster.api.apply(settings | {"data": {"version": "1"}})
    versions = [value["data"] for value in history.values("ConfigMap", "settings", "default")]
    assert versions == [{"version": number} for number in "121"]
    assert history.reversions() == ["ConfigMap/default/settings went back, in /data/version"]
    assert history.restarts() == {"default/web": 1}
