"""The main job: create, read, update and destroy."""

import base64
import json
import re

import pytest

from lab import hcl
from lab.flux_cli import flux_cli
from lab.site import (
    ADDRESS,
    COMPONENTS,
    KUSTOMIZATION,
    PATH,
    PLAIN_OVERRIDE,
    SYNC,
    config_map,
    http_access,
)
from lab.waiting import wait_until

SORTED_COMPONENTS = "helm-controller,kustomize-controller,notification-controller,source-controller"


def container(site, controller):
    return site.get("Deployment", controller)["spec"]["template"]["spec"]["containers"][0]


def test_whole_life_over_http(either_site):
    site = either_site
    site.repository.commit({f"{PATH}/app.yaml": config_map("app"), "README.md": "Fleet\n"})

    assert site.apply().warnings == []

    site.assert_synced()
    assert site.server.counts["pushes"] == 1
    body = "".join(f"- {line}\n" for line in site.state["changes"])
    assert [(c.author, c.message) for c in site.repository.log()[:-1]] == [
        ("Flux <>", f"Add Flux v2.8.8 manifests\n\n{body}")
    ]
    files = {path: site.repository.read(path) for path in (COMPONENTS, SYNC, KUSTOMIZATION)}
    assert site.state["repository_files"] == files
    assert site.state["id"] == "flux-system"
    assert files[KUSTOMIZATION] == PLAIN_OVERRIDE
    export = flux_cli(site.cluster, "install", "--export", f"--components={SORTED_COMPONENTS}")
    assert files[COMPONENTS] == export
    assert site.secret_data() == {
        "username": site.server.username,
        "password": site.server.password,
    }
    managers = site.get("Deployment", "helm-controller")["metadata"]["managedFields"]
    assert ("flux", "Apply") in [(entry["manager"], entry["operation"]) for entry in managers]

    site.flux.sync()
    site.cluster.audit.clear()
    site.server.requests.clear()
    assert site.assert_plan_is_empty().warnings == []
    assert site.cluster.audit.writes() == []
    assert len(site.cluster.audit.requests()) <= 15
    assert site.server.counts["bytes_out"] < 2000  # refs, and no pack

    site.cluster.audit.clear()
    site.apply(log_level="debug")

    site.assert_synced()
    assert len(site.repository.log()) == 3
    assert "--log-level=debug" in container(site, "source-controller")["args"]
    # Flux applies its own update. The sync objects are written only to ask for a reconcile.
    written = {request.resource for request in site.cluster.audit.writes()}
    assert written - {"gitrepositories", "kustomizations"} == set()
    site.assert_plan_is_empty()

    site.terraform.destroy()

    site.assert_flux_is_gone()
    assert site.cluster.api.get("Namespace", "flux-system") is None
    assert site.repository.paths() == ["README.md", f"{PATH}/app.yaml"]
    assert site.get("ConfigMap", "app", "default")
    assert site.flux.pruned == []


def test_whole_life_over_ssh_in_an_empty_repository(either_site, git_ssh):
    site = either_site
    site.git = {
        "url": git_ssh.url_of(site.repository),
        "ssh": {"username": "git", "private_key": git_ssh.key.private},
        "author_name": "Platform",
        "author_email": "platform@example.com",
        "commit_message_appendix": "[skip ci]",
    }

    site.apply(path=None)

    site.assert_synced()
    (commit,) = site.repository.log()
    assert commit.author == "Platform <platform@example.com>"
    assert commit.message.endswith("\n\n[skip ci]\n")
    secret = site.secret_data()
    assert secret["identity"] == git_ssh.key.private
    assert secret["identity.pub"].strip() == git_ssh.key.public
    assert set(secret["known_hosts"].splitlines()) == set(git_ssh.known_hosts.splitlines())
    site.assert_plan_is_empty()

    site.terraform.destroy()

    site.assert_flux_is_gone()
    assert site.repository.paths() == []


def test_every_setting_reaches_a_new_branch_and_the_cluster_over_https(site, lab, git_https):
    site.repository.commit({"README.md": "Fleet\n"})
    ca = lab.authority.root.pem
    site.git = http_access(git_https, site.repository, certificate_authority=ca) | {"branch": "1.0"}
    certificate = site.cluster.client_certificate("client")
    site.kubernetes = {
        "host": site.cluster.url,
        "cluster_ca_certificate": site.cluster.ca_pem,
        "client_certificate": certificate.pem,
        "client_key": certificate.key_pem,
    }

    site.apply(
        namespace="gitops",
        secret_name="git-login",
        components=["source-controller", "kustomize-controller"],
        components_extra=["image-reflector-controller"],
        cluster_domain="corp.internal",
        registry="registry.example.com/flux",
        image_pull_secret="pull",
        registry_credentials="robot:pass:word",
        log_level="error",
        network_policy=False,
        watch_all_namespaces=False,
        toleration_keys=["example.com/role"],
        interval="90s",
        recurse_submodules=True,
    )

    site.assert_synced("1.0", "gitops")
    assert len(site.repository.log("main")) == 1
    assert site.repository.read(f"{PATH}/gitops/gotk-components.yaml", "1.0") == flux_cli(
        site.cluster,
        *("install", "--export", "--namespace=gitops", "--cluster-domain=corp.internal"),
        "--components=kustomize-controller,source-controller,image-reflector-controller",
        *("--registry=registry.example.com/flux", "--image-pull-secret=pull", "--log-level=error"),
        *("--network-policy=false", "--watch-all-namespaces=false"),
        "--toleration-keys=example.com/role",
    )
    source = site.get("GitRepository", "gitops", "gitops")["spec"]
    assert (source["interval"], source["ref"]) == ("1m30s", {"branch": "1.0"})
    assert (source["recurseSubmodules"], source["secretRef"]) == (True, {"name": "git-login"})
    pull = json.loads(
        base64.b64decode(site.get("Secret", "pull", "gitops")["data"][".dockerconfigjson"])
    )
    assert [login["password"] for login in pull["auths"].values()] == ["pass:word"]
    assert site.state["interval"] == "90s"
    site.assert_plan_is_empty()


def test_override_is_applied_as_flux_will_build_it(site):
    site.kubernetes = {
        "host": site.cluster.url,
        "cluster_ca_certificate": site.cluster.ca_pem,
        "token": site.cluster.tokens["client"],
    }
    site.repository.commit({"shared/kustomization.yaml": "resources: [settings.yaml]\n"})
    site.repository.commit({"shared/settings.yaml": config_map("settings")})
    override = PLAIN_OVERRIDE + (
        "- ../../../shared\n"
        "patches:\n"
        "- target: {kind: Deployment, name: '(helm|kustomize)-controller'}\n"
        "  patch: |\n"
        "    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --concurrent=7}\n"
        "- patch: |\n"
        "    apiVersion: apps/v1\n"
        "    kind: Deployment\n"
        "    metadata: {name: helm-controller, namespace: flux-system}\n"
        "    spec: {template: {spec: {containers: [\n"
        "      {name: manager, resources: {limits: {memory: 2048Mi}}}]}}}\n"
    )

    site.apply(kustomization_override=override)
    site.flux.sync()

    helm = container(site, "helm-controller")
    assert (helm["args"][-1], helm["resources"]["limits"]["memory"]) == ("--concurrent=7", "2Gi")
    assert "--concurrent=7" not in container(site, "source-controller")["args"]
    assert site.get("Deployment", "helm-controller")["metadata"]["generation"] == 1
    assert site.get("ConfigMap", "settings", "default")
    site.assert_plan_is_empty()


def test_lost_race_is_retried_and_a_later_commit_is_accepted(site):
    theirs = []

    def commit_once(expected):
        def hook(request):
            if request.kind == "pushes" and len(theirs) == expected:
                theirs.append(site.repository.commit({f"theirs-{expected}": "text\n"}))

        return hook

    def commit_after_ours(request):
        if COMPONENTS in site.repository.paths():
            commit_once(1)(request)

    site.repository.commit({"README.md": "Fleet\n"})
    site.server.before, site.server.after = commit_once(0), commit_after_ours

    site.apply()

    later, ours, earlier, _ = site.repository.log()
    assert [earlier.sha, later.sha] == theirs
    assert ours.message.startswith("Add Flux")
    site.assert_synced()


def test_each_stage_is_logged(site):
    log = site.terraform.directory / "provider.log"
    site.terraform.env |= {"TF_LOG_PROVIDER": "info", "TF_LOG_PATH": str(log)}

    site.apply()

    lines = re.findall(r"\[INFO\] +provider\.terraform-provider-flux: (\w+)", log.read_text())
    assert {"reading", "rendering", "built", "checking", "pushed", "applying", "waiting"} <= {
        *lines
    }


def test_interrupted_create_leaves_no_state_and_the_next_apply_finishes(either_site):
    site = either_site
    site.flux.kubelet.fail("source-controller", "unschedulable")
    site.configure(timeouts={"create": "1h"})
    applying = site.terraform.start_apply()
    wait_until(lambda: site.cluster.api.get("Kustomization", "flux-system", "flux-system"))

    applying.interrupt()

    assert "interrupted" in applying.wait(check=False).error_text
    assert site.terraform.resources() == {}
    site.flux.kubelet.heal()
    site.apply()
    site.assert_synced()
    assert len(site.repository.log()) == 1


def test_wrong_password_changes_nothing(either_site):
    either_site.git["http"]["password"] = "not-the-password"
    error = either_site.refusal()
    assert "Cannot read the Git repository" in error
    assert "401" in error
    assert "not-the-password" not in error


def test_unreachable_cluster_changes_nothing(site, lab):
    closed = lab.git_http()
    closed.close()
    site.kubernetes = {"host": f"https://127.0.0.1:{closed.port}", "token": "any"}
    error = site.refusal()
    assert "Cannot read the cluster" in error
    assert f"127.0.0.1:{closed.port}" in error


def test_user_who_may_only_read_changes_nothing(site):
    site.cluster.kubectl("create", "clusterrole", "reader", "--verb=get,list", "--resource=*.*")
    site.cluster.kubectl(
        "create", "clusterrolebinding", "reader", "--clusterrole=reader", "--user=nobody"
    )
    site.kubernetes = {"config_path": site.cluster.kubeconfig_for("nobody")}

    error = site.refusal()

    assert re.search(r'(?s)may not install Flux.*"?nobody"?.*customresourcedefinitions', error)
    assert site.cluster.audit.writes("nobody") == []


@pytest.mark.parametrize(
    ("addition", "words"),
    [
        ("- missing.yaml\n", "missing.yaml"),
        ("patchez: []\n", "patchez"),
        (
            "patches:\n- target: {kind: Deployment}\n  patch: '- {op: remove, path: /x/y}'\n",
            "/x/y",
        ),
        ("namePrefix: my-\n", "Flux would be incomplete"),
    ],
)
def test_broken_override_changes_nothing(site, addition, words):
    assert words in site.refusal(kustomization_override=PLAIN_OVERRIDE + addition)


def test_invalid_attributes_are_each_named_by_validate(terraform):
    invalid = {
        "namespace": "Flux_System",
        "secret_name": "UPPER",
        "image_pull_secret": "a b",
        "components": ["source-controller", "helm-controller"],
        "components_extra": ["tf-controller"],
        "log_level": "trace",
        "interval": "5 minutes",
        "version": "2.8.8",
        "path": "../outside",
        "toleration_keys": ["has space"],
        "registry_credentials": "no-colon-secret",
        "kustomization_override": "resources: [gotk-components.yaml]",
        "timeouts": {"create": "soon"},
    }
    terraform.write(hcl.block('resource "flux_bootstrap_git" "this"', **invalid))

    result = terraform.validate(check=False)

    assert {error.code.split()[0] for error in result.errors} == set(invalid)
    assert "no-colon-secret" not in result.error_text


def test_defaults_are_those_of_the_go_provider(site):
    site.configure(path=None, timeouts=None)

    planned = site.terraform.plan(show=True).change(ADDRESS)["after"]

    assert planned.pop("changes")[0].startswith("Install in namespace flux-system")
    assert {name: value for name, value in planned.items() if value is not None} == {
        "cluster_domain": "cluster.local",
        "components": SORTED_COMPONENTS.split(","),
        "delete_git_manifests": True,
        "drift": [],
        "embedded_manifests": False,
        "interval": "1m0s",
        "keep_namespace": False,
        "log_level": "info",
        "namespace": "flux-system",
        "network_policy": True,
        "registry": "ghcr.io/fluxcd",
        "secret_name": "flux-system",
        "version": "v2.8.8",
        "watch_all_namespaces": True,
    }
