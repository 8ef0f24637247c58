"""State from the Go provider and from our commit b6f2818, which knows no cluster and no owner."""

import pytest

from lab.old_state import FOLDER, bootstrap_with_cli, restore
from lab.site import ADDRESS, COMPONENTS, FLUX_DIRECTORY, PATH, config_map

PRUNE = "kustomize.toolkit.fluxcd.io/prune"
OWNER = "terraform-provider-flux/owner"
KINDS = (
    *("Namespace", "CustomResourceDefinition", "ClusterRole", "ClusterRoleBinding", "Service"),
    *("ServiceAccount", "ResourceQuota", "Deployment", "GitRepository", "Kustomization"),
)
WORKLOAD = f"{PATH}/web.yaml"
LONGER = {"create": "3m", "update": "3m", "delete": "3m"}


@pytest.fixture(params=sorted(path.stem for path in FOLDER.glob("*.json")))
def settings(request, site):
    """Of an installation with one workload, as that provider left it."""
    site.repository.commit({WORKLOAD: config_map("web")})
    restored = restore(site, request.param)
    assert labelled(site.cluster, PRUNE) == labelled(site.cluster, OWNER) == set()
    return restored


def labelled(cluster, selector):
    return {(kind, name) for kind in KINDS for name in cluster.api.names(kind, labels=selector)}


def pods(site):
    return site.cluster.api.names("Pod")


def assert_flux_cannot_prune_itself(site):
    synced = labelled(site.cluster, "kustomize.toolkit.fluxcd.io/name=flux-system")
    assert {kind for kind, _ in synced} == set(KINDS)
    assert labelled(site.cluster, f"{PRUNE}=disabled") == synced
    assert labelled(site.cluster, OWNER) == {("Namespace", "flux-system")}
    assert PRUNE not in site.get("ConfigMap", "web", "default")["metadata"]["labels"]

    site.repository.commit({FLUX_DIRECTORY: None})
    inventory = site.flux.sync()["status"]["inventory"]["entries"]

    assert [entry["id"] for entry in inventory] == ["default_web__ConfigMap"]
    assert site.flux.pruned == []


def assert_destroy_removes_only_flux(site):
    site.terraform.destroy()
    site.assert_flux_is_gone()
    assert site.repository.paths() == [WORKLOAD]
    assert site.cluster.api.get("ConfigMap", "web", "default")


def test_plan_is_empty_and_an_update_adds_the_marks_with_no_restart(site, settings):
    with site.unchanged():
        assert site.assert_plan_is_empty().warnings == []
        site.terraform.apply("tfplan")
    running = pods(site)

    assert site.apply(**settings, interval="5m").changes == {ADDRESS: "update"}

    assert site.get("GitRepository")["spec"]["interval"] == "5m0s"
    assert pods(site) == running
    site.assert_synced()
    site.assert_plan_is_empty()
    assert_flux_cannot_prune_itself(site)

    site.terraform.apply()
    assert COMPONENTS in site.repository.paths()
    assert_destroy_removes_only_flux(site)


def test_a_change_of_timeouts_adds_the_marks_with_no_commit_and_no_restart(site, settings):
    running = pods(site)

    with site.undisturbed():
        assert site.apply(**settings, timeouts=LONGER).changes == {ADDRESS: "update"}

    assert pods(site) == running
    site.assert_plan_is_empty()
    assert_flux_cannot_prune_itself(site)


def test_destroy_needs_no_update_first(site, settings):
    assert_destroy_removes_only_flux(site)


def test_another_cluster_with_another_flux_is_refused(site, settings, lab, second_cluster):
    lab.flux(second_cluster)
    bootstrap_with_cli(site, second_cluster, "clusters/production")
    site.kubernetes = {"config_path": second_cluster.kubeconfig}

    with site.unchanged():
        for change in {}, {"timeouts": LONGER}, {"interval": "5m", "allow_prune": True}:
            assert "This is another cluster" in site.refusal(**settings, **change), change
        site.configure(**settings)
        assert "This is another cluster" in site.terraform.destroy(check=False).error_text
    assert second_cluster.audit.writes() == []

    # The refreshes against the wrong cluster have not taught the state that it is its own.
    site.kubernetes = {"config_path": site.cluster.kubeconfig}
    site.configure(**settings)
    site.assert_plan_is_empty()
