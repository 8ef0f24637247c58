"""What a refresh finds, what it lets be, and how the plan reads."""

import pytest

from lab.site import ADDRESS, COMPONENTS, KUSTOMIZATION, PATH, PLAIN_OVERRIDE, SYNC, config_map
from lab.waiting import wait_until

NS = "flux-system"
CRD = "CustomResourceDefinition"


def repair(site):
    """Applies the plan that planned_drift() saved."""
    site.terraform.apply("tfplan")
    site.assert_synced()
    assert site.state["drift"] == []
    site.assert_plan_is_empty()


def stop_controllers(site):
    """Or Flux would repair things first."""
    for name in site.cluster.api.names("Deployment", NS):
        site.cluster.api.delete("Deployment", name, NS)
    wait_until(lambda: not site.cluster.api.names("Pod", NS), "the controllers to stop")


def test_edits_in_git_are_reported_in_words_and_repaired(site):
    site.apply()
    files = site.state["repository_files"]
    edited = files[COMPONENTS].replace("--log-level=info", "--log-level=debug", 1)
    site.repository.commit({COMPONENTS: edited})
    site.flux.sync()

    assert site.planned_drift() == [
        f"{COMPONENTS} was changed in Git: it adds `- --log-level=debug`; "
        "removes `- --log-level=info`"
    ]
    change = site.terraform.show("tfplan")["resource_changes"][0]["change"]
    assert change["before"]["repository_files"] == change["after"]["repository_files"]
    changed = change["before"]["objects"].items() - change["after"]["objects"].items()
    assert [name for name, _ in changed] == [f"Deployment/{NS}/helm-controller"]
    repair(site)

    site.repository.commit({SYNC: None, KUSTOMIZATION: None})

    drift = "\n".join(site.planned_drift())
    assert f"{SYNC} is missing from Git" in drift
    assert f"{KUSTOMIZATION} is missing from Git" in drift
    repair(site)
    assert site.repository.files() == files
    assert site.flux.pruned == []


def test_changed_objects_are_named_and_repaired_with_no_commit(site):
    site.apply()
    api, tip = site.cluster.api, site.repository.tip()
    # So that the repair cannot be Flux's own.
    api.delete("Deployment", "kustomize-controller", NS)
    wait_until(lambda: len(api.names("Pod", NS)) == 3, "kustomize-controller to stop")
    site.cluster.kubectl("-n", NS, "set", "image", "deploy/helm-controller", "manager=other:1")
    api.patch("GitRepository", NS, NS, {"spec": {"interval": "1h"}})
    api.patch("Kustomization", NS, NS, {"spec": {"prune": False}})
    api.patch("Secret", NS, NS, {"stringData": {"password": "changed-by-hand"}})
    api.delete(CRD, "alerts.notification.toolkit.fluxcd.io")
    wait_until(lambda: not api.get(CRD, "alerts.notification.toolkit.fluxcd.io"), "the CRD to go")
    buckets = "buckets.source.toolkit.fluxcd.io"
    versions = api.get(CRD, buckets)["spec"]["versions"]
    versions[0]["additionalPrinterColumns"].pop()
    api.patch(CRD, buckets, "", {"spec": {"versions": versions}})

    assert sorted(site.planned_drift()) == [
        f"{CRD} alerts.notification.toolkit.fluxcd.io is missing",
        f"{CRD} {buckets} differs in spec.versions",
        f"Deployment {NS}/helm-controller differs in spec.template.spec.containers[manager].image",
        f"Deployment {NS}/kustomize-controller is missing",
        f"GitRepository {NS}/{NS} differs in spec.interval",
        f"Kustomization {NS}/{NS} differs in spec.prune",
        f"Secret {NS}/{NS} does not hold the configured credential (keys: password)",
    ]
    repair(site)
    assert site.repository.tip() == tip


def test_emptied_and_rebuilt_clusters_are_noticed(site, lab):
    site.repository.commit({f"{PATH}/app.yaml": config_map("app")})
    site.apply()
    tip = site.repository.tip()
    stop_controllers(site)
    site.cluster.api.delete("Secret", NS, NS)

    controllers = ("helm", "kustomize", "notification", "source")
    assert sorted(site.planned_drift()) == [
        *(f"Deployment {NS}/{name}-controller is missing" for name in controllers),
        f"Secret {NS}/{NS} is missing",
    ]
    repair(site)

    site.flux.close()
    site.cluster.reset()
    site.flux = lab.flux(site.cluster)

    assert site.planned_drift() == [f"Flux is not installed in the cluster at {site.cluster.url}"]
    repair(site)
    assert site.get("ConfigMap", "app", "default")
    assert site.repository.tip() == tip


def test_what_others_own_and_line_endings_are_not_drift(site):
    override = PLAIN_OVERRIDE + "commonAnnotations: {team: platform}\n"
    site.apply(kustomization_override=override)
    api = site.cluster.api
    site.cluster.kubectl("-n", NS, "rollout", "restart", "deploy/helm-controller")
    site.cluster.kubectl("-n", NS, "set", "env", "deploy/helm-controller", "INJECTED=1")
    api.patch("Namespace", NS, "", {"metadata": {"labels": {"mesh": "on"}}})
    api.patch("ServiceAccount", "helm-controller", NS, {"imagePullSecrets": [{"name": "cloud"}]})
    api.patch("Secret", NS, NS, {"stringData": {"note": "rotated yearly"}})
    files = site.state["repository_files"]
    site.repository.commit({path: text.replace("\n", "\r\n") for path, text in files.items()})
    site.flux.sync()
    site.flux.sync()

    assert site.assert_plan_is_empty().warnings == []

    site.configure(kustomization_override=override.replace("\n", "\r\n"))
    site.assert_plan_is_empty()


def test_failing_application_is_a_warning_and_no_diff(site):
    site.apply()
    site.repository.commit({f"{PATH}/app.yaml": config_map("app", namespace="absent")})
    site.flux.sync()

    warning = site.assert_plan_is_empty().warning_text

    assert f"Kustomization {NS}/{NS}" in warning
    assert "absent" in warning


@pytest.mark.stand_in_only
def test_digests_keep_an_upgrade_short_and_the_state_small(site, mirror):
    settings = {
        "repository_files_mode": "digest",
        "manifests_path": mirror.url,
        "components_extra": ["image-reflector-controller", "image-automation-controller"],
    }
    site.apply(**settings)
    site.configure(**settings, version="v2.9.3")

    plan = site.terraform.run("plan", "-no-color", "-out=tfplan").stdout

    assert len(plan.splitlines()) < 100
    assert "ghcr.io/fluxcd/source-controller:v1.9" in plan
    site.terraform.apply("tfplan")
    assert site.terraform.state_path.stat().st_size < 20_000

    upgraded = site.repository.read(COMPONENTS)
    site.repository.commit({COMPONENTS: upgraded + "# edited\n"})
    assert site.planned_drift() == [f"{COMPONENTS} was changed in Git"]
    repair(site)
    assert site.repository.read(COMPONENTS) == upgraded


@pytest.mark.stand_in_only
def test_release_between_plan_and_apply_waits_for_the_next_plan(site, mirror):
    mirror.latest = "v2.7.0"
    site.apply(version="latest", manifests_path=mirror.url)
    site.assert_plan_is_empty()
    mirror.latest = "v2.8.8"
    assert site.terraform.plan().changes == {ADDRESS: "update"}
    mirror.latest = "v2.9.3"

    site.terraform.apply("tfplan")

    assert "# Flux Version: v2.8.8" in site.repository.read(COMPONENTS)
    assert site.terraform.plan().changes == {ADDRESS: "update"}

    mirror.close()
    assert f"{mirror.url}/latest/download" in site.assert_plan_is_empty().warning_text
