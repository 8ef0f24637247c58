"""The life of a flux_install: create, update, drift, import, identity and destroy."""

import json

import pytest

from lab import hcl
from lab.fleet import SMALL, WITH_HELM, flux_kustomization
from lab.install_site import FLEET, INSTALL, without
from lab.layouts import flux_source, live_objects, settle
from lab.site import PATH, config_map


def arguments(install, controller):
    return install.get("Deployment", controller)["spec"]["template"]["spec"]["containers"][0][
        "args"
    ]


def test_whole_life_from_an_oci_artifact(either_install):
    install = either_install
    first, second = install.push("v1", FLEET), install.push("v2", FLEET | {"README": "new"})

    result = install.apply(sync=install.sync("v1"), wait_for="tree")

    assert result.warnings == []
    install.assert_applied(first)
    assert install.workloads == ["db", "team", "web"]
    assert "OCIRepository/flux-system/flux-system" in install.state["objects"]
    assert install.repository.git("for-each-ref") == ""
    install.registry.requests.clear()
    install.cluster.audit.clear()
    assert install.assert_plan_is_empty().warnings == []
    assert len(install.cluster.audit.requests()) <= 15
    assert install.registry.counts == {}

    with install.undisturbed():
        install.apply(sync=install.sync("v2"))
    install.assert_applied(second)

    install.registry.requests.clear()
    install.apply(sync=install.sync("v2"), log_level="debug")
    assert "--log-level=debug" in arguments(install, "source-controller")
    assert install.registry.counts["blobs"] == 0
    install.assert_plan_is_empty()

    install.terraform.destroy()
    install.assert_flux_is_gone()
    assert install.workloads == ["db", "team", "web"]
    assert install.flux.pruned == []


def test_without_a_sync_flux_is_only_installed_and_a_root_made_by_hand_is_left_alone(install):
    install.apply(**WITH_HELM)

    assert install.get("Deployment", "helm-controller")["status"]["readyReplicas"] == 1
    assert install.cluster.api.names("Kustomization") == []
    install.assert_plan_is_empty()

    install.push("v1", FLEET)
    url, root = install.registry.url_of("fleet"), {"kind": "OCIRepository", "name": "flux-system"}
    install.cluster.api.apply_yaml(
        flux_source("OCIRepository", "flux-system", url, ref={"tag": "v1"}, insecure=True)
    )
    install.cluster.api.apply_yaml(flux_kustomization("flux-system", PATH, sourceRef=root))
    install.flux.wait_for("Kustomization", "flux-system")
    install.assert_plan_is_empty()

    install.apply()

    assert install.cluster.api.get("Deployment", "helm-controller", "flux-system") is None
    assert not any(
        "helmreleases" in name for name in install.cluster.api.names("CustomResourceDefinition")
    )
    assert install.get("Kustomization")
    assert install.get("OCIRepository")
    install.assert_plan_is_empty()


def test_adding_a_sync_deploys_and_removing_it_leaves_the_workloads(install):
    revision = install.push("v1", FLEET)
    install.apply()
    install.apply(sync=install.sync(), wait_for="tree")
    install.assert_applied(revision)

    warnings = install.apply().warning_text

    assert "Flux will stop syncing" in warnings
    assert "Kustomization flux-system/apps" in warnings  # it still reads the source
    assert install.cluster.api.names("Kustomization", "flux-system") == ["apps"]
    assert install.get("OCIRepository")
    assert install.workloads == ["db", "team", "web"]
    assert install.flux.pruned == []
    install.assert_plan_is_empty()


def test_patches_and_controller_settings_reach_the_cluster_and_leave_it_again(install):
    label = "- op: add\n  path: /metadata/labels/team\n  value: platform\n"
    patches = [
        {"patch": label, "target": {"kind": "Deployment", "label_selector": "control-plane"}}
    ]
    term = {"matchExpressions": [{"key": "pool", "operator": "In", "values": ["system"]}]}
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
    digest = "sha256:" + "a" * 64
    controllers = {
        "all": {
            "tolerations": [{"key": "system", "operator": "Exists", "effect": "NoSchedule"}],
            "affinity": json.dumps({"nodeAffinity": required}),
            "pod_annotations": {"owner": "platform"},
        },
        "source-controller": {"pod_labels": {"tier": "1"}, "image": digest},
    }

    install.apply(patches=patches, controllers=controllers)

    live = install.get("Deployment", "source-controller")
    template = live["spec"]["template"]
    assert live["metadata"]["labels"]["team"] == "platform"
    assert template["metadata"]["labels"]["tier"] == "1"
    assert template["metadata"]["annotations"]["owner"] == "platform"
    assert template["spec"]["affinity"] == {"nodeAffinity": required}
    assert template["spec"]["tolerations"] == controllers["all"]["tolerations"]
    assert template["spec"]["containers"][0]["image"].endswith("@" + digest)
    patches[0]["patch"] = "\ufeff" + label.replace("\n", "\r\n")
    install.configure(patches=patches, controllers=controllers)
    install.assert_plan_is_empty()

    install.apply()

    live = install.get("Deployment", "source-controller")
    assert "team" not in live["metadata"]["labels"]
    assert not {"affinity", "tolerations"} & set(live["spec"]["template"]["spec"])
    install.assert_plan_is_empty()


def test_drift_is_named_and_repaired_unless_flux_is_paused(install):
    api, revision = install.cluster.api, install.push("v1", FLEET)
    install.apply(sync=install.sync())
    api.delete("Service", "source-controller", "flux-system")
    api.patch("OCIRepository", "flux-system", "flux-system", {"spec": {"interval": "9m"}})
    api.patch("Kustomization", "flux-system", "flux-system", {"spec": {"suspend": True}})

    assert "Flux is paused" in install.assert_plan_is_empty().warning_text

    api.patch("Kustomization", "flux-system", "flux-system", {"spec": {"suspend": None}})
    assert sorted(install.planned_drift()) == [
        "OCIRepository flux-system/flux-system differs in spec.interval",
        "Service flux-system/source-controller is missing",
    ]
    install.terraform.apply("tfplan")
    assert install.get("Service", "source-controller")
    install.assert_applied(revision)
    install.assert_plan_is_empty()


def test_entry_that_was_added_to_a_list_is_drift(install):
    def root_spec(*names):
        sources = [{"kind": "ConfigMap", "name": name, "optional": True} for name in names]
        return {"postBuild": {"substituteFrom": sources}}

    install.push("v1", FLEET)
    install.apply(sync=install.sync(kustomization_spec=root_spec("a")))
    install.cluster.api.patch(
        "Kustomization", "flux-system", "flux-system", {"spec": root_spec("a", "b")}
    )

    assert install.planned_drift() == [
        "Kustomization flux-system/flux-system differs in spec.postBuild.substituteFrom"
    ]
    install.terraform.apply("tfplan")
    assert len(install.get("Kustomization")["spec"]["postBuild"]["substituteFrom"]) == 1
    install.assert_plan_is_empty()


def test_import_recovers_the_settings_and_the_sync(install):
    install.push("v1", FLEET)
    settings = {"sync": install.sync(), "log_level": "debug", "timeouts": None}
    install.apply(**settings)
    install.terraform.state_path.unlink()

    with install.unchanged():
        install.terraform.import_(INSTALL, "flux-system")
        install.assert_plan_is_empty()

    assert install.state["sync"]["ref"]["tag"] == "v1"
    install.terraform.destroy()
    install.assert_flux_is_gone()


def test_another_cluster_with_its_own_flux_is_refused(install, lab, second_cluster):
    install.apply(wait_for="none")
    other = lab.workspace()
    other.write(
        hcl.block('provider "flux"', kubernetes={"config_path": second_cluster.kubeconfig})
        + hcl.block('resource "flux_install" "this"', **SMALL, wait_for="none")
    )
    other.apply()
    install.kubernetes = {"config_path": second_cluster.kubeconfig}
    second_cluster.audit.clear()

    assert "This is another cluster" in install.refusal(log_level="debug")
    assert "This is another cluster" in install.terraform.destroy(check=False).error_text
    assert second_cluster.audit.writes() == []


def test_for_each_installs_in_clusters_that_the_same_apply_makes(install, lab, second_cluster):
    lab.flux(second_cluster)
    install.push("v1", FLEET)
    paths = {"a": install.cluster.kubeconfig, "b": second_cluster.kubeconfig}
    clusters = hcl.block(
        'resource "terraform_data" "cluster"', for_each=paths, input=hcl.Expression("each.value")
    )
    kubernetes = {"config_path": hcl.Expression("terraform_data.cluster[each.key].output")}
    install.kubernetes = None
    fleet = {"for_each": paths, "kubernetes": kubernetes, "wait_for": "tree"}

    misspelt = install.sync(kustomization_spec={"prun": True})
    assert 'no field "prun"' in install.plan_error(clusters, **fleet, sync=misspelt)
    install.apply(clusters, **fleet, sync=install.sync())

    for cluster in install.cluster, second_cluster:
        assert cluster.api.names("ConfigMap", "default") == ["db", "team", "web"]
    install.assert_plan_is_empty()

    same = {"for_each": paths, "kubernetes": {"config_path": paths["a"]}}
    install.terraform.state_path.unlink()
    assert "Two resources claim the same Flux" in install.plan_error(**same, sync=install.sync())


@pytest.mark.stand_in_only
def test_upgrade_migrates_stored_objects_and_a_downgrade_is_refused(install, mirror):
    api, release = install.cluster.api, {"manifests_path": mirror.url}
    install.push("v1", FLEET)
    too_old = install.plan_error(**release, version="v2.2.3", sync=install.sync())
    assert "needs Flux v2.6.0 or later" in too_old
    install.apply(**release, version="v2.6.4", sync=install.sync(), wait_for="tree")
    crd = "ocirepositories.source.toolkit.fluxcd.io"
    stored = {"status": {"storedVersions": ["v1beta2", "v1"]}}
    api.patch("CustomResourceDefinition", crd, "", stored, status=True)
    before = live_objects(install, "ConfigMap", "Kustomization", "OCIRepository")

    install.apply(**release, version="v2.8.8", sync=install.sync())

    assert api.get("CustomResourceDefinition", crd)["status"]["storedVersions"] == ["v1"]
    assert live_objects(install, "ConfigMap", "Kustomization", "OCIRepository") == before
    install.assert_plan_is_empty()
    assert "allow_downgrade" in install.refusal(**release, version="v2.7.0", sync=install.sync())


def test_git_source_is_read_with_its_secret_and_never_written(install):
    files = {f"{PATH}/team.yaml": config_map("team"), f"{PATH}/web.yaml": config_map("web")}
    install.repository.commit(files)
    install.repository.create_branch("next")
    install.repository.commit({f"{PATH}/web.yaml": None}, branch="next")
    login = {"username": install.server.username, "password": install.server.password}
    sync = {"url": install.server.url_of(install.repository), "path": PATH, "secret_name": "git"}
    settings = {"secrets": {"git": {"data_wo": login}}}

    assert install.apply(**settings, sync=sync).warnings == []

    install.assert_synced("main")
    assert install.workloads == ["team", "web"]
    install.assert_plan_is_empty()
    error = install.refusal(**settings, sync=sync | {"ref": {"branch": "next"}})
    assert "ConfigMap default/web" in error


def test_destroy_can_remove_the_workloads_too(install):
    install.push("v1", without(FLEET, "apps/db.yaml"))
    install.apply(sync=install.sync(), prune_on_destroy=True)
    settle(install)

    install.terraform.destroy()

    install.assert_flux_is_gone()
    assert install.workloads == []
