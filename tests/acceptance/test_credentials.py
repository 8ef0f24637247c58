"""Which credential the cluster gets, and how it is replaced."""

import base64
import json
import shlex

import pytest

from lab import hcl
from lab.processes import Process
from lab.programs import ProgramError, built, run
from lab.site import http_access, ssh_access
from lab.ssh_keys import generate_key
from lab.waiting import wait_until

EXEC_VERSION = "client.authentication.k8s.io/v1"


def assert_flux_can_fetch(site):
    site.repository.commit({"counter": str(len(site.repository.log()))})
    site.flux.sync()
    site.assert_synced()


def test_rotated_token_shows_as_drift_and_is_tried_before_it_replaces_the_old(site):
    site.apply()
    new = site.server.add_user("robot")
    site.git["http"] |= {"username": "robot", "password": new}
    site.configure()

    assert site.planned_drift() == [
        "Secret flux-system/flux-system does not hold the configured credential "
        "(keys: username, password)"
    ]
    site.terraform.apply("tfplan")
    assert site.secret_data() == {"username": "robot", "password": new}
    assert site.server.counts["pushes"] == 1
    site.server.revoke(site.server.username)
    assert_flux_can_fetch(site)

    site.git["http"]["password"] = "mistyped"
    assert "401" in site.refusal()

    # As file() reads it.
    token = site.server.add_bearer_token()
    site.git["http"] = {"bearer_token": f"{token}\r\n", "allow_insecure_http": True}
    site.apply()
    assert site.secret_data() == {"bearerToken": token}
    assert_flux_can_fetch(site)
    site.assert_plan_is_empty()


def test_secret_follows_the_url_from_https_to_ssh_and_back(site, lab, git_https, git_ssh):
    https = http_access(git_https, site.repository, certificate_authority=lab.authority.root.pem)
    site.git = https
    site.apply()
    site.cluster.api.patch("Secret", "flux-system", "flux-system", {"stringData": {"note": "ours"}})

    site.git = ssh_access(git_ssh, site.repository)
    site.apply()
    assert set(site.secret_data()) == {"identity", "identity.pub", "known_hosts", "note"}
    assert site.get("GitRepository")["spec"]["url"] == site.git["url"]
    assert_flux_can_fetch(site)

    # A bundle with the next authority in it, as during a rotation.
    https["http"]["certificate_authority"] += site.cluster.ca_pem
    site.git = https
    site.apply()
    assert set(site.secret_data()) == {"username", "password", "ca.crt", "note"}
    assert site.secret_data()["ca.crt"] == https["http"]["certificate_authority"]
    assert_flux_can_fetch(site)
    assert site.flux.pruned == []


def test_pull_credential_takes_the_push_credential_out_of_the_cluster(site, lab):
    site.apply()
    site.git["pull"] = {"http": {"username": "reader", "password": "not yet valid"}}
    assert "refuses the cluster's credential" in site.refusal()

    inside = lab.git_http()

    def hang_up(request):
        raise ConnectionAbortedError

    inside.before = hang_up  # on everyone but the cluster
    login = {"username": "reader", "password": inside.add_user("reader", read_only=True)}
    site.git["pull"] = {"url": inside.url_of(site.repository), "http": login}
    assert "cannot reach git.pull.url" in site.apply().warning_text
    assert site.secret_data() == login
    assert site.get("GitRepository")["spec"]["url"] == inside.url_of(site.repository)
    site.assert_synced()
    assert site.assert_plan_is_empty().warnings == []

    site.server.anonymous_read = True
    site.git["pull"] = {}
    site.apply()
    assert "secretRef" not in site.get("GitRepository")["spec"]
    assert site.cluster.api.names("Secret", "flux-system") == []
    site.assert_synced()


def test_proxy_that_refuses_the_clusters_address_is_only_a_warning(site, lab, git_https):
    site.git["proxy_url"] = lab.proxy(tunnels=False).url
    authority = lab.authority.root.pem
    site.git["pull"] = http_access(git_https, site.repository, certificate_authority=authority)

    warning = site.apply().warning_text

    assert "cannot reach git.pull.url" in warning
    assert "the proxy refused with HTTP 403" in warning
    site.assert_synced()


def test_credential_that_only_this_machine_can_use_is_refused(site):
    site.git["http"] |= {"username": None, "password": site.server.add_user("")}
    assert "no user name" in site.refusal()

    site.server.add_user("token-as-name", "")
    site.git["http"] |= {"username": "token-as-name", "password": None}
    error = site.refusal()
    assert "a user name with no password" in error
    assert "token-as-name" not in error


def test_agent_pushes_while_the_cluster_has_a_key_of_its_own(site, lab, git_ssh):
    socket = site.terraform.tmp / "agent"
    agent = lab.own(Process(["ssh-agent", "-D", "-a", socket], lab.directory / "agent.log"))
    agent.wait_until(socket.exists)
    site.terraform.env["SSH_AUTH_SOCK"] = str(socket)
    run("ssh-add", git_ssh.key.path, env={"SSH_AUTH_SOCK": str(socket)})
    reader = generate_key(lab.directory)

    site.git = ssh_access(git_ssh, site.repository, private_key=None, agent=True)
    assert "git.pull.ssh.private_key" in site.refusal()

    # The agent's key gets this machine in, which says nothing of the key for the cluster.
    site.git["ssh"]["private_key"] = reader.private
    assert "refuses the cluster's credential" in site.refusal()

    git_ssh.authorize(reader, read_only=True)
    site.git["ssh"]["private_key"] = None
    site.git["pull"] = {"ssh": {"private_key": reader.private}}
    assert site.apply().warnings == []
    assert site.secret_data()["identity"] == reader.private
    site.assert_synced()


def test_github_app_pushes_with_renewed_tokens_and_is_given_to_flux(site, lab, git_https):
    app = lab.github_app(git_https)
    identity = {"app_id": app.app_id, "installation_id": app.installation_id}
    site.git = {
        "url": git_https.url_of(site.repository),
        "http": {"certificate_authority": lab.authority.root.pem},
        "github_app": identity | {"private_key": app.private_key, "base_url": app.url},
    }

    def expire_before_the_push(request):
        if request.http.target.endswith("service=git-receive-pack"):
            git_https.after = lambda request: None
            app.expire_tokens()

    git_https.after = expire_before_the_push
    site.apply()

    assert (git_https.counts["denied"], git_https.counts["pushes"]) == (1, 1)
    assert site.get("GitRepository")["spec"]["provider"] == "github"
    assert site.secret_data() == {
        "githubAppID": app.app_id,
        "githubAppInstallationID": app.installation_id,
        "githubAppPrivateKey": app.private_key,
        "githubAppBaseURL": app.url,
        "ca.crt": lab.authority.root.pem,
    }
    site.assert_synced()

    # The Secret is now someone else's, and Terraform pushes with a password.
    site.git = http_access(git_https, site.repository, **site.git["http"])
    site.apply(disable_secret_creation=True, git_repository_spec={"provider": "github"})
    assert "githubAppID" in site.secret_data()
    assert_flux_can_fetch(site)


def test_public_repository_is_followed_at_a_tag_with_no_login_and_no_push(site):
    settings = {"git_repository_spec": {"ref": {"tag": "v1"}}, "git_mode": "read_only"}
    site.git["pull"] = {}
    site.server.anonymous_read = True
    site.repository.commit({"README.md": ""})
    site.repository.tag("v1")
    site.apply(**settings | {"git_mode": "push", "wait_for": "none"})
    site.repository.git("tag", "--force", "v1")
    site.terraform.state_path.unlink()
    site.git = {"url": site.git["url"], "http": {"allow_insecure_http": True}}
    site.server.requests.clear()

    assert "Git does not hold Flux's files" in site.refusal(**settings, log_level="debug")
    site.apply(**settings)
    site.assert_synced("v1")
    assert site.cluster.api.names("Secret", "flux-system") == []
    site.assert_plan_is_empty()
    tip = site.repository.tip()
    site.terraform.destroy()

    site.assert_flux_is_gone()
    assert site.repository.tip() == tip
    assert {request.user for request in site.server.requests} == {None}
    assert site.server.counts["denied"] == 0


def test_write_only_registry_credential_changes_with_its_version_and_stays_out_of_state(
    either_site,
):
    site = either_site

    def apply(login, version):
        site.terraform.env["TF_VAR_login"] = login
        site.apply(
            hcl.block('variable "login"', ephemeral=True),
            image_pull_secret="registry",
            registry_credentials_wo=hcl.Expression("var.login"),
            registry_credentials_wo_version=version,
        )
        assert login not in site.terraform.state_path.read_text()
        (entry,) = json.loads(site.secret_data("registry")[".dockerconfigjson"])["auths"].values()
        return base64.b64decode(entry["auth"]).decode()

    assert apply("robot:first", 1) == "robot:first"
    assert apply("robot:second", 1) == "robot:first"
    assert apply("robot:second", 2) == "robot:second"
    site.cluster.api.delete("Secret", "registry", "flux-system")
    assert apply("robot:second", 2) == "robot:second"


def test_plugin_runs_again_when_its_token_is_refused_in_mid_wait(site, lab):
    gateway = lab.faulty_api(site.cluster)
    site.kubernetes = {"config_path": gateway.kubeconfig}
    site.flux.kubelet.fail("source-controller", "unschedulable")
    site.configure()
    applying = site.terraform.start_apply()
    wait_until(lambda: site.cluster.api.get("Kustomization", "flux-system", "flux-system"))

    gateway.expire_token()
    site.flux.kubelet.heal()

    applying.wait()
    site.assert_synced()


def test_plugin_runs_again_when_its_token_expires_in_mid_wait(site, lab):
    runs = lab.folder("plugin") / "runs"
    runs.touch()
    reply = {"apiVersion": EXEC_VERSION, "kind": "ExecCredential"}
    reply["status"] = {"token": "%s", "expirationTimestamp": "%s"}
    script = f"""echo >> {runs}; printf '{json.dumps(reply)}' "$TOKEN" $(date -ud 2sec +%FT%TZ)"""
    plugin = {"api_version": EXEC_VERSION, "command": "/bin/sh", "args": ["-c", script]}
    plugin["env"] = {"TOKEN": site.cluster.tokens["client"]}
    site.kubernetes = {
        "host": site.cluster.url,
        "cluster_ca_certificate": site.cluster.ca_pem,
        "exec": plugin,
    }
    site.flux.kubelet.fail("source-controller", "unschedulable")
    site.configure()
    applying = site.terraform.start_apply()
    wait_until(lambda: site.cluster.api.get("Kustomization", "flux-system", "flux-system"))

    so_far = len(runs.read_text())
    wait_until(lambda: len(runs.read_text()) >= so_far + 2)
    site.flux.kubelet.heal()
    applying.wait()
    site.assert_synced()

    plugin["args"] = ["-c", "echo Your session has ended >&2; exit 1"]
    assert "Your session has ended" in site.refusal()
    plugin["args"] = ["-c", "echo Welcome"]
    assert "did not print an ExecCredential" in site.refusal()
    plugin["args"] = ["-c", "echo Open your browser >&2; exec sleep 600"]
    site.terraform.state_path.unlink()
    assert "Open your browser" in site.refusal(timeouts={"read": "2s", "create": "2s"})


def test_pod_uses_its_own_credentials_only_when_asked(site, lab):
    # The provider gets a mount namespace of its own, with the files where a kubelet puts them.
    private = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    mount = "mount -t tmpfs pod /var/run"
    try:
        run(*private, mount)
    except ProgramError as refusal:
        pytest.skip(f"this machine allows no mount namespace: {refusal}")
    files = lab.folder("pod")
    (files / "token").write_text(site.cluster.tokens["client"])
    (files / "ca.crt").write_text(site.cluster.ca_pem)
    account = "/var/run/secrets/kubernetes.io/serviceaccount"
    script = f"{mount}; mkdir -p {account}; cp {files}/* {account}; "
    script += f"exec {built('terraform-provider-flux')}"
    wrapper = files.with_name("in-pod")
    wrapper.write_text(f"#!/bin/sh\nexec {shlex.join([*private, script])}\n")
    wrapper.chmod(0o755)
    site.terraform.use_provider(wrapper)
    site.terraform.env |= {
        "KUBERNETES_SERVICE_HOST": "127.0.0.1",
        "KUBERNETES_SERVICE_PORT": str(site.cluster.port),
    }

    site.kubernetes = None
    assert "has no `kubernetes`" in site.refusal()

    site.kubernetes = {}
    site.apply()
    site.assert_synced()
