"""The lab's servers do what the other tests rely on."""

import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

from lab import hcl, wait_until
from lab.faults import NETWORK_FAULTS, Fault
from lab.kube_api import Api, ApiError
from lab.processes import is_listening
from lab.programs import ROOT, ProgramError, run
from lab.ssh_keys import generate_key

HELD = """
{apiVersion: v1, kind: Namespace, metadata: {name: held}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: held, namespace: held, finalizers: [example.com/hold]}
---
{apiVersion: v1, kind: Secret, metadata: {name: free, namespace: held}}
"""

WIDGETS = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
"""


def push_back(lab, url, env):
    """Clones the repository, and pushes its branch as "copy"."""
    clone = lab.folder("clone")
    run("git", "clone", url, clone, env=env)
    run("git", "push", "origin", "HEAD:refs/heads/copy", cwd=clone, env=env)


def ssh_login(lab, server, key):
    known_hosts = lab.directory / "known_hosts"
    known_hosts.write_text(server.known_hosts)
    options = f"-F none -o BatchMode=yes -o UserKnownHostsFile={known_hosts}"
    return {"GIT_SSH_COMMAND": f"ssh {options} -o IdentitiesOnly=yes -i {key.path}"}


def with_login(url, server):
    return url.replace("//", f"//{server.username}:{server.password}@")


def test_a_namespace_stays_until_its_finalizers_are_gone(cluster):
    api = cluster.api
    api.apply_yaml(HELD)
    api.delete("Namespace", "held")
    wait_until(lambda: not api.get("Secret", "free", "held"))
    assert api.get("Namespace", "held")["status"]["phase"] == "Terminating"
    api.patch("ConfigMap", "held", "held", {"metadata": {"finalizers": None}})
    wait_until(lambda: not api.get("Namespace", "held"))


def test_reset_undoes_additions_changes_and_deletions(cluster):
    api = cluster.api
    for _ in range(2):
        api.apply_yaml(HELD + "---" + WIDGETS)
        wait_until(lambda: api.resource("Widget"))
        assert api.names("Widget") == []
        api.apply_yaml("{apiVersion: example.com/v1, kind: Widget, metadata: {name: one}}")
        api.patch("Namespace", "default", "", {"metadata": {"labels": {"changed": "yes"}}})
        api.delete("ClusterRole", "view")
        cluster.reset()
        assert not api.get("Namespace", "held")
        assert not api.resource("Widget")
        assert "changed" not in api.get("Namespace", "default")["metadata"]["labels"]
        assert api.get("ClusterRole", "view")


def test_the_audit_log_has_each_request_of_one_user(cluster):
    cluster.new_api(cluster.tokens["client"]).call("GET", "/api/v1/namespaces/default")
    with pytest.raises(ApiError):
        cluster.new_api(cluster.tokens["nobody"]).call("DELETE", "/api/v1/namespaces/default")
    assert [(r.verb, r.name, r.status) for r in cluster.audit.requests()] == [
        ("get", "default", 200)
    ]
    assert [r.status for r in cluster.audit.writes("nobody")] == [403]


def test_https_checks_who_may_push(lab, repository, git_https):
    tip = repository.commit({"a.txt": "a"})
    trust = {"GIT_SSL_CAINFO": str(lab.authority.root.path)}

    def url(user, password):
        return git_https.url_of(repository).replace("//", f"//{user}:{password}@")

    with pytest.raises(ProgramError, match="Authentication failed"):
        push_back(lab, url("git", "wrong"), trust)
    with pytest.raises(ProgramError, match="403"):
        push_back(lab, url("reader", git_https.add_user("reader", read_only=True)), trust)
    push_back(lab, url("git", git_https.password), trust)
    assert [commit.sha for commit in repository.log("copy")] == [tip]
    assert repository.files("copy") == {"a.txt": "a"}
    assert (git_https.counts["fetches"], git_https.counts["pushes"]) == (2, 1)


def test_ssh_checks_who_may_push(lab, repository):
    tip = repository.commit({"a.txt": "a"})
    server = lab.git_ssh(users=["deploy"])
    url = server.url_of(repository, "deploy")
    other = generate_key(lab.directory)
    with pytest.raises(ProgramError, match="Permission denied"):
        push_back(lab, url, ssh_login(lab, server, other))
    server.authorize(other, read_only=True)
    with pytest.raises(ProgramError, match="no permission"):
        push_back(lab, url, ssh_login(lab, server, other))
    push_back(lab, url, ssh_login(lab, server, server.key))
    assert repository.tip("copy") == tip
    assert server.counts == {"fetches": 2, "denied": 1, "pushes": 1}


def test_gitea_takes_a_deploy_key_and_protects_a_branch(lab, gitea):
    repository = gitea.create_repository("lab", with_readme=True)
    gitea.protect_branch(repository, "copy")
    with pytest.raises(ProgramError, match="protected branch"):
        push_back(lab, with_login(gitea.http_url_of(repository), gitea), {})
    gitea.api("DELETE", "/repos/owner/lab/branch_protections/copy")
    key = generate_key(lab.directory)
    gitea.add_deploy_key(repository, key)
    push_back(lab, gitea.ssh_url_of(repository), ssh_login(lab, gitea, key))
    assert repository.paths("copy") == ["README.md"]


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_proxy_carries_only_those_who_log_in(lab, repository, git_https, scheme):
    tip = repository.commit({"a.txt": "a"})
    proxy = lab.proxy(scheme, authenticated=True)
    url = with_login(git_https.url_of(repository), git_https)
    trust = {"GIT_SSL_CAINFO": str(lab.authority.root.path)}
    with pytest.raises(ProgramError):
        push_back(lab, url, trust | {"https_proxy": proxy.address})
    assert git_https.requests == []
    push_back(lab, url, trust | {"https_proxy": proxy.url})
    assert repository.tip("copy") == tip
    assert set(proxy.ports_reached) == {git_https.port}


@pytest.mark.parametrize("fault", NETWORK_FAULTS)
def test_a_broken_push_lands_only_if_its_reply_is_what_broke(lab, repository, git_https, fault):
    tip = repository.commit({"a.txt": "a"})
    proxy = lab.faulty_git(git_https)
    proxy.stall_seconds = 0
    proxy.inject(fault, lambda request: request.path.endswith("git-receive-pack"), times=9)
    url = with_login(f"{proxy.url}/fleet.git", git_https)
    with pytest.raises(ProgramError):
        push_back(lab, url, {"GIT_SSL_CAINFO": str(lab.authority.root.path)})
    assert repository.tip("copy") == (tip if fault in (Fault.TRUNCATE, Fault.LOST_REPLY) else None)


def test_a_seed_repeats_its_faults(lab, cluster):
    proxy = lab.faulty_api(cluster)
    api = Api(proxy.port, cluster.authority.root.path, cluster.tokens["client"])

    def outcomes(seed):
        proxy.randomize(seed, 0.5, [Fault.THROTTLE, Fault.SERVER_ERROR])
        for _ in range(20):
            try:
                yield api.call("GET", "/livez/ping")
            except ApiError as error:
                yield error.status

    assert list(outcomes(1)) == list(outcomes(1)) != list(outcomes(2))


def test_a_client_can_recover_from_an_expired_token_and_a_restart(lab, cluster):
    proxy = lab.faulty_api(cluster)
    cluster.api.apply_yaml(HELD)
    get = ("kubectl", "--kubeconfig", proxy.kubeconfig, "get", "--raw", "/api/v1/namespaces/held")
    proxy.inject(Fault.EXPIRE_TOKEN)
    with pytest.raises(ProgramError, match="logged in"):
        run(*get, cwd=lab.directory)
    proxy.inject(Fault.RESTART)
    with pytest.raises(ProgramError, match="connection reset"):
        run(*get, cwd=lab.directory)
    assert b'"held"' in run(*get, cwd=lab.directory)
    assert [fault for fault, _ in proxy.injected] == [Fault.EXPIRE_TOKEN, Fault.RESTART]


def test_the_mirror_redirects_latest(mirror):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"{mirror.url}/latest/download/manifests.tar.gz") as reply:
        assert reply.read() == mirror.archive(mirror.versions[-1]).read_bytes()


@pytest.mark.parametrize("program", ["terraform", "tofu"])
def test_a_workspace_reports_changes_state_and_errors(lab, program):
    workspace = lab.workspace(program, provider=Path("/bin/false"))
    (workspace.directory / "versions.tf").unlink()
    text = 'a "${quoted}"\nline'
    workspace.write(hcl.block('resource "terraform_data" "x"', input=text))
    assert workspace.apply().changes == {"terraform_data.x": "create"}
    assert workspace.resources()["terraform_data.x"]["output"]["value"] == text
    workspace.write(hcl.block('resource "terraform_data" "x"', wrong=1))
    assert "Unsupported argument" in workspace.plan(check=False).error_text


def test_servers_die_with_a_killed_test_run(tmp_path):
    script = (
        "import pathlib, sys; from lab import Lab; lab = Lab(pathlib.Path(sys.argv[1]));"
        "print(lab.git_ssh().port, flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path],
        cwd=ROOT / "tests",
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as test_run:
        port = int(test_run.stdout.readline())
        assert is_listening(port)
        test_run.kill()
    wait_until(lambda: not is_listening(port))
