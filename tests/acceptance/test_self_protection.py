"""Flux cannot prune itself, whatever happens in Git. The provider removes what is dropped."""

import pytest

from lab.fleet import WITH_HELM, flux_directories
from lab.layouts import (
    DB,
    LEAN,
    assert_flux_runs,
    deploy,
    namespace,
    settle,
    surviving,
    usual_layout,
    with_files,
)
from lab.site import FLUX_DIRECTORY, PATH
from lab.tripwire import Tripwire

NEW_PATH = "clusters/new"


def test_flux_outlives_its_files_in_git_and_the_next_apply_restores_them(site):
    files = usual_layout() | {f"{PATH}/team.yaml": namespace("team")}
    deploy(site, files, **with_files({"shared.yaml": namespace("shared")}))
    ours = {name: text for name, text in site.repository.files().items() if name not in files}
    assert not any("prune: disabled" in text for text in ours.values())

    with surviving(site):
        site.repository.commit(dict.fromkeys(ours), "Merge badly")

    # What the user keeps in Git is still Flux's to prune.
    site.repository.commit({DB: None, f"{PATH}/team.yaml": None})
    settle(site)
    assert sorted(site.flux.pruned) == ["ConfigMap/default/db", "Namespace/team"]

    site.terraform.apply()

    assert ours.items() <= site.repository.files().items()
    site.assert_synced()
    site.assert_plan_is_empty()


def test_root_that_is_resumed_by_hand_after_a_killed_move_deletes_nothing(site, lab):
    tripwire = lab.own(Tripwire(site, lab.folder("tripwire")))
    deploy(site, usual_layout(PATH, NEW_PATH))
    site.configure(**LEAN, path=NEW_PATH)

    with surviving(site):
        assert tripwire.apply("after push".__eq__)
        resumed = {"spec": {"suspend": None}}
        site.cluster.api.patch("Kustomization", "flux-system", "flux-system", resumed)

    with surviving(site):
        site.terraform.apply()

    assert site.get("Kustomization")["spec"]["path"] == f"./{NEW_PATH}"
    assert flux_directories(site.repository) == [f"{NEW_PATH}/flux-system"]
    site.assert_plan_is_empty()


@pytest.mark.parametrize("killed", [False, True], ids=["at once", "after a kill"])
def test_dropped_controller_shard_and_network_policies_are_removed(site, lab, killed):
    api = site.cluster.api
    tripwire = lab.own(Tripwire(site, lab.folder("tripwire"))) if killed else None
    deploy(site, usual_layout(), **WITH_HELM | {"shards": ["west"], "network_policy": True})
    assert "source-controller-west" in api.names("Deployment", "flux-system")
    assert api.names("NetworkPolicy", "flux-system")
    site.configure(**LEAN)
    if tripwire:
        assert tripwire.apply("after push".__eq__)
        # Flux now takes the dropped objects out of its inventory, without deleting them.
        site.flux.sync()

    site.terraform.apply()

    assert api.names("Deployment", "flux-system") == sorted(LEAN["components"])
    assert api.names("Service", "flux-system") == ["source-controller"]
    assert api.names("NetworkPolicy", "flux-system") == []
    for kind in "CustomResourceDefinition", "ServiceAccount":
        assert api.names(kind, labels="app.kubernetes.io/component=helm-controller") == []
    assert_flux_runs(site)
    assert api.names("ConfigMap", "default") == ["db", "web"]
    assert flux_directories(site.repository) == [FLUX_DIRECTORY]
    site.assert_plan_is_empty()
