"""A patch makes the cluster follow something other than the branch that the provider pushes."""

import json

import pytest

from lab import hcl
from lab.site import COMPONENTS, PATH, PLAIN_OVERRIDE, config_map

IMAGE_CONTROLLERS = ["image-reflector-controller", "image-automation-controller"]
FOLLOW_DEVELOPMENT = PLAIN_OVERRIDE + (
    "patches:\n"
    "- patch: |\n"
    "    apiVersion: source.toolkit.fluxcd.io/v1\n"
    "    kind: GitRepository\n"
    "    metadata:\n"
    "      name: all\n"
    "    spec:\n"
    "      ref:\n"
    "        branch: development\n"
    "  target:\n"
    "    kind: GitRepository\n"
    "    name: flux-system\n"
)


def replacing(field, value):
    patch = json.dumps([{"op": "replace", "path": f"/spec/{field}", "value": value}])
    return PLAIN_OVERRIDE + f"patches:\n- target: {{kind: GitRepository}}\n  patch: '{patch}'\n"


def rendered(site, lab, **attributes):
    """The files that the bootstrap will commit."""
    workspace = lab.workspace()
    workspace.write(
        hcl.block('data "flux_manifests" "this"', url=site.git["url"], path=PATH, **attributes)
    )
    workspace.apply()
    return workspace.resources()["data.flux_manifests.this"]["files"]


@pytest.mark.stand_in_only
def test_old_flux_on_a_patched_branch_survives_a_newer_provider(either_site, lab, mirror):
    site = either_site
    settings = {
        "version": "v2.2.3",
        "manifests_path": mirror.url,
        "components_extra": IMAGE_CONTROLLERS,
        "kustomization_override": FOLLOW_DEVELOPMENT,
    }
    site.repository.commit(rendered(site, lab, **settings), branch="development")
    site.repository.commit({f"{PATH}/app.yaml": config_map("app")}, branch="development")

    site.apply(**settings)

    site.assert_synced("development")
    assert COMPONENTS in site.repository.paths("main")
    assert "Flux follows a ref" not in site.assert_plan_is_empty().warning_text

    # As the Go provider 1.2 left it: without the attributes that came later, or any of ours.
    state = site.terraform.state()
    (instance,) = state["resources"][0]["instances"]
    for name in "delete_git_manifests", "keep_namespace", "embedded_manifests", "drift", "objects":
        del instance["attributes"][name]
    for name in "private", "identity", "identity_schema_version", "sensitive_attributes":
        instance.pop(name, None)
    site.terraform.state_path.write_text(json.dumps(state))
    mirror.close()

    site.assert_plan_is_empty()
    site.terraform.apply()
    assert site.terraform.plan("-refresh=false").changes == {}
    assert len(site.repository.log("main")) == 1


@pytest.mark.parametrize(
    "ref",
    [{"tag": "v1.2.0"}, {"semver": "1.x"}, {"name": "refs/tags/v1.2.0"}, {"commit": None}],
    ids=lambda ref: next(iter(ref)),
)
def test_waits_for_each_kind_of_ref(site, ref):
    wanted = site.repository.commit({f"{PATH}/app.yaml": config_map("app")}, branch="releases")
    site.repository.tag("v1.2.0", wanted, annotated=True)
    site.repository.tag("v2.0.0", site.repository.commit({"later": "x"}, branch="releases"))
    ref = {field: value or wanted for field, value in ref.items()}

    site.apply(kustomization_override=replacing("ref", ref))

    site.assert_synced(wanted)
    assert site.get("ConfigMap", "app", "default")
    site.assert_plan_is_empty()


def test_waits_for_a_patched_url_and_accepts_a_later_commit_there(site, lab):
    other = lab.repository("other")
    override = replacing("url", site.server.url_of(other))
    other.commit(rendered(site, lab, kustomization_override=override))
    site.server.after = lambda request: (
        other.commit({"later": "x"}) and None if request.kind == "pushes" else None
    )

    site.apply(kustomization_override=override)

    assert len(other.log()) == 2
    assert site.get("Kustomization")["status"]["lastAppliedRevision"] == f"main@sha1:{other.tip()}"
    site.assert_plan_is_empty()


def test_another_address_of_the_same_repository_follows_our_push(site, git_ssh):
    site.git = {
        "url": git_ssh.url_of(site.repository),
        "ssh": {"private_key": git_ssh.key.private},
    }
    alias = site.git["url"].removesuffix(".git")

    assert site.apply(kustomization_override=replacing("url", alias)).warnings == []

    site.assert_synced()


@pytest.mark.parametrize(
    ("ref", "words"),
    [
        ({"branch": "development"}, 'branch "development"'),
        ({"semver": ">=3"}, 'range ">=3"'),
        ({"commit": "1" * 40}, "1" * 40),
    ],
    ids=["branch", "semver", "commit"],
)
def test_ref_that_does_not_exist_is_refused_before_any_write(site, ref, words):
    site.repository.commit({"README.md": "Fleet\n"})
    error = site.refusal(kustomization_override=replacing("ref", ref))
    assert words in error
    assert f"does not exist at {site.git['url']}" in error


def test_different_files_on_the_followed_branch_warn_until_they_are_merged(site, lab):
    files = rendered(site, lab, kustomization_override=FOLLOW_DEVELOPMENT)
    site.repository.commit(files)
    site.repository.create_branch("development")
    site.apply(kustomization_override=FOLLOW_DEVELOPMENT)

    result = site.apply(kustomization_override=FOLLOW_DEVELOPMENT, log_level="debug")

    assert "Flux will apply those until that branch is merged" in result.warning_text
    assert "--log-level=debug" in site.repository.read(COMPONENTS, "main")
    site.flux.sync()
    assert site.get("Deployment", "source-controller")["metadata"]["generation"] == 1
    assert "until that branch is merged" in site.assert_plan_is_empty().warning_text

    site.repository.create_branch("development", "main")
    site.flux.sync()

    assert site.assert_plan_is_empty().warnings == []
    assert site.flux.pruned == []


def test_followed_branch_that_predates_the_patch_is_a_warning(site):
    site.apply()
    site.repository.create_branch("development")

    result = site.apply(kustomization_override=FOLLOW_DEVELOPMENT)

    assert "follows something else again" in result.warning_text
    site.assert_plan_is_empty()
    assert site.flux.pruned == []


def test_followed_branch_without_the_path_is_a_warning_on_a_new_cluster(site):
    site.repository.commit({"README.md": "Fleet\n"}, branch="development")

    result = site.apply(kustomization_override=FOLLOW_DEVELOPMENT)

    assert "holds no Flux files" in result.warning_text
    assert site.get("GitRepository")["status"]["artifact"]["revision"].startswith("development@")
    site.assert_plan_is_empty()


def test_running_flux_is_never_pointed_at_a_branch_without_itself(site):
    site.apply()
    site.repository.commit({f"{PATH}/app.yaml": config_map("app")}, branch="development")

    error = site.refusal(kustomization_override=FOLLOW_DEVELOPMENT, allow_prune=True)

    assert "Flux would no longer manage itself" in error
