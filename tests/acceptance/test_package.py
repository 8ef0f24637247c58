"""The release as users get it: made by scripts/package, installed by scripts/install."""

import hashlib
import json
import os
import shlex
import shutil
import socket
import tempfile
import zipfile
from pathlib import Path

import pytest

from lab.hcl import block
from lab.processes import LOOPBACK, Process
from lab.programs import ROOT, ProgramError, build_dir, built, run, tool
from lab.terraform import PROVIDER_ADDRESS

VERSION = (ROOT / "VERSION").read_text().strip()
PREFIX = f"terraform-provider-flux_{VERSION}"
NOBODY = 65534
CACHE_VARIABLES = ("HOME", "XDG_CACHE_HOME", "FLUX_DEV_CACHE")

pytestmark = pytest.mark.skipif(
    build_dir() != ROOT / "build", reason="only the release build can be packaged"
)


def package(output, *args, program="terraform-provider-flux", env=None):
    """Returns the zip."""
    options = ("--binary", built(program), "--output", output, *args)
    cache = {name: os.environ[name] for name in CACHE_VARIABLES if name in os.environ}
    return Path(run(ROOT / "scripts/package", *options, env=cache | (env or {})).decode().strip())


def install(home, *args):
    return run(ROOT / "scripts/install", *args, env={"HOME": str(home)}).decode()


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return package(tmp_path_factory.mktemp("release"))


@pytest.fixture
def offline():
    """Variables that send every download to a proxy, which must then have had no visitor."""
    with socket.create_server((LOOPBACK, 0)) as proxy:
        yield {"HTTPS_PROXY": f"http://{LOOPBACK}:{proxy.getsockname()[1]}"}
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


@pytest.fixture
def user(terraform_or_tofu, offline):
    """A workspace with no CLI settings at all."""
    del terraform_or_tofu.env["TF_CLI_CONFIG_FILE"]
    terraform_or_tofu.env |= offline
    terraform_or_tofu.write('provider "flux" {}')
    return terraform_or_tofu


@pytest.fixture
def gpg():
    """Variables that select an empty key ring."""
    with tempfile.TemporaryDirectory(prefix="gpg-") as home:  # short, since it holds a socket
        yield {"GNUPGHOME": home}
        run("gpgconf", "--kill", "gpg-agent", env={"GNUPGHOME": home})


def assert_provider_answers(workspace):
    schemas = json.loads(workspace.run("providers", "schema", "-json").stdout)["provider_schemas"]
    assert "Flux" in schemas[PROVIDER_ADDRESS]["provider"]["block"]["description"]


def test_release_has_the_registrys_layout(release):
    manifest = release.with_name(f"{PREFIX}_manifest.json")
    sums = release.with_name(f"{PREFIX}_SHA256SUMS")
    assert release.name.startswith(f"{PREFIX}_linux_")
    assert set(release.parent.iterdir()) == {release, manifest, sums}
    assert json.loads(manifest.read_text())["metadata"] == {"protocol_versions": ["6.0"]}
    assert sums.read_text() == "".join(
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n"
        for path in (release, manifest)
    )
    with zipfile.ZipFile(release) as archive:
        modes = {entry.filename: entry.external_attr >> 16 & 0o777 for entry in archive.infolist()}
    assert modes == {
        f"terraform-provider-flux_v{VERSION}": 0o755,
        "LICENSE": 0o644,
        "NOTICE": 0o644,
        "THIRD-PARTY-NOTICES": 0o644,
    }


def test_notices_cover_each_way_that_a_library_gets_in(release):
    with zipfile.ZipFile(release) as archive:
        notices = archive.read("THIRD-PARTY-NOTICES").decode()
    covered = {line.split()[1] for line in notices.split("\n") if line.startswith("======== ")}
    archives, headers_only, implied = {"grpc", "openssl"}, {"fmtlib"}, {"glibc"}
    built_from_source = {"curl", "libgit2", "libssh2", "rnp"}
    assert covered >= archives | headers_only | implied | built_from_source
    assert "googletest" not in covered
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in notices


def test_signing_takes_only_a_key_that_the_registry_accepts_and_changes_no_zip(
    release, gpg, tmp_path
):
    for kind in ("rsa2048", "ed25519"):
        owner = f"{kind}@example.com"
        run("gpg", "--batch", "--passphrase=", "--quick-generate-key", owner, kind, env=gpg)
    output = tmp_path / "signed"
    with pytest.raises(ProgramError, match="only RSA and DSA"):
        package(output, "--key", "ed25519@example.com", env=gpg)
    assert not output.exists()

    signed = package(output, "--key", "rsa2048@example.com", env=gpg | {"TZ": "UTC-9"})
    signature = output / f"{PREFIX}_SHA256SUMS.sig"
    run("gpg", "--verify", signature, signature.with_suffix(""), env=gpg)
    assert not signature.read_bytes().startswith(b"-----")
    assert signed.read_bytes() == release.read_bytes()


def test_init_needs_no_network_and_the_lock_file_holds_until_an_upgrade(user, release, tmp_path):
    install(user.home, release)
    user.init()
    lock_file = user.directory / ".terraform.lock.hcl"
    locked = lock_file.read_text()
    assert f'version = "{VERSION}"' in locked
    assert_provider_answers(user)

    install(user.home, package(tmp_path, program="tests/drivers/next_provider"))
    shutil.rmtree(user.directory / ".terraform")
    user.init("-lockfile=readonly")
    assert lock_file.read_text() == locked

    user.init("-upgrade")
    assert 'version = "999.0.0"' in lock_file.read_text()
    assert_provider_answers(user)


def test_it_can_be_installed_under_the_go_providers_address(user, release):
    address = "registry.terraform.io/fluxcd/flux"
    printed = install(user.home, "--address", address, release)
    user.write(printed[printed.index("terraform {") :], "versions.tf")
    user.init()
    assert address in user.run("providers", "schema", "-json").stdout


def test_damaged_download_is_not_installed(release, tmp_path):
    damaged = shutil.copytree(release.parent, tmp_path / "download") / release.name
    damaged.write_bytes(release.read_bytes()[:-1])
    with pytest.raises(ProgramError, match="does not match its checksum"):
        install(tmp_path / "home", damaged)
    assert not (tmp_path / "home").exists()


def test_it_runs_for_a_user_who_is_not_root(lab, release, offline):
    if os.geteuid() != 0:
        pytest.skip("every other test already runs as such a user")
    # Not under tmp_path, which only root may enter.
    with tempfile.TemporaryDirectory(prefix="user-") as name:
        home = Path(name)
        shutil.copytree(ROOT / "scripts", home / "scripts")
        shutil.copy(release, home)
        shutil.copy(tool("terraform"), home)
        required = block("required_providers", flux={"source": PROVIDER_ADDRESS})
        (home / "main.tf").write_text(f"terraform {{\n{required}}}\n")
        os.chown(home, NOBODY, NOBODY)
        steps = "scripts/install *.zip && ./terraform init && ./terraform providers schema -json"
        env = offline | {"HOME": name, "CHECKPOINT_DISABLE": "1"}
        log = lab.directory / "user.log"
        shell = lab.own(Process(["/bin/sh", "-c", steps], log, cwd=home, env=env, user=NOBODY))
        assert shell.wait(300) == 0, shell.output()
        assert "provider_schemas" in shell.output()


def test_it_runs_in_an_empty_root_directory(terraform, release):
    enter = ["chroot"] if os.geteuid() == 0 else ["unshare", "--map-root-user", "chroot"]
    try:
        run(*enter, "/", "true")
    except ProgramError as refusal:
        pytest.skip(f"this machine allows no chroot: {refusal}")

    root = terraform.tmp / "root"
    with zipfile.ZipFile(release) as archive:
        program = Path(archive.extract(f"terraform-provider-flux_v{VERSION}", root))
    program.chmod(0o755)
    # The socket's folder must have the same path inside and outside.
    scratch = terraform.tmp / "scratch"
    inside = root / scratch.relative_to("/")
    inside.mkdir(parents=True)
    scratch.symlink_to(inside)
    terraform.env["TMPDIR"] = str(scratch)
    wrapper = terraform.tmp / "wrapper"
    wrapper.write_text(f"#!/bin/sh\nexec {shlex.join([*enter, str(root), '/' + program.name])}\n")
    wrapper.chmod(0o755)

    terraform.use_provider(wrapper)
    assert_provider_answers(terraform)
