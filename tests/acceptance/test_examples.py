"""Each configuration in examples/ and the guides is valid. Examples are applied if they can be."""

import base64
import json
import re
import shutil
from pathlib import Path

import pytest

from lab import hcl
from lab.gitea_review import Reviewer
from lab.install_site import CNI
from lab.layouts import namespace
from lab.processes import LOOPBACK, loopback_only
from lab.programs import ROOT, built, run, tools_bin
from lab.site import config_map
from lab.ssh_keys import generate_key
from lab.terraform import PROVIDER_ADDRESS

EXAMPLES = ROOT / "examples"
WHOLE = sorted(path.parent.name for path in EXAMPLES.glob("*/main.tf"))
PATH = "clusters/production"


@pytest.fixture(scope="session")
def cli_settings(tmp_path_factory):
    """A mirror of this provider and of the others that examples use, and no other source."""
    mirror = tmp_path_factory.mktemp("providers")
    others = tools_bin().parents[1] / "providers/plugins/registry.terraform.io/hashicorp"
    for source in "hashicorp/tls", "integrations/github":
        shutil.copytree(
            others / Path(source).name,
            mirror / "registry.terraform.io" / source,
            copy_function=lambda program, link: Path(link).symlink_to(program),
        )
    platform = next(others.glob("tls/*/*")).name
    ours = mirror / PROVIDER_ADDRESS / "1.0.0" / platform
    ours.mkdir(parents=True)
    (ours / "terraform-provider-flux").symlink_to(built("terraform-provider-flux"))
    settings = mirror / "cli.tfrc"
    settings.write_text(
        f"provider_installation {{\n{hcl.block('filesystem_mirror', path=mirror)}}}\n"
    )
    return settings


@pytest.fixture
def workspace(terraform, cli_settings):
    """Holds no file, and can reach only this machine."""
    (terraform.directory / "versions.tf").unlink()
    terraform.env |= loopback_only() | {"TF_CLI_CONFIG_FILE": str(cli_settings)}
    return terraform


@pytest.fixture
def example(workspace):
    """Copies an example as it is, gives it variables, and runs init."""

    def prepare(name, **variables):
        shutil.copytree(EXAMPLES / name, workspace.directory, dirs_exist_ok=True)
        workspace.write(json.dumps(variables, default=str), "terraform.tfvars.json")
        workspace.init()
        return workspace

    return prepare


@pytest.fixture
def git(git_ssh, repository):
    return {"git_url": git_ssh.url_of(repository), "private_key": git_ssh.key.private}


@pytest.fixture
def https(lab, git_https, repository):
    return {
        "git_url": git_https.url_of(repository),
        "certificate_authority": lab.authority.root.pem,
    }


def apply_and_settle(terraform):
    assert terraform.apply().warnings == []
    assert terraform.plan().changes == {}


def get(cluster, kind, name="flux-system"):
    return cluster.api.get(kind, name, "flux-system")


def secret(cluster, name="flux-system", namespace_name="flux-system"):
    data = cluster.api.get("Secret", name, namespace_name)["data"]
    return {key: base64.b64decode(value).decode() for key, value in data.items()}


def arguments(cluster, deployment):
    return get(cluster, "Deployment", deployment)["spec"]["template"]["spec"]["containers"][0][
        "args"
    ]


def assert_synced(cluster, repository, branch="main"):
    revision = get(cluster, "Kustomization")["status"]["lastAppliedRevision"]
    assert revision == f"{branch}@sha1:{repository.tip(branch)}"


def rendered_files(terraform):
    terraform.apply("-target=data.flux_manifests.this")
    return json.loads(terraform.run("output", "-json", "files").stdout)


def manual_snippets():
    for page in ROOT / "README.md", *sorted(ROOT.glob("docs/guides/*.md")):
        found = re.findall(r"```(?:hcl|terraform)\n(.*?)```", page.read_text(), re.DOTALL)
        for number, snippet in enumerate(found, 1):
            yield pytest.param(snippet, id=f"{page.stem}-{number}")


def test_examples_are_formatted_explained_and_listed():
    run("terraform", "fmt", "-check", "-recursive", EXAMPLES, env={"CHECKPOINT_DISABLE": "1"})
    index = (EXAMPLES / "README.md").read_text()
    for name in WHOLE:
        assert (EXAMPLES / name / "main.tf").read_text().startswith("# "), name
        assert f"[{name}]" in index or f"`{name}`" in index


@pytest.mark.parametrize("name", WHOLE)
def test_example_is_valid(example, name):
    assert example(name).validate().diagnostics == []


def test_snippets_of_the_reference_pages_are_valid_together(workspace):
    snippets = [*EXAMPLES.glob("provider/*.tf"), *EXAMPLES.glob("*/*/*.tf")]
    for path in snippets:
        if path.name != "main.tf":
            workspace.write(path.read_text(), f"{path.parent.name}.tf")
    kustomization = "configMapGenerator: [{name: settings}]\n"
    workspace.write(kustomization, "manifests/overlays/production/kustomization.yaml")
    workspace.init()
    assert workspace.validate().diagnostics == []


@pytest.mark.parametrize("snippet", list(manual_snippets()))
def test_snippet_of_the_manual_is_valid(terraform, snippet):
    # Supplies what a snippet takes for granted: variables, files, and resources that it names.
    given = [f'variable "{name}" {{}}' for name in set(re.findall(r"\bvar\.(\w+)", snippet))]
    # Terraform checks a provider block only if some resource uses it.
    for name in {"user", *re.findall(r"(?:to += |\[)flux_bootstrap_git\.(\w+)", snippet)}:
        given.append(f'resource "flux_bootstrap_git" "{name}" {{}}')
    for name in re.findall(r'\bfile\("(?:\$\{path.module\}/)?(.*?)"\)', snippet):
        terraform.write("content", name)
    if "required_providers" in snippet:
        terraform.write("", "versions.tf")
    terraform.write("\n".join([snippet, *given]))
    assert terraform.validate().errors == []


def test_github_app(example, lab, cluster, flux, repository, git_https, https):
    app = lab.github_app(git_https)
    identity = {"app_id": app.app_id, "installation_id": app.installation_id}
    variables = https | identity | {"private_key": app.private_key, "api_url": app.url}

    apply_and_settle(example("github-app", kubeconfig=cluster.kubeconfig, **variables))

    assert_synced(cluster, repository)
    assert get(cluster, "GitRepository")["spec"]["provider"] == "github"


def test_gitlab(example, cluster, flux, repository, git_https, https):
    token = git_https.add_user("gitlab+deploy-token-1", read_only=True)
    terraform = example(
        "gitlab",
        kubeconfig=cluster.kubeconfig,
        access_token=git_https.add_user("terraform"),
        deploy_token={"username": "gitlab+deploy-token-1", "token": token},
        **https,
    )

    apply_and_settle(terraform)

    assert_synced(cluster, repository)
    assert secret(cluster)["password"] == token


def test_gitea(example, lab, cluster, flux, gitea):
    repository = gitea.create_repository("example")
    push, pull = (generate_key(lab.folder(name)) for name in ("push", "pull"))
    gitea.add_deploy_key(repository, push)
    gitea.add_deploy_key(repository, pull, read_only=True)
    terraform = example(
        "gitea",
        kubeconfig=cluster.kubeconfig,
        git_url=gitea.ssh_url_of(repository),
        push_key=push.private,
        pull_key=pull.private,
        known_hosts=run("ssh-keyscan", "-p", str(gitea.ssh_port), LOOPBACK).decode(),
    )

    apply_and_settle(terraform)

    assert_synced(cluster, repository)
    assert secret(cluster)["identity"] == pull.private


def test_azure_devops(example, lab, cluster, flux, repository):
    sha2 = "rsa-sha2-512,rsa-sha2-256"
    options = {"HostKeyAlgorithms": sha2, "PubkeyAcceptedAlgorithms": sha2}
    server = lab.git_ssh(host_keys=["rsa"], options=options)
    key = generate_key(lab.folder("key"), "rsa", bits=2048)
    server.authorize(key)
    git = {"git_url": server.url_of(repository), "private_key": key.private}

    apply_and_settle(example("azure-devops", kubeconfig=cluster.kubeconfig, **git))

    assert_synced(cluster, repository)
    assert f"--ssh-hostkey-algos={sha2}" in arguments(cluster, "source-controller")


def test_protected_branch(example, lab, cluster, flux, repository, git_ssh, git):
    reader = generate_key(lab.folder("key"))
    git_ssh.authorize(reader, read_only=True)
    repository.commit({"README.md": "Fleet\n"})
    git["private_key"] = reader.private
    terraform = example("protected-branch", kubeconfig=cluster.kubeconfig, **git)

    assert "gotk-sync.yaml is missing" in terraform.apply(check=False).error_text
    assert cluster.api.get("Namespace", "flux-system") is None
    repository.commit(rendered_files(terraform))
    apply_and_settle(terraform)

    assert_synced(cluster, repository)


def test_pull_request(example, lab, cluster, flux, gitea):
    reviewer = Reviewer(gitea, "example-of-review", {})
    key = generate_key(lab.folder("key"))
    gitea.add_deploy_key(reviewer.repository, key)
    terraform = example(
        "pull-request",
        kubeconfig=cluster.kubeconfig,
        git_url=gitea.ssh_url_of(reviewer.repository),
        api_url=f"{gitea.url}/api/v1",
        private_key=key.private,
        token=reviewer.token("write:repository", "write:issue"),
    )

    applying = terraform.start_apply()
    reviewer.merge(reviewer.wait_for_request())

    assert applying.wait().warnings == []
    assert terraform.plan().changes == {}
    assert_synced(cluster, reviewer.repository)
    assert [label["name"] for label in reviewer.requests()[0]["labels"]] == ["flux"]


def test_seed(example, cluster, flux, repository, git):
    terraform = example("seed", kubeconfig=cluster.kubeconfig, **git)
    apply_and_settle(terraform)
    assert_synced(cluster, repository)

    path = f"{PATH}/flux-system/gotk-components.yaml"
    repository.commit({path: repository.read(path).replace("=info", "=debug")})

    plan = terraform.plan()
    assert (plan.changes, plan.warnings) == ({}, [])


def test_patched_branch(example, cluster, flux, repository, git):
    terraform = example("patched-branch", kubeconfig=cluster.kubeconfig, **git)
    files = rendered_files(terraform)
    repository.commit(files, branch="release")

    terraform.apply()

    assert terraform.plan().changes == {}
    assert_synced(cluster, repository, "release")
    assert repository.files("main") == files


def test_sops(example, lab, cluster, flux, repository, git):
    key = lab.age_key()
    repository.commit({f"{PATH}/db.yaml": key.encrypted_secret("db", {"password": "s3cret"})})
    terraform = example("sops", kubeconfig=cluster.kubeconfig, age_key=key.private, **git)

    apply_and_settle(terraform)

    assert_synced(cluster, repository)
    assert secret(cluster, "db", "default") == {"password": "s3cret"}
    assert "AGE-SECRET-KEY" not in terraform.state_path.read_text()


def test_oci_sops(example, lab, cluster, flux):
    key, registry = lab.age_key(), lab.registry(authenticated=True)
    files = {
        f"{PATH}/db.yaml": key.encrypted_secret("db", {"password": "s3cret"}),
        f"{PATH}/cache.yaml": config_map("cache-${region}"),
    }
    registry.push("fleet", "production", files)
    terraform = example(
        "oci-sops",
        kubeconfig=cluster.kubeconfig,
        artifact_url=registry.url_of("fleet"),
        registry_login={"username": registry.username, "password": registry.password},
        age_key=key.private,
    )

    apply_and_settle(terraform)

    assert secret(cluster, "db", "default") == {"password": "s3cret"}
    assert cluster.api.get("ConfigMap", "cache-eu-west-1", "default")
    state = terraform.state_path.read_text()
    assert "AGE-SECRET-KEY" not in state
    assert registry.password not in state


def test_install_only(example, cluster, flux):
    apply_and_settle(example("install-only", kubeconfig=cluster.kubeconfig))

    controller = get(cluster, "Deployment", "helm-controller")
    assert controller["status"]["readyReplicas"] == 1
    assert controller["spec"]["template"]["spec"]["tolerations"][0]["key"] == "CriticalAddonsOnly"
    assert cluster.api.names("Kustomization") == []


def test_cni_first(example, cluster, flux, registry):
    flux.kubelet.needs_network("cni", "network")
    cni = f"{namespace('network')}---\n{CNI}"
    digest = registry.push("fleet", "production", {f"{PATH}/cni.yaml": cni})
    terraform = example(
        "cni-first",
        kubeconfig=cluster.kubeconfig,
        artifact_url=registry.url_of("fleet"),
        cni_manifests="cni.yaml",
    )
    terraform.write(cni, "cni.yaml")

    apply_and_settle(terraform)

    assert get(cluster, "Kustomization")["status"]["lastAppliedRevision"] == f"production@{digest}"
    labels = cluster.api.get("DaemonSet", "cni", "network")["metadata"]["labels"]
    assert labels["kustomize.toolkit.fluxcd.io/name"] == "flux-system"


def test_air_gapped(example, cluster, flux, repository, git_https, https):
    terraform = example(
        "air-gapped",
        kubeconfig=cluster.kubeconfig,
        git_login={"username": git_https.username, "password": git_https.password},
        registry="registry.corp.internal/fluxcd",
        registry_login="robot:registry-password",
        **https,
    )

    apply_and_settle(terraform)

    assert_synced(cluster, repository)
    pods = [d["spec"]["template"]["spec"] for d in cluster.api.items("Deployment", "flux-system")]
    assert sorted(pod["containers"][0]["image"] for pod in pods) == [
        image.replace("ghcr.io", "registry.corp.internal")
        for image in terraform.outputs()["images"]
    ]
    assert "registry-password" in secret(cluster, "registry-login")[".dockerconfigjson"]
    assert "registry-password" not in terraform.state_path.read_text()


def test_multi_tenant(example, cluster, flux, repository, git):
    apply_and_settle(example("multi-tenant", kubeconfig=cluster.kubeconfig, **git))

    assert_synced(cluster, repository)
    shard = arguments(cluster, "kustomize-controller-payments")
    assert {"--no-cross-namespace-refs=true", "--concurrent=20"} <= set(shard)
    assert "--concurrent=20" not in arguments(cluster, "kustomize-controller-search")


def test_fleet(example, lab, cluster, second_cluster, flux, repository, git):
    lab.flux(second_cluster)
    clusters = {"east": cluster, "west": second_cluster}
    kubeconfigs = {name: {"kubeconfig": each.kubeconfig} for name, each in clusters.items()}

    apply_and_settle(example("fleet", clusters=kubeconfigs, **git))

    for name, each in clusters.items():
        root = get(each, "Kustomization")
        assert root["spec"]["path"] == f"./clusters/{name}"
        assert root["spec"]["postBuild"]["substitute"] == {"cluster_name": name}
        assert root["status"]["lastAppliedRevision"]


def test_new_cluster(example, lab, cluster, flux, repository, git):
    # In place of kind, which needs containers: it hands over the lab's cluster, and takes it back.
    kind = lab.folder("bin") / "kind"
    kind.write_text(
        f'#!/bin/sh\nif [ "$1" = create ]; then cp {cluster.kubeconfig} "$6"; else rm "$6"; fi\n'
    )
    kind.chmod(0o755)
    terraform = example("new-cluster", **git)
    terraform.env["PATH"] = f"{kind.parent}:/usr/bin:/bin"

    apply_and_settle(terraform)
    assert_synced(cluster, repository)

    terraform.destroy()
    assert get(cluster, "Deployment", "source-controller") is None
    assert list(terraform.directory.glob("*.kubeconfig")) == []


def test_wait_for_application(example, cluster, flux, repository, git):
    source = {"kind": "GitRepository", "name": "flux-system"}
    kustomization = {
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": {"name": "shop", "namespace": "flux-system"},
        "spec": {"interval": "10m", "path": "./shop", "prune": True, "sourceRef": source},
    }
    repository.commit(
        {f"{PATH}/shop.yaml": json.dumps(kustomization), "shop/all.yaml": config_map("shop")}
    )
    terraform = example(
        "wait-for-application", kubeconfig=cluster.kubeconfig, application="shop", **git
    )

    assert terraform.apply().warnings == []

    assert cluster.api.get("ConfigMap", "shop", "default")
    assert terraform.plan().changes == {}
