"""No secret reaches a log, a diagnostic, the state, a plan, a cache or Git."""

import base64
import json
import secrets
import zipfile

from lab import hcl
from lab.programs import run
from lab.site import ADDRESS
from lab.ssh_keys import generate_key
from lab.waiting import wait_until


class Vault:
    """Hands secrets to Terraform as ephemeral variables, so that Terraform itself keeps none."""

    def __init__(self, terraform):
        self.terraform = terraform
        self.markers = {}

    def plant(self, name, text, marker=None):
        self.watch(name, marker or text)
        self.terraform.env[f"TF_VAR_{name}"] = text
        self.terraform.write(hcl.block(f'variable "{name}"', ephemeral=True), f"{name}.tf")
        return hcl.Expression(f"var.{name}")

    def watch(self, name, text):
        """Also looks for it in base64, at each alignment. Of a key, the longest lines count."""
        lines = [line for line in text.splitlines() if len(line) >= 60][2:] or [text]
        for line in map(str.encode, lines):
            self.markers[line] = name
            for skip in range(3):
                self.markers[base64.b64encode(line[skip:])[:-4]] = name

    def found_in(self, content):
        return {name for marker, name in self.markers.items() if marker in content}


def everything_written(site):
    terraform = site.terraform
    for path in [*terraform.directory.parent.rglob("*"), *terraform.tmp.rglob("*")]:
        if path.is_file() and not path.is_symlink():
            yield str(path), path.read_bytes()
    with zipfile.ZipFile(terraform.directory / "tfplan") as plan:
        for name in plan.namelist():
            yield f"the plan's {name}", plan.read(name)
    git = "git", "--git-dir", site.repository.path
    yield "Git", run(*git, "cat-file", "--batch-all-objects", "--batch")


def await_polling(cluster):
    """Returns once the provider has looked at the Deployments three more times."""
    cluster.audit.clear()

    def looks():
        return [
            r for r in cluster.audit.requests() if (r.verb, r.resource) == ("list", "deployments")
        ]

    wait_until(lambda: len(looks()) >= 3, "the provider to poll the Deployments")


def test_markers_in_every_secret_are_found_nowhere(site, lab, git_https, git_ssh, gpg):
    terraform, cluster = site.terraform, site.cluster
    log = terraform.directory / "trace.log"
    terraform.env |= {"TF_LOG": "trace", "TF_LOG_PATH": str(log)}
    vault = Vault(terraform)
    plant = vault.plant

    def assert_nothing_leaked():
        leaks = {place: vault.found_in(content) for place, content in everything_written(site)}
        assert {place: names for place, names in leaks.items() if names} == {}

    def marker():
        return secrets.token_hex(12)

    def with_login(url, user, password):
        return url.replace("://", f"://{user}:{password}@")

    proxy = lab.proxy("http", authenticated=True)
    through_proxy = {"proxy_url": plant("proxy", proxy.url, proxy.password)}
    address = {"host": cluster.url, "cluster_ca_certificate": cluster.ca_pem} | through_proxy
    url = git_https.url_of(site.repository)
    trust = {"certificate_authority": lab.authority.root.pem}
    registry = marker()
    resource = {
        "image_pull_secret": "registry",
        "registry_credentials_wo": plant("registry", f"robot:{registry}", registry),
        "registry_credentials_wo_version": 1,
    }

    # Create: a password to push, a bearer token to pull, OpenPGP, and a token for the cluster.
    site.kubernetes = address | {"token": plant("token", cluster.tokens["client"])}
    site.git = through_proxy | {
        "url": url,
        "http": trust | {"username": "git", "password": plant("password", git_https.password)},
        "pull": {"http": {"bearer_token": plant("bearer", git_https.add_bearer_token())}},
        "gpg_key": plant("gpg", gpg("--armor", "--export-secret-keys", "plain").decode()),
        "gpg_passphrase": plant("gpg_passphrase", gpg.passphrase),
    }
    site.configure(**resource)
    terraform.plan(show=True)
    terraform.apply("tfplan")
    assert_nothing_leaked()
    # The search works: the cluster does hold these two, and no others.
    held = json.dumps(cluster.api.items("Secret")).encode()
    assert vault.found_in(held) == {"bearer", "registry"}

    # Each kind of secret, refused or malformed.
    good_git, good_kubernetes = site.git, site.kubernetes
    wrong = marker()
    bad = plant("wrong", wrong)
    key = generate_key(lab.directory, "rsa", passphrase=(passphrase := marker()))
    ssh = {"private_key": plant("key", key.private), "password": plant("passphrase", passphrase)}
    ssh_url = git_ssh.url_of(site.repository)
    app = lab.github_app(git_https)
    as_app = {"app_id": app.app_id, "installation_id": app.installation_id, "base_url": app.url}
    as_app["private_key"] = plant("app", app.private_key)
    cut_key = {"private_key": plant("cut", key.private[:900], wrong)}
    refused_login = "did not accept the user name and password"
    for expected, git in [
        (refused_login, {"http": trust | {"username": "git", "password": bad}}),
        (refused_login, {"url": plant("url", with_login(url, "git", wrong), wrong), "http": trust}),
        (
            "port is not a number",
            {"url": plant("bad_url", with_login(url, "git", f"{wrong}/%"), wrong)},
        ),
        (
            "bearer token has a line break",
            {"pull": {"http": {"bearer_token": plant("two_lines", f"{wrong}\nmore", wrong)}}},
        ),
        ("getting a token for GitHub App 1 ", {"pull": {"github_app": as_app | {"app_id": "1"}}}),
        (
            "proxy wants a valid user name and password",
            {"proxy_url": plant("bad_proxy", proxy.url.replace(proxy.password, wrong), wrong)},
        ),
        ("OpenPGP key is encrypted, and the passphrase is wrong", {"gpg_passphrase": bad}),
        (
            "private key is encrypted, and the passphrase is wrong",
            {"pull": {"url": ssh_url, "ssh": ssh | {"password": bad}}},
        ),
        ("private key is damaged or cut short", {"pull": {"url": ssh_url, "ssh": cut_key}}),
    ]:
        site.git = good_git | git
        assert expected in site.refusal(**resource)
    site.git = good_git
    junk = {"api_version": "client.authentication.k8s.io/v1", "command": "/bin/sh"}
    junk |= {"args": ["-c", "echo $TOKEN; echo $TOKEN >&2"], "env": {"TOKEN": bad}}
    kubeconfig = lab.folder("broken") / "kubeconfig"
    kubeconfig.write_text(f"users:\n- user:\n    token: [{wrong}\n")
    for expected, kubernetes in (
        ("did not accept the credentials", address | {"token": bad}),
        ("did not print an ExecCredential", address | {"exec": junk}),
        ("is not valid YAML", {"config_path": kubeconfig}),
    ):
        site.kubernetes = kubernetes
        assert expected in site.refusal(**resource)
    site.kubernetes = good_kubernetes
    malformed = {"registry_credentials_wo": bad, "registry_credentials_wo_version": 2}
    assert "must be `user:password`" in site.refusal(**resource | malformed)

    # Update: SSH to push and to sign, a GitHub App to pull, and a certificate for the cluster.
    git_ssh.authorize(key)
    client = cluster.client_certificate("client")
    site.kubernetes = address | {"client_certificate": client.pem}
    site.kubernetes["client_key"] = plant("client_key", client.key_pem)
    site.git = {
        "url": ssh_url,
        "ssh": ssh,
        "pull": {"url": url, "http": trust, "github_app": as_app},
        "ssh_signing_key": ssh["private_key"],
        "ssh_signing_passphrase": ssh["password"],
    }
    site.configure(**resource, interval="5m")
    terraform.plan(show=True)
    terraform.apply("tfplan")

    # A wait that fails and quotes the cluster, then a destroy.
    site.flux.kubelet.fail("source-controller", "unschedulable")
    site.configure(**resource, interval="5m", log_level="debug")
    applying = terraform.start_apply()
    wait_until(lambda: "Unschedulable" in str(cluster.api.items("Pod")))
    await_polling(cluster)
    applying.interrupt()
    error = applying.wait(check=False).error_text
    assert "interrupted waiting for" in error
    assert "source-controller: 0 of 1 pods are ready" in error
    site.flux.kubelet.heal()
    terraform.destroy()

    for token in app.tokens:
        vault.watch("installation token", token)
    assert "[TRACE] provider.terraform-provider-flux: POST https://" in log.read_text()
    assert any(terraform.cache.rglob("*.pack"))
    assert_nothing_leaked()


def test_only_what_is_documented_is_kept_in_state(site):
    vault = Vault(site.terraform)
    site.git["http"]["password"] = vault.plant("password", site.server.password)
    token, registry = site.cluster.tokens["client"], secrets.token_hex(12)
    vault.watch("kubernetes.token", token)
    vault.watch("registry_credentials", registry)
    own = {"host": site.cluster.url, "cluster_ca_certificate": site.cluster.ca_pem, "token": token}
    site.configure(kubernetes=own, image_pull_secret="pull", registry_credentials=f"a:{registry}")

    shown = site.terraform.run("apply", "-auto-approve", "-no-color").stdout
    assert "(sensitive value)" in shown
    assert vault.found_in(shown.encode()) == set()
    state = site.terraform.state_path
    assert vault.found_in(state.read_bytes()) == {"kubernetes.token", "registry_credentials"}

    state.unlink()
    site.terraform.import_(ADDRESS, "flux-system")
    assert vault.found_in(state.read_bytes()) == {"registry_credentials"}
