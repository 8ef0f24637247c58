"""The lab can hold Pods back until a CNI is ready."""

from lab import wait_until
from lab.bare_flux import NAMESPACE, install_controllers
from lab.pods import is_ready

CNI = """
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: cni, namespace: kube-system}
spec:
  selector: {matchLabels: {app: cni}}
  template:
    metadata: {labels: {app: cni}}
    spec:
      containers:
      - {name: agent, image: "example.invalid/cni:1", securityContext: {privileged: true}}
"""


def waiting_reasons(api, namespace):
    return [
        container["state"].get("waiting", {}).get("reason")
        for pod in api.items("Pod", namespace)
        for container in pod["status"].get("containerStatuses", [])
    ]


def test_flux_starts_only_once_the_cni_is_ready(cluster, flux):
    api = cluster.api
    flux.kubelet.needs_network("cni")
    flux.kubelet.fail("cni:1", "image-pull")
    install_controllers(cluster)
    wait_until(lambda: waiting_reasons(api, NAMESPACE) == ["ContainerCreating"] * 2)
    wait_until(lambda: "NetworkNotReady" in [e["reason"] for e in api.items("Event", NAMESPACE)])
    api.apply_yaml(CNI)
    wait_until(lambda: waiting_reasons(api, "kube-system") == ["ImagePullBackOff"])
    assert api.get("DaemonSet", "cni", "kube-system")["status"]["numberReady"] == 0
    assert [pod["status"]["phase"] for pod in api.items("Pod", NAMESPACE)] == ["Pending"] * 2
    flux.kubelet.heal()
    wait_until(lambda: all(map(is_ready, api.items("Pod", NAMESPACE))))


def test_a_daemon_set_rolls_out_and_takes_its_pod_away(cluster, flux):
    api = cluster.api
    flux.kubelet.run_daemon_sets()
    for image in "cni:1", "cni:2":
        api.apply_yaml(CNI.replace("cni:1", image))
        cluster.kubectl("-n", "kube-system", "rollout", "status", "daemonset/cni", "--timeout=90s")
        (pod,) = api.items("Pod", "kube-system")
        assert pod["spec"]["containers"][0]["image"].endswith(image)
    api.delete("DaemonSet", "cni", "kube-system")
    wait_until(lambda: not api.items("Pod", "kube-system"))
