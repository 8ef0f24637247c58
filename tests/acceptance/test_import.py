"""Import, by namespace and by identity."""

import pytest

from lab import hcl
from lab.flux_cli import flux_cli
from lab.processes import loopback_only
from lab.site import ADDRESS, COMPONENTS, KUSTOMIZATION, PATH, PLAIN_OVERRIDE, SYNC

IMAGE_CONTROLLERS = ["image-automation-controller", "image-reflector-controller"]


@pytest.fixture(autouse=True)
def _no_downloads(terraform):
    terraform.env |= loopback_only()


def import_block(**target):
    return hcl.block("import", to=hcl.Expression(ADDRESS), **target)


def forget(site):
    site.terraform.state_path.unlink()


def test_import_after_flux_bootstrap_changes_nothing(site):
    site.repository.commit({"README.md": "Fleet\n"})
    flux_cli(
        site.cluster,
        *("bootstrap", "git", f"--url={site.git['url']}", f"--path={PATH}", "--silent"),
        *(f"--username={site.server.username}", f"--password={site.server.password}"),
        *("--token-auth", "--allow-insecure-http"),
        f"--components-extra={','.join(IMAGE_CONTROLLERS)}",
    )
    settings = {"components_extra": IMAGE_CONTROLLERS, "timeouts": None}

    with site.unchanged():
        result = site.apply(import_block(id="flux-system"), **settings)

    assert result.changes == {ADDRESS: "import"}
    assert result.warnings == []

    # Other spellings of the same thing. The flux program orders the controllers differently.
    settings |= {"path": f"./{PATH}", "interval": "60s"}
    with site.undisturbed():
        site.apply(**settings)
    site.assert_plan_is_empty()


def test_import_by_identity_recovers_every_setting_from_a_flux_that_is_down(site):
    settings = {
        "namespace": "gitops",
        "secret_name": "login",
        "components": ["kustomize-controller", "source-controller"],
        "components_extra": IMAGE_CONTROLLERS,
        "cluster_domain": "lab.example.com",
        "registry": "registry.example.com:5000/mirrors/flux",
        "image_pull_secret": "pull",
        "registry_credentials": "robot:secret",
        "log_level": "debug",
        "network_policy": False,
        "watch_all_namespaces": False,
        "toleration_keys": ["dedicated", "example.com/role"],
        "interval": "1m30s",
        "recurse_submodules": True,
        "kustomization_spec": {"timeout": "3m", "force": True},
        "git_repository_spec": {"ignore": "/docs\n"},
        "kustomization_override": PLAIN_OVERRIDE + "commonAnnotations: {team: platform}\n",
        "timeouts": None,
    }
    site.apply(**settings)
    applied = site.state
    forget(site)
    site.flux.kubelet.fail("controller", "crash-loop")

    result = site.apply(import_block(identity={"namespace": "gitops"}), **settings)

    assert result.changes == {ADDRESS: "import"}
    assert site.state == applied | {"changes": None}


@pytest.mark.stand_in_only
def test_import_of_an_older_flux_needs_no_download(site, mirror):
    settings = {"version": "v2.2.3", "components_extra": IMAGE_CONTROLLERS, "timeouts": None}
    site.apply(**settings, manifests_path=mirror.url)
    forget(site)
    site.configure(**settings)

    with site.unchanged():
        site.terraform.import_(ADDRESS, "flux-system")

    assert site.assert_plan_is_empty().warnings == []


def test_settings_come_from_the_cluster_where_git_has_lost_the_files(site):
    site.apply(log_level="debug")
    files = site.state["repository_files"]
    forget(site)
    site.cluster.api.patch(
        "GitRepository", "flux-system", "flux-system", {"spec": {"suspend": True}}
    )
    site.repository.commit(dict.fromkeys(files) | {"README.md": "Fleet\n"})

    site.terraform.import_(ADDRESS, "flux-system")

    assert (site.state["log_level"], site.state["path"]) == ("debug", PATH)
    planned = site.terraform.plan(show=True).change(ADDRESS)["after"]
    assert planned["repository_files"] == files


def test_files_copied_from_another_cluster_do_not_claim_its_directory(site):
    patch = f"- {{op: replace, path: /spec/path, value: ./{PATH}}}"
    override = (
        PLAIN_OVERRIDE + f"patches:\n- {{target: {{kind: Kustomization}}, patch: '{patch}'}}\n"
    )
    site.apply(kustomization_override=override)
    forget(site)
    theirs = KUSTOMIZATION.replace(PATH, "clusters/other")
    copied = site.repository.read(SYNC).replace(PATH, "clusters/other")
    site.repository.commit({SYNC: copied, theirs: PLAIN_OVERRIDE})

    site.apply(import_block(id="flux-system"), kustomization_override=override)

    assert set(site.repository.paths()) == {COMPONENTS, SYNC, KUSTOMIZATION, theirs}


def test_import_says_what_it_found_instead(site):
    def refusal(import_id):
        return site.terraform.import_(ADDRESS, import_id, check=False).error_text

    site.configure()
    assert "Nor does any other namespace" in refusal("flux-system")

    site.cluster.api.apply_yaml(flux_cli(site.cluster, "install", "--export"))
    for wrong in "default", "flux-system/flux-system":
        assert f'"{wrong}" holds no Flux. Flux runs in "flux-system"' in refusal(wrong)

    source = ("source", "git", "fleet", f"--url={site.git['url']}", "--branch=main")
    for kind in source, ("kustomization", "fleet", "--source=fleet"):
        site.cluster.api.apply_yaml(flux_cli(site.cluster, "create", *kind, "--export"))
    error = refusal("flux-system")
    for kind in "GitRepository", "Kustomization":
        assert f"{kind} flux-system/fleet" in error
        assert f"{kind} flux-system/flux-system" in error
    assert site.terraform.resources() == {}
