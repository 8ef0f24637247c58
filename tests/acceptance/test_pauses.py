"""A pause that was made in an incident holds until someone means to end it."""

import pytest

from lab.controllers import KUSTOMIZE, SOURCE, container_of, log_levels, scale, wait_for_rollout
from lab.fleet import is_suspended
from lab.flux_cli import flux_cli
from lab.layouts import LEAN, assert_flux_runs, deploy
from lab.site import ADDRESS, COMPONENTS, PATH, SYNC, config_map
from lab.waiting import wait_until

NS = "flux-system"
PAUSED = "Flux is paused"
ENDS_A_PAUSE = "The apply will end a pause"
WORKLOAD = {f"{PATH}/web.yaml": config_map("web") + "data: {release: broken}\n"}

_SELECTOR = f"  selector:\n    matchLabels:\n      app: {KUSTOMIZE}\n"
# For each thing that a commit can stop: the file, a text in it, and what replaces that text.
PAUSING_EDITS = {
    "Kustomization": (SYNC, "  prune: true\n", "  prune: true\n  suspend: true\n"),
    "GitRepository": (SYNC, "  secretRef:\n", "  suspend: true\n  secretRef:\n"),
    KUSTOMIZE: (COMPONENTS, f"  replicas: 1\n{_SELECTOR}", f"  replicas: 0\n{_SELECTOR}"),
}


def stopped(site):
    """The sync objects that are suspended, and the controllers that are scaled to zero."""
    kinds = [k for k in ("GitRepository", "Kustomization") if site.get(k)["spec"].get("suspend")]
    return kinds + [
        name for name in (KUSTOMIZE, SOURCE) if not site.get("Deployment", name)["spec"]["replicas"]
    ]


def summaries(result):
    return [warning.summary for warning in result.warnings]


def pause_by_hand(site, what):
    if what in (KUSTOMIZE, SOURCE):
        scale(site, what, 0)
    else:
        noun = ["kustomization"] if what == "Kustomization" else ["source", "git"]
        flux_cli(site.cluster, "suspend", *noun, NS)


def pause_by_commit(site, what):
    path, old, new = PAUSING_EDITS[what]
    text = site.repository.read(path)
    assert text.count(old) == 1
    site.repository.commit({path: text.replace(old, new)}, "Stop Flux during the incident")
    site.flux.reconcile("GitRepository", NS)
    wait_until(lambda: stopped(site) == [what], f"Flux to stop its own {what}")
    wait_for_rollout(site, KUSTOMIZE)
    if what != KUSTOMIZE:
        site.flux.reconcile("Kustomization", NS)  # ends any turn that could still undo a hotfix


def assert_pause_holds(site, what):
    """Makes a hotfix, then plans, and applies a setting that is in none of Flux's files."""
    site.cluster.api.patch("ConfigMap", "web", "default", {"data": {"release": "hotfix"}})
    assert PAUSED in summaries(site.assert_plan_is_empty())

    with site.undisturbed():
        result = site.apply(**LEAN, wait_for="tree")

    assert result.changes == {ADDRESS: "update"}
    assert PAUSED in summaries(result)
    assert ENDS_A_PAUSE not in summaries(result)
    assert stopped(site) == [what]
    assert site.get("ConfigMap", "web", "default")["data"] == {"release": "hotfix"}


def assert_pause_is_over(site):
    assert stopped(site) == []
    site.assert_synced()
    assert site.assert_plan_is_empty().warnings == []
    assert_flux_runs(site)


@pytest.mark.parametrize("what", ["GitRepository", SOURCE])
def test_pause_made_by_hand_holds(site, what):
    deploy(site, WORKLOAD)
    pause_by_hand(site, what)

    assert_pause_holds(site, what)


@pytest.mark.parametrize("what", PAUSING_EDITS)
def test_committed_pause_holds_until_fluxs_files_change(site, what):
    deploy(site, WORKLOAD)
    pause_by_commit(site, what)

    assert_pause_holds(site, what)

    site.configure(**LEAN, log_level="debug")
    assert ENDS_A_PAUSE in summaries(site.terraform.plan())
    site.terraform.apply("tfplan")
    assert log_levels(site) == {"debug"}
    assert_pause_is_over(site)


def test_committed_pause_that_is_reverted_in_git_is_drift(site):
    deploy(site, WORKLOAD)
    original = site.repository.read(SYNC)
    pause_by_commit(site, "Kustomization")
    tip = site.repository.commit({SYNC: original}, "The incident is over")

    (drift,) = site.planned_drift()
    site.terraform.apply("tfplan")

    assert "spec.suspend" in drift
    assert site.repository.tip() == tip
    assert_pause_is_over(site)


def test_suspension_by_hand_outlasts_an_update_of_flux_and_of_the_root(site):
    deploy(site, WORKLOAD)
    pause_by_hand(site, "Kustomization")
    site.cluster.api.patch("ConfigMap", "web", "default", {"data": {"release": "hotfix"}})

    site.cluster.api.patch("GitRepository", NS, NS, {"spec": {"interval": "1h"}})

    site.apply(**LEAN, log_level="debug", kustomization_spec={"timeout": "4m"})

    assert site.get("GitRepository")["spec"]["interval"].startswith("1h")
    assert is_suspended(site)
    assert site.get("Kustomization")["spec"]["timeout"] == "4m"
    assert log_levels(site) == {"debug"}
    assert site.get("ConfigMap", "web", "default")["data"] == {"release": "hotfix"}
    assert PAUSED in summaries(site.assert_plan_is_empty())


def test_rotated_credential_is_written_without_ending_a_pause(site):
    deploy(site, WORKLOAD)
    pause_by_commit(site, "Kustomization")
    scale(site, KUSTOMIZE, 0)
    login = {"username": "robot", "password": site.server.add_user("robot")}
    site.git["http"] |= login
    site.cluster.audit.clear()

    with site.undisturbed():
        result = site.apply(**LEAN)

    assert site.secret_data() == login
    assert {write.resource for write in site.cluster.audit.writes()} == {"secrets"}
    assert stopped(site) == ["Kustomization", KUSTOMIZE]
    assert ENDS_A_PAUSE not in summaries(result)
    assert PAUSED in summaries(site.assert_plan_is_empty())


def test_suspension_that_the_configuration_sets_ends_when_it_is_removed(site):
    deploy(site, {})

    site.apply(**LEAN, kustomization_spec={"suspend": True})
    assert is_suspended(site)
    warnings = summaries(site.assert_plan_is_empty())

    site.apply(**LEAN)

    assert_pause_is_over(site)
    assert PAUSED in warnings


def test_plan_from_before_a_pause_is_stale_and_a_new_one_repairs_a_controller_with_variables(site):
    settings = LEAN | {
        "kustomization_spec": {"postBuild": {"substitute": {"zone": "UTC"}}},
        "controllers": {KUSTOMIZE: {"env": {"TZ": "${zone}"}}},
    }
    deploy(site, {}, **settings)
    site.configure(**settings, log_level="debug")
    site.terraform.plan()
    scale(site, KUSTOMIZE, 0)

    with site.unchanged():
        assert "stale" in site.terraform.apply("tfplan", check=False).error_text

    assert ENDS_A_PAUSE in summaries(site.terraform.apply())
    assert {"name": "TZ", "value": "UTC"} in container_of(site, KUSTOMIZE)["env"]
    assert log_levels(site) == {"debug"}
    assert_pause_is_over(site)


def test_failed_update_is_reverted_although_flux_was_then_suspended(site):
    deploy(site, {})
    original = site.repository.read(COMPONENTS)
    site.flux.kubelet.fail("mistyped.invalid", "image-pull")
    site.configure(**LEAN, registry="mistyped.invalid")
    failing = site.terraform.start_apply()
    wait_until(lambda: "mistyped" in container_of(site, SOURCE)["image"], "the update to arrive")
    failing.interrupt()
    assert failing.wait(check=False).exit_code != 0
    pause_by_hand(site, "Kustomization")

    site.apply(**LEAN)

    assert site.repository.read(COMPONENTS) == original
    assert "mistyped" not in container_of(site, SOURCE)["image"]
    assert stopped(site) == ["Kustomization"]
    assert PAUSED in summaries(site.assert_plan_is_empty())
