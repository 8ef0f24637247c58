"""Input just above a limit, to a provider whose memory and CPU time are capped."""

import contextlib
import io
import re
import socket
import tarfile
import threading

import pytest

from drivers.grpc_call import send_zeros
from lab.processes import Process
from lab.programs import built
from lab.site import PLAIN_OVERRIDE, ssh_access
from lab.web import Response, WebServer

MEBIBYTE = 1 << 20


@pytest.fixture(autouse=True)
def capped(lab, terraform):
    script = lab.folder("capped") / "provider"
    program = built("terraform-provider-flux")
    caps = f"--data={1024 * MEBIBYTE} --cpu=20"
    script.write_text(f'#!/bin/sh\nexec prlimit {caps} "{program}" "$@"\n')
    script.chmod(0o755)
    terraform.use_provider(script)
    return script


class OneAtATime(WebServer):
    """Gives every request the same reply, so that the order in which they arrive cannot matter.

    The replies go one after another, since several large ones at once would exceed the memory cap.
    """

    def __init__(self, response):
        self._turn = threading.Lock()
        super().__init__(lambda _: response)

    def serve(self, request, exchange):
        with self._turn:
            super().serve(request, exchange)


@pytest.fixture
def serve(lab):
    """Starts a server whose every reply has that body, and returns its URL."""
    return lambda body, status=200: lab.own(OneAtATime(Response(status, body))).url


def tar_gz(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as tar:
        for name, size in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = size
            tar.addfile(entry, io.BytesIO(bytes(size)))
    return packed.getvalue()


def test_oversized_remote_resource_is_refused(site, serve):
    url = f"{serve(bytes(64 * MEBIBYTE + 1))}/large.yaml"
    error = site.refusal(kustomization_override=f"{PLAIN_OVERRIDE}- {url}\n")
    assert f"limit of {64 * MEBIBYTE} bytes" in error


def test_oversized_release_is_refused_and_not_cached(site, serve):
    for limit, archive in {
        f"{8 * MEBIBYTE} bytes": bytes(8 * MEBIBYTE + 1),
        "32 MiB": tar_gz({"x": 32 * MEBIBYTE + 1}),
        "1000 entries": tar_gz({str(n): 0 for n in range(1001)}),
        "255 bytes": tar_gz({"x" * 256: 0}),
    }.items():
        assert f"limit of {limit}" in site.refusal(version="v2.6.4", manifests_path=serve(archive))
    assert not list(site.terraform.cache.rglob("release-*"))


def test_ten_redirects_are_followed_and_eleven_are_not(site, lab):
    def count_down(request):
        left = int(request.path.split("/")[1])
        return Response(302, headers={"Location": f"/{left - 1}"}) if left else Response(410)

    url = lab.own(WebServer(count_down)).url
    assert "HTTP 410" in site.refusal(version="v2.6.4", manifests_path=f"{url}/10")
    assert "more than 10 times" in site.refusal(version="v2.6.4", manifests_path=f"{url}/11")


def test_oversized_reply_from_the_api_server_is_refused(site, serve):
    site.kubernetes = {"host": serve(bytes(256 * MEBIBYTE + 1))}
    assert f"limit of {256 * MEBIBYTE} bytes" in site.refusal()


def test_oversized_token_file_is_refused(site, lab):
    folder = lab.folder("kubeconfig")
    (folder / "token").write_text("t" * (MEBIBYTE + 1))
    (folder / "config").write_text("users: [{name: u, user: {tokenFile: token}}]")
    site.kubernetes = {
        "config_paths": [folder / "config", site.cluster.kubeconfig],
        "config_context_auth_info": "u",
    }
    assert f"limit of {MEBIBYTE} bytes" in site.refusal()


def test_oversized_error_page_from_the_git_server_is_refused(site, serve):
    site.git["url"] = f"{serve(bytes(4 * MEBIBYTE + 1), status=403)}/fleet.git"
    assert f"limit of {4 * MEBIBYTE} bytes" in site.refusal()


def test_oversized_reply_from_github_is_refused(site, lab, git_https, serve):
    app = lab.github_app(git_https)
    site.git = {
        "url": git_https.url_of(site.repository),
        "github_app": {
            "app_id": app.app_id,
            "installation_id": app.installation_id,
            "private_key": app.private_key,
            "base_url": serve(bytes(16 * MEBIBYTE + 1), status=201),
        },
    }
    assert f"limit of {16 * MEBIBYTE} bytes" in site.refusal()


def test_oversized_reply_from_the_ssh_agent_is_refused_by_its_length(site, git_ssh):
    limit = 256 << 10

    def announce(agent):
        with contextlib.suppress(OSError):  # the test has closed the socket
            while True:
                with agent.accept()[0] as connection:
                    connection.recv(4096)
                    connection.sendall((limit + 1).to_bytes(4))

    path = site.terraform.env["SSH_AUTH_SOCK"] = str(site.terraform.tmp / "agent")
    site.git = ssh_access(git_ssh, site.repository, private_key=None, agent=True)
    with socket.create_server(path, family=socket.AF_UNIX) as agent:
        threading.Thread(target=announce, args=[agent], daemon=True).start()
        assert f"limit of {limit} bytes" in site.refusal(disable_secret_creation=True)


def test_oversized_message_from_terraform_is_refused(lab, capped):
    # Terraform itself needs gigabytes of memory and many seconds to make such a message.
    limit = 256 * MEBIBYTE
    server = lab.own(Process([capped, "-debug"], lab.directory / "debug.log"))
    server.wait_until(lambda: server.output().endswith("'\n"))
    path = re.search(r'"String": ?"(.*?)"', server.output())[1]
    method = "/tfplugin6.Provider/ValidateResourceConfig"
    assert f"{limit + 1} vs. {limit}".encode() in send_zeros(path, method, limit + 1)
    assert b"malformed" in send_zeros(path, method, 1)
