"""The lab's servers do what the other tests rely on."""

import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

from lab import hcl, wait_until
from lab.kube_api import ApiError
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
    known_hosts = lab.directory / "known_hosts"
    known_hosts.write_text(server.known_hosts)

    def login(key):
        options = f"-F none -o BatchMode=yes -o UserKnownHostsFile={known_hosts}"
        return {"GIT_SSH_COMMAND": f"ssh {options} -o IdentitiesOnly=yes -i {key.path}"}

    other = generate_key(lab.directory)
    with pytest.raises(ProgramError, match="Permission denied"):
        push_back(lab, url, login(other))
    server.authorize(other, read_only=True)
    with pytest.raises(ProgramError, match="no permission"):
        push_back(lab, url, login(other))
    push_back(lab, url, login(server.key))
    assert repository.tip("copy") == tip
    assert server.counts == {"fetches": 2, "denied": 1, "pushes": 1}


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
