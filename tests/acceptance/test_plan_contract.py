"""Saved plans, Terraform's planning options, and the plan that comes before every destroy."""

import pytest

from lab import hcl
from lab.controllers import KUSTOMIZE, SOURCE, log_levels, override_adding, pod_of, wait_for_rollout
from lab.fleet import SMALL, flux_directories
from lab.layouts import LEAN, deploy, live_objects, usual_layout
from lab.site import ADDRESS, COMPONENTS, KUSTOMIZATION, PATH, PLAIN_OVERRIDE, SYNC, config_map

OLDER, NEWER = "v2.8.8", "v2.9.3"


def pin_in_git(site, pool):
    """A colleague patches the kustomization.yaml that Git owns."""
    site.repository.commit({KUSTOMIZATION: override_adding("nodeSelector/pool", pool)})


def pool_of_flux(site):
    return pod_of(site, KUSTOMIZE)["nodeSelector"].get("pool")


def installed_version(site):
    return site.get("Deployment", SOURCE)["metadata"]["labels"]["app.kubernetes.io/version"]


def upgrade_in_git(site, mirror, settings):
    """A bot commits the newer release, and Flux installs it. The site keeps `settings`."""
    site.configure(**SMALL, manifests_path=mirror.url, version=NEWER)
    files = site.terraform.plan(show=True).change(ADDRESS)["after"]["repository_files"]
    site.configure(**settings)
    site.repository.commit({COMPONENTS: files[COMPONENTS]}, f"Update Flux to {NEWER}")
    site.flux.sync()
    for controller in KUSTOMIZE, SOURCE:
        wait_for_rollout(site, controller)
    site.flux.sync()
    assert installed_version(site) == NEWER


def assert_destroy_ends(site):
    workloads = live_objects(site, "ConfigMap")["ConfigMap default/web"]
    result = site.terraform.destroy()
    site.assert_flux_is_gone()
    assert site.terraform.resources() == {}
    # The files stay if they may hold more than Flux, which another cluster would then prune.
    assert (COMPONENTS in site.repository.paths()) == ("files are kept" in result.warning_text)
    assert live_objects(site, "ConfigMap")["ConfigMap default/web"] == workloads


def test_saved_plan_applies_after_a_colleague_patches_flux(either_site):
    site = either_site
    deploy(site, {KUSTOMIZATION: PLAIN_OVERRIDE})
    site.configure(**LEAN, log_level="debug")
    site.terraform.plan()
    pin_in_git(site, "system")

    site.terraform.apply("tfplan")

    assert (log_levels(site), pool_of_flux(site)) == ({"debug"}, "system")
    site.assert_synced()
    site.assert_plan_is_empty()


def test_saved_plan_of_a_create_applies_or_says_that_it_is_stale(site):
    pin_in_git(site, "first")
    site.configure(**LEAN)
    site.terraform.plan()
    pin_in_git(site, "second")

    result = site.terraform.apply("tfplan", check=False)

    if result.exit_code != 0:
        assert "stale" in result.error_text
        assert "bug in the provider" not in result.error_text
        site.terraform.apply()
    assert pool_of_flux(site) == "second"
    site.assert_plan_is_empty()


def test_plan_without_a_refresh_needs_no_server_and_its_change_applies(site, tmp_path):
    deploy(site, {KUSTOMIZATION: PLAIN_OVERRIDE})
    pin_in_git(site, "system")
    reachable, site.kubernetes = site.kubernetes, {"config_path": tmp_path / "not-written-yet"}
    site.configure(**LEAN)
    site.server.requests.clear()

    assert site.terraform.plan("-refresh=false").changes == {}
    assert site.server.counts["requests"] == 0

    site.kubernetes = reachable
    site.configure(**LEAN, log_level="debug")
    site.terraform.apply("-refresh=false")
    assert (log_levels(site), pool_of_flux(site)) == ({"debug"}, "system")
    site.assert_plan_is_empty()


def test_target_and_replace_do_only_what_they_name(site):
    other = hcl.block('resource "terraform_data" "other"', input="a")
    deploy(site, usual_layout())
    site.configure(other, **LEAN, log_level="debug")

    with site.unchanged():
        result = site.terraform.apply("-target=terraform_data.other")
    assert result.changes == {"terraform_data.other": "create"}

    site.configure(other.replace('"a"', '"b"'), **LEAN, log_level="debug")
    assert site.terraform.apply(f"-target={ADDRESS}").changes == {ADDRESS: "update"}
    assert log_levels(site) == {"debug"}

    site.repository.commit({SYNC: site.repository.read(SYNC) + "# edited\n"})
    workloads = {k: v for k, v in live_objects(site, "ConfigMap").items() if " default/" in k}
    before = site.get("Deployment", KUSTOMIZE)["metadata"]["uid"]
    site.configure(other, **LEAN, log_level="debug")

    assert site.terraform.plan(f"-replace={ADDRESS}").changes == {ADDRESS: "replace"}
    site.terraform.apply("tfplan")

    assert site.get("Deployment", KUSTOMIZE)["metadata"]["uid"] != before
    assert workloads.items() <= live_objects(site, "ConfigMap").items()
    site.assert_synced()
    site.assert_plan_is_empty()


def test_replacement_that_a_new_path_triggers_is_planned_or_the_error_says_how(site):
    def configure(path):
        resource = hcl.block('resource "flux_bootstrap_git" "this"', path=path, **LEAN)
        trigger = hcl.block(
            "lifecycle", replace_triggered_by=[hcl.Expression("terraform_data.path")]
        )
        site.terraform.write(
            hcl.block('provider "flux"', kubernetes=site.kubernetes, git=site.git)
            + hcl.block('resource "terraform_data" "path"', input=path)
            + resource.removesuffix("}\n")
            + f"{trigger}}}\n"
        )

    site.repository.commit(usual_layout())
    configure(PATH)
    site.terraform.apply()
    site.flux.wait_for("Kustomization", "apps")
    web = site.get("ConfigMap", "web", "default")["metadata"]["uid"]
    configure("clusters/new")

    plan = site.terraform.plan(check=False)

    if plan.exit_code != 0:
        assert "destroy" in plan.error_text
        configure(PATH)
        site.terraform.destroy()
        configure("clusters/new")
        plan = site.terraform.plan()
    assert plan.changes[ADDRESS] in ("replace", "create")
    site.terraform.apply("tfplan")
    assert flux_directories(site.repository) == ["clusters/new/flux-system"]
    assert site.get("ConfigMap", "web", "default")["metadata"]["uid"] == web
    site.assert_synced()


def test_newer_flux_in_git_is_followed_while_the_version_is_unset(site, mirror):
    settings = LEAN | {"manifests_path": mirror.url}
    deploy(site, usual_layout(), **settings)
    upgrade_in_git(site, mirror, settings)

    site.assert_plan_is_empty()
    assert site.terraform.plan("-destroy").changes == {ADDRESS: "delete"}

    site.apply(**settings, log_level="debug")
    assert installed_version(site) == site.state["version"] == NEWER
    assert log_levels(site) == {"debug"}
    assert_destroy_ends(site)


def test_newer_flux_in_git_is_not_downgraded_and_does_not_block_a_destroy(site, mirror):
    settings = LEAN | {"manifests_path": mirror.url, "version": OLDER}
    deploy(site, usual_layout(), **settings)
    upgrade_in_git(site, mirror, settings)

    assert "allow_downgrade" in site.terraform.plan().warning_text
    assert "allow_downgrade" in site.refusal(**settings)

    assert_destroy_ends(site)


@pytest.mark.parametrize(
    ("path", "addition"),
    [
        (SYNC, f"---\n{config_map('added')}"),
        (COMPONENTS, "---\nkind: [unclosed\n"),
        (KUSTOMIZATION, "- absent.yaml\n"),
        (KUSTOMIZATION, "patches: {not: [a list\n"),
    ],
    ids=["added object", "broken components", "missing resource", "broken kustomization"],
)
def test_edit_of_flux_in_git_does_not_block_a_destroy(site, path, addition):
    deploy(site, usual_layout() | {KUSTOMIZATION: PLAIN_OVERRIDE})
    site.repository.commit({path: site.repository.read(path) + addition})
    site.flux.sync()

    assert_destroy_ends(site)
