"""Provider configuration that is unknown, absent or wrong."""

import pytest

from lab import hcl
from lab.hcl import Expression
from lab.site import ADDRESS, SYNC
from lab.ssh_keys import generate_key

RESOURCE = hcl.block('resource "flux_bootstrap_git" "this"')


def known_after_apply(name, value):
    """A stand-in for any resource whose result is known only once it is created."""
    return hcl.block(f'resource "terraform_data" "{name}"', input=value)


def test_whole_objects_may_be_variables(either_site):
    site = either_site
    variables = hcl.block('variable "k"', default=site.kubernetes)
    variables += hcl.block('variable "g"', default=site.git)
    site.kubernetes, site.git = Expression("var.k"), Expression("var.g")
    site.configure(variables)

    site.terraform.validate()

    assert site.terraform.plan().changes == {ADDRESS: "create"}


@pytest.mark.parametrize(
    "git",
    [
        'var.on ? { url = "ssh://git@127.0.0.1/a.git" } : null',
        '{ url = "ssh://git@127.0.0.1/a.git", ssh = var.on ? { username = "git" } : null }',
    ],
)
def test_conditional_git_is_fine_while_no_resource_needs_it(terraform, git):
    terraform.write(
        hcl.block('variable "on"', default=False)
        + hcl.block('provider "flux"', git=Expression(git))
        + hcl.block('resource "flux_bootstrap_git" "this"', count=Expression("var.on ? 1 : 0"))
    )
    terraform.validate()
    assert terraform.plan().diagnostics == []


def test_cluster_repository_and_key_come_from_the_same_apply(either_site, git_ssh):
    site = either_site
    inputs = known_after_apply("cluster", site.kubernetes)
    inputs += known_after_apply("url", git_ssh.url_of(site.repository))
    inputs += known_after_apply("key", git_ssh.key.private)
    inputs += known_after_apply("toleration", "dedicated")
    site.kubernetes = Expression("terraform_data.cluster.output")
    site.git = {
        "url": Expression("terraform_data.url.output"),
        "ssh": {"username": "git", "private_key": Expression("terraform_data.key.output")},
    }
    site.configure(inputs, toleration_keys=[Expression("terraform_data.toleration.output")])
    site.cluster.audit.clear()

    assert site.terraform.plan().diagnostics == []
    assert site.cluster.audit.requests() == []
    assert not git_ssh.counts

    site.terraform.apply("tfplan")
    site.assert_synced()
    site.assert_plan_is_empty()


def test_known_address_of_a_repository_that_the_same_apply_creates(site):
    site.repository.path.rename(later := site.repository.path.with_name("later"))
    creates = f"""resource "terraform_data" "repository" {{
      provisioner "local-exec" {{ command = "/bin/mv {later} {site.repository.path}" }}
    }}\n"""

    result = site.apply(creates, depends_on=[Expression("terraform_data.repository")])

    assert "cannot be checked yet" in result.warning_text
    site.assert_synced()


def test_url_that_becomes_unknown_keeps_state_and_plans_unknown_files(site):
    site.apply()
    files = site.state["repository_files"]
    url = known_after_apply("url", site.git["url"])
    site.git["url"] = Expression("terraform_data.url.output")
    site.configure(url)

    change = site.terraform.plan(show=True).change(ADDRESS)

    assert change["actions"] == ["update"]
    assert change["before"]["repository_files"] == files
    assert change["after_unknown"]["repository_files"] is True
    site.terraform.apply("tfplan")
    assert site.state["repository_files"][SYNC] == files[SYNC]
    assert len(site.repository.log()) == 1
    site.assert_plan_is_empty()


def test_key_that_is_being_replaced_is_unknown_rather_than_missing(site, lab, git_ssh):
    ssh = {"username": "git", "private_key": Expression("terraform_data.key.output")}
    site.git = {"url": git_ssh.url_of(site.repository), "ssh": ssh}
    site.apply(known_after_apply("key", git_ssh.key.private))
    new_key = generate_key(lab.folder("key"))
    git_ssh.authorize(new_key)
    git_ssh.revoke(git_ssh.key)

    site.apply(known_after_apply("key", new_key.private))

    assert site.flux.sync()["status"]["lastAppliedRevision"]
    site.flux.wait_for("GitRepository", "flux-system")
    site.assert_plan_is_empty()


def test_empty_provider_block_is_named(terraform_or_tofu):
    terraform_or_tofu.write('provider "flux" {}\n' + RESOURCE)
    for result in (
        terraform_or_tofu.plan(check=False),
        terraform_or_tofu.apply(check=False),
        terraform_or_tofu.import_(ADDRESS, "flux-system", check=False),
    ):
        assert "the provider block has no `git`" in result.error_text


def test_missing_cluster_is_named_and_the_home_kubeconfig_is_not_used(site):
    (site.terraform.home / ".kube").mkdir()
    (site.terraform.home / ".kube/config").write_text(site.cluster.kubeconfig.read_text())
    site.kubernetes = None
    assert "the provider block has no `kubernetes`" in site.refusal()

    site.terraform.env["KUBE_CONFIG_PATH"] = "~/.kube/config"
    assert site.terraform.plan().diagnostics == []


def test_broken_cluster_credentials_fail_the_refresh(site):
    site.apply()

    site.kubernetes = {"config_path": "/no/such/kubeconfig"}
    assert "/no/such/kubeconfig" in site.refusal()

    site.kubernetes = {"host": site.cluster.url, "insecure": True, "token": "expired"}
    assert "Cannot read the cluster" in site.refusal()


def test_scp_style_address_becomes_an_ssh_url(terraform):
    terraform.write(
        hcl.block('provider "flux"', git={"url": "git@127.0.0.1:org/repo.git", "ssh": {}})
        + hcl.block('data "flux_manifests" "this"', url="git@127.0.0.1:org/repo.git")
    )
    terraform.apply()
    files = terraform.resources()["data.flux_manifests.this"]["files"]
    assert "  url: ssh://git@127.0.0.1/org/repo.git\n" in files["flux-system/gotk-sync.yaml"]


@pytest.mark.parametrize(
    ("git", "words"),
    [
        ({"url": "http://127.0.0.1/a.git"}, "allow_insecure_http"),
        ({"url": "https://127.0.0.1/a.git", "ssh": {}}, "git.ssh cannot be used"),
        ({"url": "ssh://127.0.0.1/a.git", "http": {}}, "git.http cannot be used"),
        ({"url": "ftp://user:hunter2@127.0.0.1/a.git"}, "ssh://"),
        ({"url": "https://127.0.0.1/a.git", "branch": "a..b"}, "branch name"),
        ({"url": "https://127.0.0.1/a.git", "gpg_key_id": "0123456789ABCDEF"}, "there is no key"),
    ],
)
def test_contradictory_git_settings_fail_validation(terraform, git, words):
    terraform.write(hcl.block('provider "flux"', git=git) + RESOURCE)
    error = terraform.validate(check=False).error_text
    assert words in error
    assert "hunter2" not in error
