"""An update rolls forward once: a healthy Flux applies it, and the provider repairs any other."""

from contextlib import contextmanager

import pytest

from lab.controllers import (
    KUSTOMIZE,
    SOURCE,
    container_of,
    is_rolled_out,
    log_levels,
    override_adding,
    pod_of,
    scale,
    wait_for_rollout,
)
from lab.fleet import WITH_HELM
from lab.history import History
from lab.kube_api import condition
from lab.layouts import LEAN, assert_flux_runs, deploy
from lab.site import PATH, PLAIN_OVERRIDE, SYNC, config_map
from lab.waiting import wait_until

NS = "flux-system"
PINNED_TO_A_POOL = override_adding("nodeSelector/pool", "system")
WITHOUT_EGRESS_POLICY = """\
resources: [flux-system]
patches:
- patch: |
    apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: allow-egress, namespace: flux-system}
    $patch: delete
"""


@contextmanager
def rolling_forward(site, *restarted):
    """Fails if an object goes back to an earlier value, in the block or at Flux's next sync.

    The controllers that are named must restart once, and no other may. The plan must end empty.
    """
    with History(site.cluster.api) as history:
        yield history
        site.assert_synced()
        site.flux.sync()
    assert history.reversions() == []
    assert history.restarts() == {f"{NS}/{name}": 1 for name in restarted}
    site.assert_plan_is_empty()


def test_healthy_flux_applies_its_own_update(site):
    deploy(site, {})
    site.cluster.audit.clear()

    with rolling_forward(site, KUSTOMIZE, SOURCE):
        site.apply(**LEAN, log_level="debug")
        assert log_levels(site) == {"debug"}
        assert is_rolled_out(site, KUSTOMIZE)
        assert is_rolled_out(site, SOURCE)

    assert [w.uri for w in site.cluster.audit.writes() if w.resource == "deployments"] == []


def test_changed_variable_reaches_a_workload_once(site):
    def root(version):
        return {"postBuild": {"substitute": {"version": version}}}

    web = config_map("web") + "data:\n  version: ${version}\n"
    deploy(site, {f"{PATH}/web.yaml": web}, kustomization_spec=root("v1"))

    with rolling_forward(site) as history:
        site.apply(**LEAN, kustomization_spec=root("v2"))

    values = history.values("ConfigMap", "web", "default")
    assert [value["data"]["version"] for value in values] == ["v1", "v2"]


def test_variable_from_an_additional_file_reaches_a_workload_once(site):
    def settings(version):
        variables = config_map("vars", NS) + f"data: {{version: {version}}}\n"
        source = {"kind": "ConfigMap", "name": "vars"}
        return {
            "additional_files": {"vars.yaml": variables},
            "kustomization_override": PLAIN_OVERRIDE + "- vars.yaml\n",
            "kustomization_spec": {"postBuild": {"substituteFrom": [source]}},
        }

    web = config_map("web") + "data:\n  version: ${version}\n"
    deploy(site, {f"{PATH}/web.yaml": web}, **settings("v1"))

    with rolling_forward(site):
        site.apply(**LEAN, **settings("v2"))
        assert site.get("ConfigMap", "web", "default")["data"] == {"version": "v2"}


def test_forced_root_never_deletes_an_object_that_could_not_be_made_again(site):
    forced = LEAN | {"kustomization_spec": {"force": True}}
    deploy(site, {}, **forced)
    invalid_label = PLAIN_OVERRIDE + "labels:\n- pairs: {owner: Platform Team}\n"

    assert "Platform Team" in site.refusal(**forced, kustomization_override=invalid_label)


def test_controllers_that_hold_variables_are_awaited_and_repaired(site):
    settings = LEAN | {
        "kustomization_spec": {"postBuild": {"substitute": {"zone": "UTC"}}},
        "controllers": {"all": {"env": {"TZ": "${zone}"}}},
    }
    deploy(site, {}, **settings)
    site.flux.kubelet.fail("mistyped.invalid", "image-pull")
    site.configure(**settings, registry="mistyped.invalid", timeouts={"update": "15s"})

    assert site.terraform.apply(check=False).exit_code != 0

    site.apply(**settings)
    assert "mistyped" not in container_of(site, SOURCE)["image"]
    assert {"name": "TZ", "value": "UTC"} in container_of(site, SOURCE)["env"]
    site.assert_plan_is_empty()


def test_controller_restarts_once_when_the_sync_objects_change_with_it(site):
    deploy(site, {})
    change = {
        "controllers": {KUSTOMIZE: {"concurrent": 7}},
        "kustomization_spec": {"timeout": "4m"},
    }

    with rolling_forward(site, KUSTOMIZE):
        site.apply(**LEAN, **change)
    assert "--concurrent=7" in container_of(site, KUSTOMIZE)["args"]
    assert site.get("Kustomization")["spec"]["timeout"] == "4m"

    with rolling_forward(site, KUSTOMIZE, SOURCE):
        site.apply(**LEAN, **change, interval="7m", log_level="debug")
    assert site.get("GitRepository")["spec"]["interval"].startswith("7m")


@pytest.mark.parametrize("is_running", [True, False], ids=["running", "scaled to zero"])
def test_dropped_fields_leave_a_controller_with_one_restart(site, is_running):
    deploy(site, {}, kustomization_override=PINNED_TO_A_POOL)
    assert pod_of(site, KUSTOMIZE)["nodeSelector"]["pool"] == "system"
    if not is_running:
        scale(site, KUSTOMIZE, 0)
    # The release sets this variable with valueFrom, which cannot stand beside a value.
    controllers = {KUSTOMIZE: {"env": {"GOMEMLIMIT": "900MiB"}}}

    with rolling_forward(site, KUSTOMIZE):
        site.apply(**LEAN, kustomization_override=PLAIN_OVERRIDE, controllers=controllers)
        assert "pool" not in pod_of(site, KUSTOMIZE)["nodeSelector"]
        assert {"name": "GOMEMLIMIT", "value": "900MiB"} in container_of(site, KUSTOMIZE)["env"]


def test_field_from_the_first_install_leaves_when_a_commit_drops_it(site):
    deploy(site, {}, kustomization_spec={"timeout": "6m0s"})
    site.repository.commit({SYNC: site.repository.read(SYNC).replace("  timeout: 6m0s\n", "")})

    site.flux.sync()

    assert "timeout" not in site.get("Kustomization")["spec"]


def test_reverting_a_change_that_broke_the_root_recovers_flux(site):
    deploy(site, {})
    missing = {"postBuild": {"substituteFrom": [{"kind": "ConfigMap", "name": "absent-settings"}]}}
    site.configure(**LEAN, kustomization_spec=missing)
    failing = site.terraform.start_apply()
    broken = site.flux.wait_for("Kustomization", NS, ready=False)
    assert "absent-settings" in condition(broken, "Ready")["message"]
    failing.interrupt()  # the ConfigMap might still come, so the apply would wait to its timeout
    assert failing.wait(check=False).exit_code != 0
    assert "postBuild" in site.get("Kustomization")["spec"]

    with rolling_forward(site):
        site.apply(**LEAN)
        assert "postBuild" not in site.get("Kustomization")["spec"]


@pytest.mark.parametrize("controller", [KUSTOMIZE, SOURCE])
def test_update_repairs_a_controller_that_keeps_crashing(site, controller):
    deploy(site, {}, registry="faulty.invalid")
    site.flux.kubelet.fail(f"faulty.invalid/{controller}", "crash-loop")
    wait_until(lambda: not is_rolled_out(site, controller), f"{controller} to crash")

    with rolling_forward(site, KUSTOMIZE, SOURCE):
        site.apply(**LEAN, registry="mended.invalid")
        assert is_rolled_out(site, controller)


def test_update_repairs_a_flux_that_the_last_change_made_deaf_to_its_root(site):
    deploy(site, {})
    selector = "--watch-label-selector=team=other"
    site.apply(**LEAN, controllers={KUSTOMIZE: {"args": [selector]}}, wait_for="none")
    assert selector in container_of(site, KUSTOMIZE)["args"]
    wait_for_rollout(site, KUSTOMIZE)

    with rolling_forward(site, KUSTOMIZE):
        site.apply(**LEAN)
        assert selector not in container_of(site, KUSTOMIZE)["args"]


def test_waiting_for_nothing_returns_while_pods_cannot_start(site):
    deploy(site, {})
    site.flux.kubelet.fail("unreachable.invalid", "image-pull")

    with History(site.cluster.api) as history:
        site.apply(**LEAN, registry="unreachable.invalid", wait_for="none")
        for controller in KUSTOMIZE, SOURCE:
            assert container_of(site, controller)["image"].startswith("unreachable.invalid/")
            assert not is_rolled_out(site, controller)
        site.assert_plan_is_empty()
    assert history.reversions() == []

    # The old kustomize-controller still runs, and its source holds the revision that broke Flux.
    with rolling_forward(site, KUSTOMIZE, SOURCE):
        site.apply(**LEAN)


def test_field_that_the_root_ignores_is_neither_drift_nor_reset(site, mirror):
    helm = "helm-controller"
    rule = {"paths": ["/spec/replicas"], "target": {"kind": "Deploy.*", "name": "helm-.*"}}
    settings = LEAN | WITH_HELM | {"version": "v2.9.3", "manifests_path": mirror.url}
    settings["kustomization_spec"] = {"ignore": [rule]}
    deploy(site, {}, **settings)
    scale(site, helm, 3)
    site.assert_plan_is_empty()

    # The first change is applied by Flux, and the second by the provider.
    for zone, replicas_of_flux in ("UTC", 1), ("CET", 0):
        scale(site, KUSTOMIZE, replicas_of_flux)
        with rolling_forward(site, helm):
            site.apply(**settings, controllers={helm: {"env": {"TZ": zone}}})
        assert {"name": "TZ", "value": zone} in container_of(site, helm)["env"]
        assert site.get("Deployment", helm)["spec"]["replicas"] == 3


@pytest.mark.parametrize("from_the_start", [True, False], ids=["from the start", "later"])
def test_object_that_the_paths_kustomization_deletes_stays_deleted(site, from_the_start):
    settings = LEAN | {"network_policy": True}
    patch = {f"{PATH}/kustomization.yaml": WITHOUT_EGRESS_POLICY}
    deploy(site, patch if from_the_start else {}, **settings)
    if not from_the_start:
        site.repository.commit(patch)
        site.flux.sync()
        site.cluster.api.delete("NetworkPolicy", "allow-egress", NS)  # Flux may not prune itself
    site.assert_plan_is_empty()

    scale(site, KUSTOMIZE, 0)  # so that the provider applies the update
    site.apply(**settings, log_level="debug")

    assert site.cluster.api.names("NetworkPolicy", NS) == ["allow-scraping", "allow-webhooks"]


def test_tip_that_is_amended_just_after_the_push_is_accepted(site):
    repository = site.repository
    repository.commit({"README.md": "Fleet\n"})

    def amend(request):
        if request.kind == "pushes" and repository.log()[0].author.startswith("Flux"):
            amended = repository.git("commit-tree", "HEAD^{tree}", "-p", "HEAD^", "-m", "Signed")
            repository.git("update-ref", "HEAD", amended.strip())

    site.server.after = amend
    for level in "info", "debug":
        site.apply(**LEAN, log_level=level, timeouts={"create": "30s", "update": "30s"})

        assert repository.log()[0].message.strip() == "Signed"
        assert log_levels(site) == {level}
        site.assert_synced()
    site.assert_plan_is_empty()
    assert_flux_runs(site)
