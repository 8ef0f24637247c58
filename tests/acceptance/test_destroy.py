"""Destroy removes Flux and only Flux, in an order that sets off no pruning."""

import json

import pytest

from lab import hcl
from lab.fleet import (
    SMALL,
    WITH_HELM,
    flux_directories,
    flux_kustomization,
    helm_release,
    is_suspended,
)
from lab.kube_api import is_terminating
from lab.site import ADDRESS, FLUX_DIRECTORY, PATH, config_map
from lab.waiting import wait_until

WIDGETS = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
"""
OPERATOR = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator, namespace: default}
spec:
  selector: {matchLabels: {app: operator}}
  template:
    metadata: {labels: {app: operator}}
    spec: {containers: [{name: operator, image: example.com/operator}]}
"""
WIDGET = """\
apiVersion: example.com/v1
kind: Widget
metadata: {name: one, namespace: default, finalizers: [example.com/operator]}
"""
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: sops-key, namespace: flux-system}\n"
NAMESPACE = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "flux-system"}}
NO_FINALIZERS = {"metadata": {"finalizers": None}}


def deploy_operator_and_widget(site, **attributes):
    site.repository.commit(
        {
            f"{PATH}/infra.yaml": flux_kustomization("infra", "infra"),
            f"{PATH}/app.yaml": config_map("app"),
            "infra/all.yaml": f"{WIDGETS}---\n{OPERATOR}",
            "apps/widget.yaml": WIDGET,
            "apps/kept.yaml": config_map("kept")
            + "  annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}\n",
        }
    )
    site.apply(**attributes)
    site.flux.wait_for("Kustomization", "infra")
    apps = flux_kustomization("apps", "apps", dependsOn=[{"name": "infra"}])
    site.repository.commit({f"{PATH}/apps.yaml": apps})
    site.flux.sync()
    site.flux.reconcile("Kustomization", "infra")
    site.flux.reconcile("Kustomization", "apps")
    site.flux.wait_for("Kustomization", "apps")


def test_nothing_is_deleted_while_a_controller_still_runs_and_workloads_stay(site):
    api = site.cluster.api
    deploy_operator_and_widget(site, **WITH_HELM)
    api.create(helm_release("flux-system"))
    api.create(helm_release("default"))
    api.apply_yaml(SECRET)
    site.flux.kubelet.delay_termination(3600)
    site.cluster.audit.clear()

    destroying = site.terraform.start_apply("-destroy")
    wait_until(lambda: api.names("Deployment", "flux-system") == [])
    # The controllers outlive their Deployments, and put them back.
    site.flux.sync()
    wait_until(lambda: len(site.cluster.audit.writes()) >= 7, "the Deployments to go again")
    announcement, *deletions = site.cluster.audit.writes()
    assert (announcement.verb, announcement.resource) == ("patch", "namespaces")
    assert {request.resource for request in deletions} == {"deployments"}
    site.flux.kubelet.delay_termination(0)

    assert "Secret flux-system/sops-key" in destroying.wait().warning_text
    site.assert_flux_is_gone()
    assert api.names("Secret", "flux-system") == ["sops-key"]
    assert flux_directories(site.repository) == []
    assert site.flux.pruned == []
    for kind, name in ("Widget", "one"), ("Deployment", "operator"), ("ConfigMap", "app"):
        assert not is_terminating(site.get(kind, name, "default"))


def test_prune_on_destroy_lets_an_operator_outlive_its_custom_resources(site):
    api = site.cluster.api
    deploy_operator_and_widget(site, **SMALL, prune_on_destroy=True)

    destroying = site.terraform.start_apply("-destroy")
    wait_until(lambda: is_terminating(site.get("Widget", "one", "default")))
    assert site.get("Deployment", "operator", "default")
    assert site.get("Deployment", "kustomize-controller")
    api.patch("Widget", "one", "default", NO_FINALIZERS)
    destroying.wait()

    site.assert_flux_is_gone()
    assert api.names("CustomResourceDefinition") == []
    assert api.names("Deployment") == []
    assert api.names("ConfigMap", "default") == ["kept"]


@pytest.mark.stand_in_only
def test_old_flux_goes_once_the_finalizer_that_is_named_has_gone(site, mirror):
    api = site.cluster.api
    settings = WITH_HELM | {"version": "v2.2.3", "manifests_path": mirror.url}
    site.apply(**settings, timeouts={"create": "2m", "delete": "15s"})
    release = helm_release(version="v2beta2")
    release["metadata"]["finalizers"].append("example.com/backup")
    api.create(release)

    error = site.terraform.destroy(check=False).error_text

    assert "HelmRelease default/web (finalizers: example.com/backup)" in error
    assert flux_directories(site.repository) == [FLUX_DIRECTORY]
    error = site.refusal(**settings)
    assert "still being deleted" in error
    assert "helmreleases.helm.toolkit.fluxcd.io" in error
    assert site.terraform.plan("-destroy").changes == {ADDRESS: "delete"}

    api.patch("HelmRelease", "web", "default", NO_FINALIZERS)
    site.terraform.destroy()

    site.assert_flux_is_gone()


def test_replacement_does_not_trip_over_its_leftovers(site):
    api = site.cluster.api
    settings = SMALL | {"components_extra": ["image-reflector-controller"]}
    site.repository.commit({f"{PATH}/app.yaml": config_map("app")})
    site.apply(**settings)
    uid = site.get("ConfigMap", "app", "default")["metadata"]["uid"]
    api.create(
        {
            "apiVersion": "image.toolkit.fluxcd.io/v1",
            "kind": "ImagePolicy",
            "metadata": helm_release("flux-system")["metadata"],
            "spec": {"imageRepositoryRef": {"name": "web"}, "policy": {"semver": {"range": "1.x"}}},
        }
    )

    site.terraform.apply(f"-replace={ADDRESS}")
    site.assert_synced()

    assert site.apply(**settings, namespace="gitops").changes == {ADDRESS: "replace"}

    site.assert_synced(namespace="gitops")
    assert api.get("Namespace", "flux-system") is None
    assert site.get("ConfigMap", "app", "default")["metadata"]["uid"] == uid


def test_namespace_that_was_there_first_stays_and_git_is_not_needed_to_keep_the_files(site):
    api = site.cluster.api
    api.create(NAMESPACE)
    api.apply_yaml(SECRET)
    site.apply(**SMALL, delete_git_manifests=False)
    site.server.close()

    assert "Secret flux-system/sops-key" in site.terraform.plan("-destroy").warning_text
    site.terraform.apply("tfplan")

    site.assert_flux_is_gone()
    assert api.names("Secret", "flux-system") == ["sops-key"]
    assert flux_directories(site.repository) == [FLUX_DIRECTORY]


def test_pending_deletion_blocks_a_bootstrap_and_other_leftovers_do_not(site):
    api = site.cluster.api
    site.repository.commit({"tenant/app.yaml": config_map("app")})
    site.apply(**SMALL)
    api.create(json.loads(flux_kustomization("tenant", "tenant")))
    site.flux.wait_for("Kustomization", "tenant")
    site.terraform.run("state", "rm", ADDRESS)
    for name in api.names("Deployment", "flux-system"):
        api.delete("Deployment", name, "flux-system")
    wait_until(lambda: api.names("Pod", "flux-system") == [])
    api.delete("Kustomization", "tenant", "flux-system")

    assert "Kustomization flux-system/tenant (finalizers: " in site.refusal(**SMALL)

    for kind in "Kustomization", "GitRepository":
        for name in api.names(kind, "flux-system"):
            api.patch(kind, name, "flux-system", NO_FINALIZERS)
    api.delete("Namespace", "flux-system")
    wait_until(lambda: api.get("Namespace", "flux-system") is None)
    site.apply(**SMALL)

    site.assert_synced()
    assert site.get("ConfigMap", "app", "default")


def test_beside_another_flux_a_replacement_syncs_and_a_destroy_keeps_the_crds(site):
    api = site.cluster.api
    site.repository.commit({f"{PATH}/app.yaml": config_map("app")})
    own_namespace_only = SMALL | {"watch_all_namespaces": False}
    other = hcl.block(
        'resource "flux_bootstrap_git" "other"',
        path="clusters/other",
        namespace="other",
        depends_on=[hcl.Expression(ADDRESS)],
        **own_namespace_only,
    )
    site.apply(other, **own_namespace_only)
    site.terraform.run("state", "rm", "flux_bootstrap_git.other")
    site.configure(**own_namespace_only)

    site.terraform.apply(f"-replace={ADDRESS}")
    assert not is_suspended(site)
    site.assert_synced()

    assert "Another Flux runs in namespace other" in site.terraform.destroy().warning_text

    assert api.names("Deployment", "flux-system") == []
    assert is_suspended(site)
    assert site.get("ConfigMap", "app", "default")
    assert len(api.names("Deployment", "other")) == 2
    assert site.get("Kustomization", "other", "other")
    assert flux_directories(site.repository) == []
    assert "clusters/other/other/gotk-sync.yaml" in site.repository.paths()


def test_what_is_already_gone_counts_as_done(site, second_cluster):
    site.apply(**SMALL)
    site.repository.commit(dict.fromkeys(site.repository.paths()), "Remove Flux by hand")
    site.kubernetes = {"config_path": second_cluster.kubeconfig}
    site.configure(**SMALL)

    site.terraform.destroy()

    assert site.terraform.resources() == {}
    assert site.repository.log()[0].message == "Remove Flux by hand"
