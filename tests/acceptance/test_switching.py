"""Taking over from the Go provider, and from other tools.

These tests cut a state of ours down to what the Go provider would have written.
"""

import base64
import io
import json
import re
import tarfile

import pytest

from lab import hcl
from lab.flux_cli import flux_cli
from lab.processes import loopback_only
from lab.site import ADDRESS, COMPONENTS, PATH, PLAIN_OVERRIDE, SYNC, http_access
from lab.terraform import PROVIDER_ADDRESS
from lab.web import Response

REGISTRIES = {"terraform": "registry.terraform.io", "tofu": "registry.opentofu.org"}
GO_1_1 = {
    *("cluster_domain", "components", "components_extra", "disable_secret_creation", "id"),
    *("image_pull_secret", "interval", "kustomization_override", "log_level", "namespace"),
    *("network_policy", "path", "recurse_submodules", "registry", "repository_files"),
    *("secret_name", "timeouts", "toleration_keys", "version", "watch_all_namespaces"),
}
GO_1_8 = GO_1_1 | {
    *("delete_git_manifests", "embedded_manifests", "keep_namespace", "manifests_path"),
    "registry_credentials",
}


def go_address(site):
    return f"{REGISTRIES[site.terraform.program]}/fluxcd/flux"


def leave_go_state(site, names=GO_1_8, address=PROVIDER_ADDRESS, **values):
    state = site.terraform.state()
    (resource,) = state["resources"]
    attributes = {name: site.state[name] for name in names} | values
    resource["provider"] = f'provider["{address}"]'
    resource["instances"] = [{"schema_version": 0, "attributes": attributes}]
    site.terraform.state_path.write_text(json.dumps(state))


def respell_files(site, respell):
    return {respell(path): text for path, text in site.state["repository_files"].items()}


def test_replace_provider_gives_an_empty_plan_and_a_state_that_can_go_back(either_site, git_ssh):
    site = either_site
    site.git = {
        "url": git_ssh.url_of(site.repository),
        "ssh": {"username": "git", "private_key": git_ssh.key.private},
    }
    settings = {
        "components_extra": ["image-reflector-controller", "image-automation-controller"],
        "kustomization_override": PLAIN_OVERRIDE + "commonAnnotations: {team: platform}\n",
        "image_pull_secret": "pull",
        "registry_credentials": "robot:secret",
        "embedded_manifests": True,
    }
    site.apply(**settings)
    go_attributes = {name: site.state[name] for name in GO_1_8}
    leave_go_state(site, address=go_address(site))
    # The Go provider keeps this to itself, so its files do not have the flag.
    site.git["ssh"]["hostkey_algos"] = ["ssh-ed25519"]
    site.configure(**settings)
    site.terraform.use_mirror()

    site.terraform.run(
        "state", "replace-provider", "-auto-approve", "fluxcd/flux", PROVIDER_ADDRESS
    )
    site.terraform.init()

    with site.unchanged():
        assert site.terraform.apply().changes == {}
    (instance,) = site.terraform.state()["resources"][0]["instances"]
    assert instance["schema_version"] == 0
    assert {name: site.state[name] for name in GO_1_8} == go_attributes
    ours = {name for name, value in site.state.items() if value is not None} - GO_1_8
    assert ours == {"drift", "objects"}

    site.apply(**settings, log_level="debug")

    assert "--ssh-hostkey-algos=ssh-ed25519" in site.repository.read(COMPONENTS)


def test_moved_block_takes_the_resource_from_the_other_provider(either_site):
    site = either_site
    site.apply()
    leave_go_state(site, address=go_address(site))
    main = site.terraform.directory / "main.tf"
    moved = {"from": hcl.Expression(ADDRESS), "to": hcl.Expression("flux_bootstrap_git.new")}
    main.write_text(main.read_text().replace('"this"', '"new"') + hcl.block("moved", **moved))
    # Terraform installs every provider that the state names, so ours stands in for the Go one.
    site.terraform.use_mirror(address=go_address(site))
    site.terraform.use_mirror()
    site.terraform.init()

    with site.unchanged():
        assert site.terraform.apply().changes == {"flux_bootstrap_git.new": "move"}

    assert PROVIDER_ADDRESS in site.terraform.state()["resources"][0]["provider"]


@pytest.mark.stand_in_only
def test_state_of_1_1_gives_an_empty_plan_with_no_download(site, lab, mirror, git_https):
    authority = lab.authority.root.pem
    site.git = http_access(git_https, site.repository, certificate_authority=authority)
    site.apply(version="v2.2.3", manifests_path=mirror.url)
    leave_go_state(site, GO_1_1)
    old_name = {"ca.crt": None, "caFile": base64.b64encode(authority.encode()).decode()}
    site.cluster.api.patch("Secret", "flux-system", "flux-system", {"data": old_name})
    site.terraform.env |= loopback_only()

    site.configure(version="v2.2.3")

    assert site.assert_plan_is_empty().warnings == []
    # With no refresh to mark registry_credentials as sensitive, Terraform calls that an update.
    change = site.terraform.plan("-refresh=false", show=True).change(ADDRESS)
    assert change["before"] == change["after"]


def test_quirks_of_go_state_cause_no_commit(site):
    site.apply(path=f"/{PATH}")
    files = site.state["repository_files"]
    from_windows = respell_files(site, lambda path: path.replace("/", "\\"))
    from_rooted_path = respell_files(site, lambda path: f"/{path}")

    for spelled in from_windows, from_rooted_path:
        leave_go_state(site, repository_files=spelled)
        site.assert_plan_is_empty()

    # This is how the Go provider notes that Flux was not ready.
    leave_go_state(site, repository_files=files | {SYNC: ""})
    with site.undisturbed():
        site.terraform.apply()
    assert site.state["repository_files"] == files


def publish_release_newer_than_the_provider(mirror, version):
    packed = io.BytesIO()
    with (
        tarfile.open(mirror.archive("v2.8.8")) as old,
        tarfile.open(fileobj=packed, mode="w:gz") as new,
    ):
        for member in filter(tarfile.TarInfo.isfile, old):
            text = re.sub(rb"(-controller:v1\.\d+)\.\d+", rb"\1.99", old.extractfile(member).read())
            member.size = len(text)
            new.addfile(member, io.BytesIO(text))
    mirror.versions.append(version)
    mirror.overrides[f"/download/{version}/manifests.tar.gz"] = Response(200, packed.getvalue())


@pytest.mark.parametrize("version", ["v2.8.8", "v2.8.99"])
def test_latest_in_go_state_changes_only_with_a_new_release(site, mirror, version):
    publish_release_newer_than_the_provider(mirror, "v2.8.99")
    mirror.latest = version
    site.apply(version="latest", manifests_path=mirror.url)
    files = site.state["repository_files"]
    files[COMPONENTS] = files[COMPONENTS].replace(f": {version}", ": latest")
    site.repository.commit(files)
    site.flux.sync()
    leave_go_state(site, repository_files=files)

    site.assert_plan_is_empty()

    mirror.latest = "v2.9.3"
    planned = site.terraform.plan(show=True).change(ADDRESS)["after"]
    assert "# Flux Version: v2.9.3" in planned["repository_files"][COMPONENTS]


def test_create_adopts_a_matching_install(site):
    site.apply(kustomization_override=PLAIN_OVERRIDE + "commonAnnotations: {team: platform}\n")
    site.terraform.run("state", "rm", ADDRESS)

    with site.undisturbed():
        assert site.terraform.apply().changes == {ADDRESS: "create"}

    site.assert_plan_is_empty()


def test_flux_that_helm_or_the_operator_manages_is_neither_adopted_nor_imported(site):
    site.cluster.api.apply_yaml(flux_cli(site.cluster, "install", "--export"))

    for label, name in ("Helm", "Helm"), ("flux-operator", "Flux Operator"):
        claim = {"metadata": {"labels": {"app.kubernetes.io/managed-by": label}}}
        site.cluster.api.patch("Deployment", "source-controller", "flux-system", claim)

        assert f"source-controller is managed by {name}" in site.refusal()
        imported = site.terraform.import_(ADDRESS, "flux-system", check=False)
        assert f"source-controller is managed by {name}" in imported.error_text
