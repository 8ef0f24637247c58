"""git_mode = "seed": Terraform installs Flux, and Git owns its files from then on."""

import pytest

from lab.fleet import WITH_HELM
from lab.layouts import LEAN, secret, usual_layout, with_files
from lab.site import ADDRESS, COMPONENTS, KUSTOMIZATION, PLAIN_OVERRIDE, SYNC

SEED = LEAN | {"git_mode": "seed"}
WITHOUT_HELM = "".join(
    f"- {{target: {{kind: {kind}, name: helm-controller}}, patch: '{{$patch: delete, "
    f"apiVersion: v1, kind: {kind}, metadata: {{name: any}}}}'}}\n"
    for kind in ("Deployment", "ServiceAccount")
)


def controller_arguments(cluster):
    deployment = cluster.api.get("Deployment", "source-controller", "flux-system")
    return deployment["spec"]["template"]["spec"]["containers"][0]["args"]


def test_git_owns_the_files_and_a_new_cluster_gets_them(site, lab, second_cluster):
    settings = SEED | WITH_HELM | {"log_level": "info"}
    site.repository.commit(usual_layout())
    assert site.apply(**settings).warnings == []
    site.assert_synced()
    site.flux.wait_for("Kustomization", "apps")

    debugging = site.repository.read(COMPONENTS).replace("--log-level=info", "--log-level=debug")
    patches = f"{PLAIN_OVERRIDE}patches:\n{WITHOUT_HELM}"
    tip = site.repository.commit({COMPONENTS: debugging, KUSTOMIZATION: patches})
    assert "log_level (Git has debug)" in site.assert_plan_is_empty().warning_text
    site.flux.sync()
    assert site.cluster.api.get("Deployment", "helm-controller", "flux-system") is None
    assert "found no differences" in site.terraform.run("plan", "-refresh-only").stdout

    settings["secret_name"] = "not-the-one-in-git"
    site.git["http"] |= {"username": "rotated", "password": site.server.add_user("rotated")}
    with site.undisturbed():
        result = site.apply(**settings, interval="9m", controllers={"all": {"concurrent": 9}})
    assert "interval (Git has 1m0s)" in result.warning_text
    assert "controllers" in result.warning_text
    assert "Change interval from 1m0s to 9m, which has no effect" in " ".join(site.state["changes"])
    assert site.secret_data()["username"] == "rotated"

    site.repository.create_branch("copy")
    site.git["branch"] = "copy"
    site.configure(**settings)
    assert "git.branch (Flux follows main)" in site.terraform.plan().warning_text
    del site.git["branch"]

    lab.flux(second_cluster)
    site.kubernetes = {"config_path": second_cluster.kubeconfig}
    site.apply(**settings)

    assert "--log-level=debug" in controller_arguments(second_cluster)
    assert second_cluster.api.get("Deployment", "helm-controller", "flux-system") is None
    site.assert_plan_is_empty()
    site.terraform.destroy()
    assert second_cluster.api.get("Namespace", "flux-system") is None
    assert site.repository.tip() == tip


def test_seed_overwrites_nothing_and_a_stopped_flux_is_restored(site):
    leaking = with_files({"login.yaml": secret("login", stringData={"password": "plain"})})
    assert "Secret flux-system/login" in site.refusal(**SEED, **leaking)
    patched = PLAIN_OVERRIDE + "commonAnnotations: {team: a}\n"
    site.repository.commit({KUSTOMIZATION: patched, COMPONENTS: "", SYNC: "\n"})

    site.apply(**SEED, kustomization_override=PLAIN_OVERRIDE)

    assert site.repository.read(KUSTOMIZATION) == patched
    assert site.get("GitRepository")["metadata"]["annotations"]["team"] == "a"

    site.cluster.api.delete("Deployment", "kustomize-controller", "flux-system")
    assert site.planned_drift() == ["Deployment flux-system/kustomize-controller is missing"]
    site.terraform.apply()

    site.repository.commit({COMPONENTS: None, SYNC: None})
    site.assert_plan_is_empty()
    site.git["http"] |= {"username": "rotated", "password": site.server.add_user("rotated")}
    site.apply(**SEED)
    assert site.secret_data()["username"] == "rotated"
    site.assert_plan_is_empty()


@pytest.mark.stand_in_only
def test_mode_can_change_either_way_around_an_upgrade_in_git(site, mirror):
    settings = LEAN | {"manifests_path": mirror.url}
    site.apply(**settings, version="v2.9.3", wait_for="none")
    upgraded = site.repository.read(COMPONENTS)
    site.terraform.destroy()
    site.apply(**settings, version="v2.8.8")

    with site.undisturbed():
        site.apply(**settings, version="v2.8.8", git_mode="seed")
    site.repository.commit({COMPONENTS: upgraded})
    site.flux.sync()
    assert "version (Git has v2.9.3)" in site.assert_plan_is_empty().warning_text

    assert "asks for the older v2.8.8" in site.refusal(**settings, version="v2.8.8")
    with site.undisturbed():
        assert site.apply(**settings, version="v2.9.3").changes == {ADDRESS: "update"}
    assert COMPONENTS in site.state["repository_files"]
    site.assert_plan_is_empty()
