"""A destroy ends, and ends safely, in a cluster that is broken, paused or gone."""

import json

from lab.fleet import SMALL, flux_directories, flux_kustomization
from lab.kube_api import is_terminating
from lab.processes import LOOPBACK, free_port
from lab.site import FLUX_DIRECTORY, PATH, config_map
from lab.waiting import wait_until

# Its Service does not exist, so the API server marks it as unavailable.
METRICS_API = """\
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.k8s.io}
spec:
  group: metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {namespace: kube-system, name: metrics-server}
"""
ARTIFACT_GENERATOR = """\
apiVersion: source.extensions.fluxcd.io/v1beta1
kind: ArtifactGenerator
metadata: {name: apps, namespace: default, finalizers: [source.extensions.fluxcd.io/finalizer]}
spec:
  sources: [{alias: repo, kind: GitRepository, name: flux-system}]
  artifacts: [{name: apps, copy: [{from: "@repo/apps/**", to: "@artifact/"}]}]
"""
VOLUME = """\
apiVersion: v1
kind: PersistentVolume
metadata: {name: static}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  hostPath: {path: /data}
  claimRef: {namespace: default, name: data}
"""
CLAIM = """\
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: default}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeName: static}
"""


def test_destroy_ends_despite_an_artifact_generator_and_an_api_service_that_is_down(site):
    api = site.cluster.api
    site.apply(**SMALL, components_extra=["source-watcher"])
    api.apply_yaml(ARTIFACT_GENERATOR)
    api.apply_yaml(METRICS_API)
    wait_until(lambda: "status" in (api.get("APIService", "v1beta1.metrics.k8s.io") or {}))

    warnings = site.terraform.destroy().warning_text

    assert "Namespace flux-system: it is empty, but an APIService" in warnings
    assert "metrics.k8s.io/v1beta1" in warnings
    site.assert_flux_is_gone()
    assert flux_directories(site.repository) == []
    api.delete("APIService", "v1beta1.metrics.k8s.io")
    wait_until(lambda: api.get("Namespace", "flux-system") is None)


def test_controllers_on_a_dead_node_do_not_block_a_destroy_and_cannot_prune(site):
    api = site.cluster.api
    site.repository.commit({f"{PATH}/app.yaml": config_map("app")})
    site.apply(**SMALL)
    site.flux.kubelet.lose_node()

    warnings = site.terraform.destroy().warning_text

    assert "on node lab" in warnings
    assert "cannot prune workloads" in warnings
    site.assert_flux_is_gone()
    assert flux_directories(site.repository) == []
    assert len(api.names("Pod", "flux-system")) == 2
    site.flux.kubelet.delay_termination(0)
    wait_until(lambda: api.get("Namespace", "flux-system") is None)
    assert site.flux.pruned == []
    assert not is_terminating(site.get("ConfigMap", "app", "default"))


def test_prune_on_destroy_ends_with_a_bound_volume_and_a_paused_and_relabelled_flux(site):
    api = site.cluster.api
    labels = {"app.kubernetes.io/instance": "prod", "app.kubernetes.io/part-of": "platform"}
    site.repository.commit(
        {
            f"{PATH}/volume.yaml": VOLUME,
            f"{PATH}/apps.yaml": flux_kustomization("apps", "apps"),
            "apps/app.yaml": config_map("app"),
        }
    )
    spec = {"commonMetadata": {"labels": labels}}
    site.apply(**SMALL, prune_on_destroy=True, kustomization_spec=spec)
    site.flux.wait_for("Kustomization", "apps")
    api.apply_yaml(CLAIM)
    api.patch("Deployment", "kustomize-controller", "flux-system", {"spec": {"replicas": 0}})
    wait_until(lambda: len(api.names("Pod", "flux-system")) == 1)

    warnings = site.terraform.destroy().warning_text

    assert "PersistentVolume static: PersistentVolumeClaim default/data still uses it" in warnings
    assert not is_terminating(site.get("PersistentVolumeClaim", "data", "default"))
    assert api.names("ConfigMap", "default") == []
    for kind in "CustomResourceDefinition", "ClusterRole", "ClusterRoleBinding", "Namespace":
        assert api.names(kind, labels="app.kubernetes.io/part-of=platform") == []


def test_cluster_that_is_gone_blocks_a_destroy_until_that_is_allowed(site, tmp_path):
    kubeconfig = tmp_path / "kubeconfig"
    nowhere = f"https://{LOOPBACK}:{free_port()}"
    failing_plugin = {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "false"}}

    def connect(login, url=None):
        kubeconfig.write_text(json.dumps(site.cluster.kubeconfig_data(login, url)))

    connect({"token": site.cluster.tokens["client"]})
    site.kubernetes = {"config_path": kubeconfig}
    site.apply(**SMALL)
    kubeconfig.unlink()

    for arguments in (), ("-refresh=false",):
        error = site.terraform.destroy(*arguments, check=False).error_text
        assert "set allow_unreachable_destroy = true" in error
    site.configure(**SMALL, allow_unreachable_destroy=True)
    site.terraform.apply("-refresh=false")

    # A server that answers is not unreachable, whatever is wrong with the credentials.
    for login in {"token": "wrong"}, {"token": site.cluster.tokens["nobody"]}, failing_plugin:
        connect(login)
        error = site.terraform.destroy("-refresh=false", check=False).error_text
        assert "This run has removed nothing" in error
    assert flux_directories(site.repository) == [FLUX_DIRECTORY]

    connect(failing_plugin, nowhere)
    refresh = site.terraform.plan("-refresh-only")
    assert "The cluster is unreachable" in refresh.warning_text
    kubeconfig.write_text("")
    warnings = site.terraform.destroy().warning_text

    assert "nothing was removed from the cluster" in warnings
    assert flux_directories(site.repository) == []
    assert site.terraform.resources() == {}


def test_registry_secret_goes_when_renamed_and_on_destroy_even_if_state_does_not_show_it(site):
    api = site.cluster.api
    settings = SMALL | {"keep_namespace": True, "registry_credentials_wo": "robot:login"}
    site.apply(**settings, image_pull_secret="old")
    api.apply_yaml(
        "{apiVersion: v1, kind: Secret, metadata: {name: theirs, namespace: flux-system},"
        " type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: '{}'}}"
    )

    site.apply(**settings, image_pull_secret="new")
    assert api.names("Secret", "flux-system") == ["flux-system", "new", "theirs"]

    site.terraform.destroy()
    assert api.names("Secret", "flux-system") == ["theirs"]
