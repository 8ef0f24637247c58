"""What the provider did not write, it leaves alone. What is secret, it keeps out of Git."""

import base64
import shutil

import pytest

from lab import hcl
from lab.fleet import flux_kustomization
from lab.layouts import (
    DB,
    LEAN,
    WEB,
    assert_flux_runs,
    deploy,
    live_objects,
    secret,
    settle,
    sops_secret,
    surviving,
    with_files,
)
from lab.site import (
    ADDRESS,
    FLUX_DIRECTORY,
    KUSTOMIZATION,
    PLAIN_OVERRIDE,
    config_map,
    ssh_access,
)
from lab.ssh_keys import generate_key

IMPORT = hcl.block("import", to=hcl.Expression(ADDRESS), id="flux-system")
LOCKDOWN = PLAIN_OVERRIDE + (
    "patches:\n"
    "- target: {kind: Deployment, name: kustomize-controller}\n"
    "  patch: |\n"
    "    - op: add\n"
    "      path: /spec/template/spec/containers/0/args/-\n"
    "      value: --no-cross-namespace-refs=true\n"
)
# kube-controller-manager puts these in every namespace.
KUBERNETES_OWN = config_map("kube-root-ca.crt", "flux-system") + (
    "---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: default, namespace: flux-system}\n"
)


@pytest.mark.parametrize(
    ("name", "secret_type"),
    [("sops-age", "Opaque"), ("sh.helm.release.v1.web.v1", "helm.sh/release.v1")],
    ids=["SOPS key", "Helm release"],
)
def test_namespace_stays_while_it_holds_someones_secret(site, name, secret_type):
    site.apply(**LEAN)
    (theirs,) = site.cluster.api.apply_yaml(secret(name, type=secret_type, stringData={"a": "b"}))

    warning = site.terraform.destroy().warning_text

    site.assert_flux_is_gone()
    assert f"Secret flux-system/{name}" in warning
    assert "Namespace /flux-system" in live_objects(site, "Namespace")
    assert site.cluster.api.names("Secret", "flux-system") == [name]
    assert site.get("Secret", name) == theirs


def test_namespace_goes_if_it_holds_only_what_flux_and_kubernetes_put_there(site):
    site.apply(**LEAN)
    site.cluster.api.apply_yaml(KUBERNETES_OWN, "kube-controller-manager")

    site.terraform.destroy()

    assert site.cluster.api.get("Namespace", "flux-system") is None


def test_kustomization_that_git_already_has_is_kept_built_moved_and_left(site):
    site.repository.commit({KUSTOMIZATION: LOCKDOWN})

    site.apply(**LEAN)

    controller = site.get("Deployment", "kustomize-controller")
    (container,) = controller["spec"]["template"]["spec"]["containers"]
    assert "--no-cross-namespace-refs=true" in container["args"]
    assert controller["metadata"]["generation"] == 1
    assert site.repository.read(KUSTOMIZATION) == LOCKDOWN
    assert KUSTOMIZATION not in site.state["repository_files"]
    site.assert_plan_is_empty()

    edited = LOCKDOWN + "labels:\n- pairs: {team: platform}\n"
    site.repository.commit({KUSTOMIZATION: edited})
    site.apply(**LEAN, interval="5m")

    assert site.repository.read(KUSTOMIZATION) == edited
    assert site.get("Deployment", "source-controller")["metadata"]["labels"]["team"] == "platform"
    site.assert_plan_is_empty()

    site.apply(**LEAN, interval="5m", path="clusters/new")
    site.terraform.destroy()

    assert site.repository.files() == {"clusters/new/flux-system/kustomization.yaml": edited}


def test_import_keeps_a_kustomization_that_lists_the_users_files(site):
    theirs = {
        KUSTOMIZATION: PLAIN_OVERRIDE + "- apps.yaml\n",
        f"{FLUX_DIRECTORY}/apps.yaml": flux_kustomization("apps", "./apps/prod"),
        WEB: config_map("web"),
        DB: config_map("db"),
    }
    site.apply(**LEAN)
    site.terraform.state_path.unlink()
    site.repository.commit(theirs)
    assert settle(site) == ["apps"]

    with surviving(site):
        site.apply(IMPORT, **LEAN)
        site.apply(**LEAN, interval="5m")

    assert theirs.items() <= site.repository.files().items()
    assert site.cluster.api.names("ConfigMap", "default") == ["db", "web"]
    site.assert_plan_is_empty()


def reader_login(site, name):
    return {"username": name, "password": site.server.add_user(name, read_only=True)}


def take_over_flux_with_its_own_credential(site, more=""):
    """Checks that the credential outlasts the first apply and a later change."""
    deploy(site, {})
    site.terraform.state_path.unlink()
    login = reader_login(site, "reader")
    site.cluster.api.delete("Secret", "flux-system", "flux-system")
    site.cluster.api.apply_yaml(secret("flux-system", stringData=login))

    site.apply(more, **LEAN)
    assert site.secret_data() == login
    site.assert_plan_is_empty()

    site.apply(**LEAN, interval="5m")
    assert site.secret_data() == login


def test_imported_flux_keeps_its_read_only_credential_until_that_stops_working(site):
    take_over_flux_with_its_own_credential(site, IMPORT)
    site.server.revoke("reader")
    site.flux.reconcile("GitRepository", "flux-system")

    site.terraform.apply()

    assert site.secret_data()["password"] == site.server.password
    assert_flux_runs(site)
    site.assert_plan_is_empty()


def test_adopted_flux_keeps_its_read_only_credential_until_pull_is_set(site):
    take_over_flux_with_its_own_credential(site)
    site.git["pull"] = {"http": reader_login(site, "successor")}

    site.apply(**LEAN, interval="5m")

    assert site.secret_data() == site.git["pull"]["http"]
    site.assert_plan_is_empty()


@pytest.mark.parametrize("attribute", ["gpg_key_ring", "config_path", "config_paths"])
def test_contents_given_in_place_of_a_path_are_not_echoed(site, gpg, attribute):
    # Terraform quotes the configuration in an error, so the text comes from a file.
    given = hcl.Expression('file("contents")')
    if attribute == "gpg_key_ring":
        contents = gpg("--armor", "--export-secret-keys", "split").decode()
        secrets = [line for line in contents.splitlines() if len(line) == 64]
        site.git[attribute] = given
    else:
        contents, secrets = site.cluster.kubeconfig.read_text(), [site.cluster.tokens["client"]]
        site.kubernetes = {attribute: [given] if attribute == "config_paths" else given}
    site.terraform.write(contents, "contents")
    site.configure(**LEAN)

    result = site.terraform.apply(check=False)

    assert result.error_text
    assert secrets
    assert [text for text in secrets if text in result.stdout + result.stderr] == []


def test_login_in_the_url_of_the_roots_source_is_refused(site):
    token = site.server.add_user("robot")
    url = site.git["url"].replace("://", f"://robot:{token}@")

    error = site.refusal(**LEAN, git_repository_spec={"url": url})

    assert "A secret would be committed" in error
    assert token not in error


@pytest.mark.parametrize("form", ["key in base64", "the provider's password"])
def test_secret_in_an_additional_file_is_refused(site, lab, form):
    key = generate_key(lab.directory).private
    encoded = base64.b64encode(key.encode()).decode()
    push = site.server.password
    text, hidden = {
        "key in base64": (secret("extra", data={"identity": encoded}), encoded[100:160]),
        "the provider's password": (config_map("notes") + f"data: {{note: '{push}'}}\n", push),
    }[form]

    error = site.refusal(**LEAN, **with_files({"extra.yaml": text}), allow_prune=True)

    assert "A secret would be committed" in error
    assert "extra.yaml" in error or "Secret flux-system/extra" in error
    assert hidden not in error


def test_secret_that_is_encrypted_or_already_in_git_is_not_refused(site):
    committed = secret("login", stringData={"password": "open-sesame"})
    site.repository.commit({f"{FLUX_DIRECTORY}/login.yaml": committed})
    files = with_files({"login.yaml": committed, "sealed.yaml": sops_secret("sealed")})
    site.configure(**LEAN, **files, kustomization_spec={"decryption": {"provider": "sops"}})

    assert site.terraform.plan().changes == {ADDRESS: "create"}


def test_push_host_that_the_cluster_never_reads_is_pinned_at_first_use(site, git_ssh):
    site.git = ssh_access(git_ssh, site.repository) | {"pull": site.git}
    site.apply(**LEAN)
    site.assert_plan_is_empty()
    # The pin must reach a runner that has only the state and the cluster.
    shutil.rmtree(site.terraform.home)
    site.terraform.home.mkdir()
    git_ssh.replace_host_keys(["ed25519", "ecdsa"])

    assert "host key" in site.refusal(**LEAN, interval="5m")

    site.git["ssh"]["known_hosts"] = git_ssh.known_hosts
    site.apply(**LEAN, interval="5m")
    site.assert_synced()
