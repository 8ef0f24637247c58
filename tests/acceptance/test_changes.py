"""The `changes` attribute: what a plan says that the apply will do."""

import pytest

from lab.fleet import WITH_HELM
from lab.install_site import INSTALL
from lab.layouts import LEAN
from lab.site import ADDRESS, COMPONENTS, FLUX_DIRECTORY, config_map

OUTPUT = 'output "changes" { value = flux_bootstrap_git.this.changes }'


def planned_changes(site, address=ADDRESS):
    return site.terraform.plan(show=True).change(address)["after"]["changes"]


def test_changes_are_planned_committed_and_cause_no_diff(either_site):
    site = either_site
    site.configure(OUTPUT, **LEAN, secrets={"key": {"data": {"a": "first-value"}}})
    assert planned_changes(site) == [
        "Install in namespace flux-system: Flux v2.8.8, with kustomize-controller, "
        "source-controller",
        "Write Secret flux-system/key",
        "Write Secret flux-system/flux-system",
        f"Commit the files of {FLUX_DIRECTORY} to branch main",
    ]
    site.terraform.apply("tfplan")
    for mode in "-refresh=true", "-refresh-only":
        site.terraform.run("plan", "-detailed-exitcode", mode)

    controllers = {"source-controller": {"env": {"LICENCE": "opaque-value"}, "concurrent": 7}}
    site.configure(
        OUTPUT,
        **LEAN | WITH_HELM,
        controllers=controllers,
        secrets={"key": {"data": {"a": "second-value"}}},
    )
    changes = planned_changes(site)
    for line in (
        "Change components from [kustomize-controller, source-controller] to "
        "[helm-controller, kustomize-controller, source-controller]",
        "Set controllers.source-controller.concurrent to 7",
        "Set controllers.source-controller.env.LICENCE",
        "Rotate Secret flux-system/key",
        "Add ServiceAccount flux-system/helm-controller",
        "Restart source-controller",
        f"Commit {COMPONENTS} to branch main",
    ):
        assert line in changes
    assert "-value" not in str(changes)

    # Neither a commit nor an edit in the cluster makes the saved plan inconsistent.
    site.repository.commit({"clusters/lab/late.yaml": config_map("late")})
    site.cluster.api.delete("Secret", "key", "flux-system")
    site.terraform.apply("tfplan")

    body = site.repository.log()[0].message.split("\n\n")[1]
    assert body.splitlines() == [f"- {line}" for line in changes]
    site.terraform.run("plan", "-detailed-exitcode")

    site.apply(OUTPUT, **LEAN, allow_prune=True)
    assert "Remove Deployment flux-system/helm-controller" in site.state["changes"]
    assert "Remove Secret flux-system/key" in site.state["changes"]


def test_install_lists_its_changes_and_write_only_secrets_by_name(install):
    install.apply(secrets={"key": {"data_wo": {"a": "first"}}})
    install.assert_plan_is_empty()

    install.configure(secrets={"key": {"data_wo": {"a": "second"}}})
    assert planned_changes(install, INSTALL) == [
        "Rotate Secret flux-system/key, if its data_wo differs"
    ]
    install.terraform.apply("tfplan")

    install.configure(log_level="debug")
    changes = planned_changes(install, INSTALL)
    assert changes[0] == "Change log_level from info to debug"
    assert changes[-1] == "Restart kustomize-controller, source-controller"


@pytest.mark.stand_in_only
def test_upgrade_plans_in_under_a_hundred_lines(site, mirror):
    settings = {"manifests_path": mirror.url, "repository_files_mode": "digest"}
    site.apply(**settings, version="v2.8.8", wait_for="none")
    site.configure(**settings, version="v2.9.3", wait_for="none")

    plan = site.terraform.run("plan", "-no-color").stdout

    assert len(plan.splitlines()) < 100
    for line in (
        "Upgrade Flux from v2.8.8 to v2.9.3",
        "Migrate the stored objects of these kinds to a newer API version: Alert, Provider, "
        "Receiver",
        "Change the image of helm-controller from ghcr.io/fluxcd/helm-controller:v1.5.5 to "
        "ghcr.io/fluxcd/helm-controller:v1.6.3",
        "Restart helm-controller, kustomize-controller, notification-controller, source-controller",
    ):
        assert f'"{line}"' in plan
