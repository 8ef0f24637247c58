"""The provider as a process: its command line, its handshake, whom it lets in, and how it ends."""

import base64
import contextlib
import os
import re
import signal
import socket
import ssl
import subprocess
from pathlib import Path

import pytest

from lab.pki import Authority
from lab.processes import Process
from lab.programs import ROOT, ProgramError, built, clean_environment, run

COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"


@pytest.fixture
def provider():
    return built("terraform-provider-flux")


@contextlib.contextmanager
def plugin(provider, **env):
    """Starts it as Terraform does. Yields the process and the fields of its handshake."""
    env = clean_environment() | env | {"TF_PLUGIN_MAGIC_COOKIE": COOKIE}
    with subprocess.Popen([provider], env=env, stdout=subprocess.PIPE, text=True) as process:
        yield process, process.stdout.readline().rstrip("\n").split("|")


def is_let_in(handshake, client):
    """Whether the server goes on to speak HTTP/2 to a client with that certificate."""
    context = ssl.create_default_context(cadata=base64.b64decode(handshake[5] + "=="))
    context.set_alpn_protocols(["h2"])
    if client:
        context.load_cert_chain(client.path, client.key_path)
    with socket.socket(socket.AF_UNIX) as plain:
        plain.settimeout(60)
        plain.connect(handshake[3])
        try:
            with context.wrap_socket(plain, server_hostname="localhost") as secured:
                return bool(secured.recv(1))
        except (ssl.SSLError, ConnectionError):
            return False


def test_run_by_hand_it_says_what_it_is_and_its_version(provider):
    version = (ROOT / "VERSION").read_text().strip()
    assert run(provider, "--version").decode() == f"terraform-provider-flux {version}\n"
    with pytest.raises(ProgramError, match="provider that bootstraps Flux") as refusal:
        run(provider)
    assert run(provider, "--help").decode().strip() == str(refusal.value)


def test_only_the_client_that_started_it_is_let_in(provider, tmp_path):
    ours, other = Authority(tmp_path), Authority(tmp_path)
    with plugin(provider, PLUGIN_CLIENT_CERT=ours.root.pem) as (_, handshake):
        assert [handshake[i] for i in (0, 1, 2, 4)] == ["1", "6", "unix", "grpc"]
        assert Path(handshake[3]).parent.stat().st_mode & 0o077 == 0
        assert not is_let_in(handshake, None)
        assert not is_let_in(handshake, other.client("terraform"))
        assert is_let_in(handshake, ours.client("terraform"))


def test_it_outlives_ctrl_c_but_not_terraform(provider):
    with plugin(provider) as (process, handshake):
        process.send_signal(signal.SIGINT)
        process.stdout.close()
        assert process.wait(60) == 0
    assert not Path(handshake[3]).parent.exists()


@pytest.mark.parametrize("name", ["long" * 30, "a|b%20c", "two words"])
def test_any_temporary_directory_will_do(terraform, name):
    (terraform.tmp / name).mkdir()
    terraform.env["TMPDIR"] = str(terraform.tmp / name)
    terraform.write('provider "flux" {}')
    assert "terraform.local/local/flux" in terraform.run("providers", "schema", "-json").stdout


def test_debug_mode_serves_several_runs_until_ctrl_c(lab, provider, terraform_or_tofu):
    server = lab.own(Process([provider, "-debug"], lab.directory / "debug.log"))
    server.wait_until(lambda: server.output().endswith("'\n"))
    setting = re.search("TF_REATTACH_PROVIDERS='(.*)'", server.output())[1]
    terraform_or_tofu.env["TF_REATTACH_PROVIDERS"] = setting
    terraform_or_tofu.use_provider(Path(os.devnull))  # so that only the running process can answer
    terraform_or_tofu.write('provider "flux" {}')
    for _ in range(2):
        assert "bootstrap" in terraform_or_tofu.run("providers", "schema", "-json").stdout.lower()
    server.interrupt()
    assert server.wait(60) == 0
