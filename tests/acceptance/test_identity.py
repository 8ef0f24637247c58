"""A resource changes and removes only its own Flux, on its own cluster."""

import json
from dataclasses import replace

import pytest

from lab import hcl
from lab.fleet import WITH_HELM, flux_directories
from lab.flux_cli import flux_cli
from lab.layouts import (
    LEAN,
    assert_flux_runs,
    deploy,
    live_objects,
    surviving,
    usual_layout,
)
from lab.site import ADDRESS, FLUX_DIRECTORY, PATH, config_map
from lives.release import write_light_release

OTHER_PATH = "clusters/other"
OWNER = "terraform-provider-flux/owner"
# Destroy reads these from the state. They must not widen what counts as the resource's own.
RECKLESS = LEAN | {"allow_prune": True, "prune_on_destroy": True}


@pytest.fixture
def other(site, lab, second_cluster):
    """Another state and another cluster, with the same repository."""
    flux = lab.flux(second_cluster)
    return replace(site, cluster=second_cluster, flux=flux, terraform=lab.workspace())


@pytest.fixture
def rival(site, lab):
    """Another state, with the same cluster and repository."""
    return replace(site, terraform=lab.workspace())


def pointed_at(site, other):
    """`site`'s state, with a kubeconfig for `other`'s cluster."""
    return replace(other, terraform=site.terraform)


def owner(site):
    return site.get("Namespace")["metadata"]["labels"].get(OWNER)


def test_own_flux_is_updated_and_uninstalled_even_if_it_has_lost_its_owner_label(site):
    def remove_label():
        site.cluster.api.patch(
            "Namespace", "flux-system", "", {"metadata": {"labels": {OWNER: None}}}
        )

    site.apply(**LEAN)
    assert owner(site)
    remove_label()

    site.apply(**LEAN, interval="5m")

    assert site.get("GitRepository")["spec"]["interval"].startswith("5m")
    assert owner(site)
    site.assert_plan_is_empty()
    remove_label()

    site.terraform.destroy()

    site.assert_flux_is_gone()
    assert flux_directories(site.repository) == []


def assert_is_taken_over(site):
    for allow_prune in False, True:
        error = site.refusal(**LEAN, interval="5m", allow_prune=allow_prune)
        assert "Something else manages this Flux" in error
    site.terraform.write(hcl.block('provider "flux"', kubernetes=site.kubernetes, git=site.git))

    with site.unchanged():
        assert "Nothing was uninstalled" in site.terraform.apply().warning_text

    assert site.terraform.resources() == {}


def test_flux_that_another_resource_has_adopted_is_neither_updated_nor_uninstalled(site, rival):
    deploy(site, usual_layout(), **RECKLESS)

    with surviving(site):
        rival.apply(**LEAN)
        plan = site.terraform.plan()
        assert plan.changes == {ADDRESS: "update"}
        assert plan.warnings
        assert "Something else manages this Flux" in site.refusal(**RECKLESS)
        assert_is_taken_over(site)

    rival.assert_plan_is_empty()


def test_taken_over_resource_can_be_destroyed_whatever_its_release(site, rival, lab):
    settings = LEAN | {"manifests_path": str(write_light_release(lab.folder("release")))}
    site.apply(**settings)
    rival.apply(**settings)

    with site.unchanged():
        assert "Something else manages this Flux" in site.terraform.apply(check=False).error_text
        assert "Nothing was uninstalled" in site.terraform.destroy().warning_text

    assert site.terraform.resources() == {}


@pytest.mark.parametrize("manager", ["flux-operator", "Helm"])
def test_flux_that_was_handed_to_another_tool_is_neither_updated_nor_uninstalled(site, manager):
    api = site.cluster.api
    deploy(site, usual_layout(), **RECKLESS)
    labels = {"metadata": {"labels": {"app.kubernetes.io/managed-by": manager}}}
    for kind in "CustomResourceDefinition", "Deployment", "Service", "ServiceAccount":
        for name in api.names(kind, labels="app.kubernetes.io/part-of=flux"):
            api.patch(kind, name, "flux-system", labels, manager=manager)

    with surviving(site):
        assert_is_taken_over(site)


def test_cluster_with_some_other_flux_is_neither_repointed_nor_uninstalled(site, other):
    deploy(site, usual_layout(), **RECKLESS)
    deploy(other, {f"{OTHER_PATH}/app.yaml": config_map("app")}, path=OTHER_PATH)
    mistaken = pointed_at(site, other)

    with surviving(site), surviving(other):
        for settings in LEAN, RECKLESS:
            assert "This is another cluster" in mistaken.refusal(**settings)
        with mistaken.unchanged():
            assert "This is another cluster" in mistaken.terraform.destroy(check=False).error_text

    site.configure(**RECKLESS)
    site.assert_plan_is_empty()


def test_cluster_whose_flux_follows_our_path_is_not_uninstalled_but_is_adopted(site, other):
    deploy(site, usual_layout(), **RECKLESS)
    deploy(other, {})
    moved = pointed_at(site, other)
    moved.configure(**RECKLESS)

    with surviving(site), surviving(other):
        with moved.unchanged():
            assert "This is another cluster" in moved.terraform.destroy(check=False).error_text
        with site.unchanged(), moved.undisturbed():
            moved.apply(**LEAN)

    moved.assert_plan_is_empty()
    assert "Something else manages this Flux" in other.refusal(**LEAN, interval="5m")
    moved.terraform.destroy()
    moved.assert_flux_is_gone()


def test_destroy_against_a_cluster_with_no_flux_leaves_git_alone(site, other):
    deploy(site, usual_layout(), **RECKLESS)
    mistaken = pointed_at(site, other)
    mistaken.configure(**RECKLESS)

    with surviving(site), site.unchanged(), mistaken.unchanged():
        assert "Nothing was uninstalled" in mistaken.terraform.destroy().warning_text

    assert site.terraform.resources() == {}


def test_replaced_cluster_is_bootstrapped_in_one_apply(site, other):
    deploy(site, usual_layout())
    new = pointed_at(site, other)

    with site.unchanged():
        assert "Bootstrapping another cluster" in new.apply(**LEAN).warning_text

    new.assert_synced()
    new.flux.wait_for("Kustomization", "apps")
    assert new.assert_plan_is_empty().warnings == []


@pytest.mark.parametrize("settings", [LEAN, RECKLESS], ids=["by default", "with allow_prune"])
def test_blue_runs_on_when_cluster_and_path_change_to_green(site, other, settings):
    deploy(site, usual_layout(PATH, OTHER_PATH), **settings)
    green = pointed_at(site, other)

    with surviving(site):
        result = green.apply(**settings, path=OTHER_PATH)
        green.assert_synced()

    assert "Bootstrapping another cluster" in result.warning_text
    assert flux_directories(site.repository) == [FLUX_DIRECTORY, f"{OTHER_PATH}/flux-system"]
    green.assert_plan_is_empty()


def test_lost_state_is_recovered_in_one_apply_but_only_with_the_same_path(site):
    deploy(site, usual_layout(PATH, OTHER_PATH))
    site.terraform.state_path.unlink()

    for settings in LEAN, RECKLESS:
        assert "Another Flux is installed here" in site.refusal(**settings, path=OTHER_PATH)
    with surviving(site), site.undisturbed():
        site.apply(**LEAN)

    site.assert_plan_is_empty()
    site.terraform.destroy()
    site.assert_flux_is_gone()


@pytest.mark.parametrize(
    ("tainted", "create_before_destroy"),
    [(False, True), (True, True), (True, False)],
    ids=["-replace, created first", "tainted, created first", "tainted, destroyed first"],
)
def test_replaced_resource_leaves_flux_running(site, tainted, create_before_destroy):
    lifecycle = hcl.block("lifecycle", create_before_destroy=create_before_destroy)
    site.terraform.write(f'resource "flux_bootstrap_git" "this" {{\n{lifecycle}}}\n', "override.tf")
    deploy(site, usual_layout())

    with surviving(site, "ConfigMap"):
        if tainted:
            site.terraform.run("taint", ADDRESS)
        result = site.terraform.apply(*[] if tainted else [f"-replace={ADDRESS}"])
        assert result.changes == {ADDRESS: "replace"}
        assert flux_directories(site.repository) == [FLUX_DIRECTORY]
        site.assert_synced()

    site.assert_plan_is_empty()
    site.terraform.destroy()
    site.assert_flux_is_gone()


@pytest.mark.parametrize(
    ("name", "key", "address"),
    [("renamed", "a", 'renamed["a"]'), ("this", "b", 'this["b"]')],
    ids=["name", "for_each key"],
)
def test_renamed_resource_does_not_uninstall_its_own_flux(site, name, key, address):
    def configure(name, key, more=""):
        resource = f'resource "flux_bootstrap_git" "{name}"'
        site.terraform.write(
            hcl.block('provider "flux"', kubernetes=site.kubernetes, git=site.git)
            + hcl.block(resource, for_each={key: key}, path=PATH, **LEAN)
            + more
        )

    deploy(site, usual_layout(), for_each={"a": "a"})
    old, new = f'{ADDRESS}["a"]', f"flux_bootstrap_git.{address}"
    configure(name, key)

    with surviving(site, "ConfigMap"):
        plan = site.terraform.plan(check=False)
        if plan.exit_code != 0:
            assert "moved" in plan.error_text
            ends = {"from": hcl.Expression(old), "to": hcl.Expression(new)}
            configure(name, key, hcl.block("moved", **ends))
        site.terraform.apply()
        assert flux_directories(site.repository) == [FLUX_DIRECTORY]

    assert list(site.terraform.resources()) == [new]
    site.assert_plan_is_empty()


def test_one_of_two_states_that_create_on_a_cluster_at_once_fails(site, rival):
    site.repository.commit({"README.md": ""})
    states = {PATH: site, OTHER_PATH: rival}
    for path, state in states.items():
        state.configure(**LEAN, path=path)
        state.terraform.plan()

    running = {path: state.terraform.start_apply("tfplan") for path, state in states.items()}
    results = {path: command.wait(check=False) for path, command in running.items()}

    winners = [path for path, result in results.items() if result.exit_code == 0]
    assert len(winners) == 1, "\n".join(map(str, results.values()))
    assert [path for path, state in states.items() if state.terraform.resources()] == winners
    assert_flux_runs(site)
    assert site.get("Kustomization")["spec"]["path"] == f"./{winners[0]}"
    states[winners[0]].assert_plan_is_empty()


def test_either_of_two_states_that_share_a_path_outlives_the_other(site, other):
    deploy(site, usual_layout())

    for leaving, staying in (site, other), (other, site):
        deploy(staying, {})
        with surviving(staying):
            leaving.terraform.destroy()
        leaving.assert_flux_is_gone()

        staying.terraform.apply()
        assert flux_directories(site.repository) == [FLUX_DIRECTORY]
        staying.assert_plan_is_empty()


def test_second_state_may_not_give_a_shared_path_settings_that_prune_in_the_first(site, other):
    def with_env(env):
        return {"kustomization_spec": {"postBuild": {"substitute": {"env": env}}}}

    deploy(site, {f"{PATH}/team.yaml": config_map("team-${env}")}, **with_env("prod"))

    assert "ConfigMap default/team-prod" in other.refusal(**LEAN, **with_env("dev"))


def test_writer_and_read_only_follower_both_move_to_a_new_path(site, other):
    def sync_follower(request):
        if request.kind == "pushes":
            other.flux.sync()

    deploy(site, usual_layout(PATH, OTHER_PATH))
    deploy(other, {}, git_mode="read_only")
    site.server.after = sync_follower

    with surviving(site), surviving(other):
        site.apply(**LEAN, path=OTHER_PATH)
        other.apply(**LEAN, path=OTHER_PATH, git_mode="read_only")

    for each in site, other:
        assert each.get("Kustomization")["spec"]["path"] == f"./{OTHER_PATH}"
        each.assert_plan_is_empty()


def test_writer_may_not_take_its_files_from_a_follower_that_has_no_marks(site, other):
    follower = hcl.block(
        'resource "flux_bootstrap_git" "follower"',
        **LEAN | {"path": PATH, "kubernetes": other.kubernetes, "git_mode": "read_only"},
    )
    site.apply(**LEAN)
    site.apply(follower, **LEAN)
    site.terraform.write(
        hcl.block('provider "flux"', kubernetes=site.kubernetes, git=site.git) + follower
    )
    assert site.terraform.plan().changes == {ADDRESS: "delete"}

    state = site.terraform.state()
    for resource in state["resources"]:
        del resource["instances"][0]["private"]  # as in state from before there were marks
    site.terraform.state_path.write_text(json.dumps(state))

    assert "A follower would delete its own Flux" in site.terraform.plan(check=False).error_text


def test_crds_stay_for_a_second_flux_that_has_no_kustomize_controller(site):
    api = site.cluster.api
    site.apply(**LEAN | WITH_HELM)
    second = ("--namespace=second", "--components=source-controller,helm-controller")
    api.apply_yaml(flux_cli(site.cluster, "install", "--export", *second))
    theirs = {
        name: uid
        for name, uid in live_objects(site, "CustomResourceDefinition", "Deployment").items()
        if name.startswith("Deployment second/") or ".source." in name or ".helm." in name
    }

    site.terraform.destroy()

    assert api.names("Deployment", "flux-system") == []
    assert "CustomResourceDefinition /helmreleases.helm.toolkit.fluxcd.io" in theirs
    assert theirs.items() <= live_objects(site).items()


def test_new_namespace_is_refused_by_the_plan_while_children_live_in_the_old_one(site):
    deploy(site, usual_layout())
    site.configure(**LEAN, namespace="gitops")

    with site.unchanged():
        error = site.terraform.plan(check=False).error_text

    assert "flux-system/apps" in error


def test_bootstrap_below_the_path_of_another_cluster_is_refused(site, other):
    site.apply(**LEAN, path="clusters")

    for settings in LEAN, RECKLESS:
        assert "another cluster's sync" in other.refusal(**settings, path="clusters/b")

    other.configure(**LEAN, path="clusters-b")
    assert other.terraform.plan().changes == {ADDRESS: "create"}
