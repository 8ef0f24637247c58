"""The other platforms' programs, from the release that FLUX_RELEASE names.

scripts/test-platform installs the emulators. Terraform itself is always this machine's.
"""

import hashlib
import json
import re
import ssl
import struct
import subprocess

import pytest

from lab.mach_o import MachO
from lab.processes import Process, is_listening
from lab.programs import built, folder_named_by, run, tools_bin
from lab.releases import PLATFORMS, PREFIX, libraries_in, notices_in, unpack
from lab.site import PLAIN_OVERRIDE, http_access, ssh_access
from lab.waiting import wait_until
from lab.web import Response, WebServer

CROSS = tools_bin().parents[1] / "cross"
MAGIC_COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"
# A char is unsigned on linux_arm64, and Windows has code pages and line ends of its own.
TEAM = "Zürich 東京 🚀"
OVERRIDE = f"\ufeff{PLAIN_OVERRIDE}commonAnnotations: {{team: {TEAM}}}\r\n"


@pytest.fixture(scope="session")
def zips():
    folder = folder_named_by("FLUX_RELEASE") or pytest.skip("FLUX_RELEASE is not set")
    return {platform: folder / f"{PREFIX}_{platform}.zip" for platform in PLATFORMS}


@pytest.fixture
def command(zips, tmp_path):
    """Gives the command that runs a platform's program here."""
    return lambda platform: (CROSS / platform / "bin/run", unpack(zips[platform], tmp_path))


@pytest.fixture
def wine():
    """Keeps Wine's own processes running, outside the process groups that tests signal."""
    subprocess.run([CROSS / "windows_amd64/bin/run", "wineboot"], check=True)
    return lambda *args: run(CROSS / "windows_amd64/bin/run", *args)


def on_drive(path):
    return "Z:" + str(path).replace("/", "\\")


def use_windows(site, command):
    site.terraform.use_command_as_provider(*command("windows_amd64"))


def live_a_life(site, use_other):
    """Has the other platform's program and this machine's take turns with one state."""
    terraform, own = site.terraform, built("terraform-provider-flux")
    login = {"host": site.cluster.url, "cluster_ca_certificate": site.cluster.ca_pem}
    site.kubernetes = login | {"token": site.cluster.tokens["client"]}
    use_other()
    assert site.apply(kustomization_override=OVERRIDE).warnings == []
    site.assert_synced()
    assert site.get("Deployment", "source-controller")["metadata"]["annotations"]["team"] == TEAM
    site.assert_plan_is_empty()
    first = site.repository.files()

    terraform.use_provider(own)
    site.assert_plan_is_empty()
    site.apply(kustomization_override=OVERRIDE, log_level="debug")
    second = site.repository.files()
    site.apply(kustomization_override=OVERRIDE)
    assert site.repository.files() == first != second

    use_other()
    site.assert_plan_is_empty()
    site.apply(kustomization_override=OVERRIDE, log_level="debug")
    site.assert_synced()
    assert site.repository.files() == second
    terraform.destroy()
    site.assert_flux_is_gone()


@pytest.mark.parametrize("platform", ["linux_arm64", "windows_amd64"])
def test_whole_life_over_ssh_with_signed_commits(site, git_ssh, gpg, command, platform, wine):
    signing_key = gpg("--armor", "--export-secret-keys", "plain").decode()
    site.git = ssh_access(git_ssh, site.repository)
    site.git |= {"gpg_key": signing_key, "gpg_passphrase": gpg.passphrase}
    live_a_life(site, lambda: site.terraform.use_command_as_provider(*command(platform)))
    assert gpg.signer_of(site.repository) == gpg.fingerprints("plain")[0]


@pytest.mark.parametrize("platform", ["linux_arm64", "windows_amd64"])
def test_whole_life_over_https(lab, site, git_https, command, platform, wine):
    site.git = http_access(git_https, site.repository, certificate_authority=lab.authority.root.pem)
    live_a_life(site, lambda: site.terraform.use_command_as_provider(*command(platform)))


def test_windows_reads_its_own_paths_and_runs_a_batch_file_for_a_login(site, command, wine):
    terraform, cluster = site.terraform, site.cluster
    folder = terraform.home / "Zoë 日本"
    folder.mkdir()
    version = "client.authentication.k8s.io/v1"
    status = {"token": cluster.tokens["client"]}
    credential = {"apiVersion": version, "kind": "ExecCredential", "status": status}
    (folder / "a & b.json").write_text(json.dumps(credential))
    (folder / "login.cmd").write_bytes(b'@type "%~dp0%~1"\r\n')
    plugin = {"apiVersion": version, "command": ".\\login", "args": ["a & b.json"]}
    whole = cluster.kubeconfig_data({"exec": plugin})
    (folder / "users").write_text(json.dumps({"users": whole.pop("users")}))
    (folder / "clusters").write_text(json.dumps(whole))
    terraform.env["KUBE_CONFIG_PATHS"] = f"{on_drive(folder)}\\clusters;{on_drive(folder)}\\users"
    terraform.env["FLUX_PROVIDER_CACHE_DIR"] = on_drive(folder / "cache")
    site.kubernetes = None
    site.repository.commit({"README.md": ""})
    use_windows(site, command)

    site.apply()

    site.assert_synced()
    site.assert_plan_is_empty()
    assert list(folder.glob("cache/git/*/*/*.pack"))
    assert not list(folder.glob("cache/git/flux-git-*"))


def test_windows_trusts_the_systems_store(lab, site, git_https, command, wine):
    site.git = http_access(git_https, site.repository)
    site.kubernetes = {"config_path": on_drive(site.cluster.kubeconfig)}
    use_windows(site, command)
    site.configure()
    assert "certificate is not trusted" in site.terraform.plan().warning_text

    der = ssl.PEM_cert_to_DER_cert(lab.authority.root.pem)
    name = hashlib.sha1(der).hexdigest().upper()
    key = rf"HKLM\Software\Microsoft\SystemCertificates\Root\Certificates\{name}"
    entry = struct.pack("<III", 32, 1, len(der)) + der  # one property: the certificate itself
    wine("reg", "add", key, "/v", "Blob", "/t", "REG_BINARY", "/d", entry.hex(), "/f")
    try:
        assert site.terraform.plan().warnings == []
        misnamed = WebServer(lambda _: Response(404), lab.authority.server("DNS:other.test"))
        site.git["url"] = f"{lab.own(misnamed).url}/fleet.git"
        site.configure()
        assert "subject name" in site.terraform.plan().warning_text
    finally:
        wine("reg", "delete", key, "/f")


def test_windows_stops_a_wait_at_ctrl_c(site, command, wine):
    site.flux.close()
    site.kubernetes = {"config_path": on_drive(site.cluster.kubeconfig)}
    use_windows(site, command)
    site.configure(timeouts={"create": "30m"})
    applying = site.terraform.start_apply()
    wait_until(lambda: site.cluster.api.names("Kustomization"))

    applying.interrupt()

    assert "interrupted" in applying.wait(check=False).error_text


def test_windows_listens_on_loopback_for_one_client_and_ends_with_its_parent(lab, command, wine):
    emulator, program = command("windows_amd64")
    client = lab.authority.client("terraform")
    env = {"TF_PLUGIN_MAGIC_COOKIE": MAGIC_COOKIE, "PLUGIN_CLIENT_CERT": client.pem}
    env |= {"PLUGIN_MIN_PORT": "20000", "PLUGIN_MAX_PORT": "20999"}
    parent = lab.own(
        Process([emulator, "cmd", "/c", on_drive(program)], lab.directory / "cmd.log", env=env)
    )
    handshake = r"^1\|6\|tcp\|127\.0\.0\.1:(20\d{3})\|grpc\|\S+\n"
    port = int(wait_until(lambda: re.search(handshake, parent.output(), re.MULTILINE))[1])
    with pytest.raises(subprocess.CalledProcessError):
        stranger = "-connect", f"127.0.0.1:{port}", "-alpn", "h2", "-tls1_2"
        subprocess.run(["openssl", "s_client", *stranger], input=b"", check=True)
    assert is_listening(port)

    wine("taskkill", "/f", "/im", "cmd.exe")

    wait_until(lambda: not is_listening(port), "the plugin's end")


def test_windows_program_needs_only_the_systems_libraries(zips, tmp_path):
    headers = run("objdump", "--private-headers", unpack(zips["windows_amd64"], tmp_path)).decode()
    assert "pei-x86-64" in headers
    needed = {name.lower() for name in re.findall(r"DLL Name: (\S+)\.dll", headers)}
    system = "advapi32 bcrypt crypt32 dbghelp iphlpapi kernel32 ntdll ole32 secur32 user32 ws2_32"
    assert "kernel32" in needed
    assert {name for name in needed if not name.startswith("api-ms-win-")} <= set(system.split())


@pytest.mark.parametrize("arch", ["amd64", "arm64"])
def test_macos_program_needs_only_macos_13(zips, tmp_path, arch):
    program = MachO(unpack(zips[f"darwin_{arch}"], tmp_path).read_bytes())
    assert (program.arch, program.is_executable) == (arch, True)
    assert program.oldest_macos() == (13, 0)
    assert program.libraries() == ["/usr/lib/libSystem.B.dylib"]
    if arch == "arm64":  # Intel's Macs run a program that has no signature
        assert program.has_valid_ad_hoc_signature()
        assert not MachO(program.content.replace(b"flux", b"Flux")).has_valid_ad_hoc_signature()


@pytest.mark.parametrize("platform", PLATFORMS[1:])
def test_notices_cover_what_a_cross_build_links(zips, platform):
    covered = libraries_in(notices_in(zips[platform]))
    own = libraries_in(notices_in(zips["linux_amd64"]))
    c_library = {"linux_arm64": {"musl"}, "windows_amd64": {"mingw"}}.get(platform, set())
    assert covered >= {"libcxx", "libcxxabi"} | c_library
    assert {name for name in own - covered if "/" not in name} == {"c-ares", "gcc-12", "glibc"}
