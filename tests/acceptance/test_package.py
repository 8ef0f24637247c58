"""The release as users get it: made by scripts/package, installed by scripts/install."""

import hashlib
import json
import os
import shutil
import socket
import tempfile
import zipfile
from pathlib import Path

import pytest

from lab.processes import LOOPBACK, Process
from lab.programs import ROOT, ProgramError, build_dir, run, tool
from lab.releases import PREFIX, VERSION, libraries_in, notices_in, package, unpack
from lab.site import ssh_access

NOBODY = 65534

pytestmark = pytest.mark.skipif(
    build_dir() != ROOT / "build", reason="only the release build can be packaged"
)


def install(home, *args):
    return run(ROOT / "scripts/install", *args, env={"HOME": str(home)}).decode()


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return package(tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="session")
def next_release(tmp_path_factory):
    return package(tmp_path_factory.mktemp("next"), program="tests/drivers/next_provider")


@pytest.fixture
def offline():
    """Variables that send every download to a proxy, which must then have had no visitor."""
    with socket.create_server((LOOPBACK, 0)) as proxy:
        yield {"HTTPS_PROXY": f"http://{LOOPBACK}:{proxy.getsockname()[1]}", "NO_PROXY": LOOPBACK}
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


@pytest.fixture
def user(either_site, offline):
    """A site whose user has no CLI settings at all."""
    del either_site.terraform.env["TF_CLI_CONFIG_FILE"]
    either_site.terraform.env |= offline
    return either_site


def inline_login(cluster):
    """For a provider that cannot read the lab's files."""
    token = cluster.tokens["client"]
    return {"host": cluster.url, "cluster_ca_certificate": cluster.ca_pem, "token": token}


def assert_it_signs_and_pushes_over_ssh(site, git_ssh, gpg):
    signing_key = gpg("--armor", "--export-secret-keys", "plain").decode()
    site.git = ssh_access(git_ssh, site.repository)
    site.git |= {"gpg_key": signing_key, "gpg_passphrase": gpg.passphrase}

    assert site.apply().warnings == []

    site.assert_synced()
    assert gpg.signer_of(site.repository) == gpg.fingerprints("plain")[0]
    site.assert_plan_is_empty()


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


def test_checksums_cover_the_other_platforms_of_the_same_version(tmp_path):
    other = tmp_path / f"{PREFIX}_darwin_arm64.zip"
    for path in other, tmp_path / "terraform-provider-flux_0.0.1_linux_amd64.zip":
        path.write_text("an earlier build")
    ours = package(tmp_path)
    checked = run("sha256sum", "--check", f"{PREFIX}_SHA256SUMS", cwd=tmp_path).decode()
    names = other.name, ours.name, f"{PREFIX}_manifest.json"
    assert checked.splitlines() == [f"{name}: OK" for name in names]


def test_notices_cover_each_way_that_a_library_gets_in(release):
    notices = notices_in(release)
    covered = libraries_in(notices)
    archives, headers_only, implied = {"grpc", "openssl"}, {"fmtlib"}, {"glibc"}
    built_from_source = {"curl", "libgit2", "libssh2", "rnp"}
    assert covered >= archives | headers_only | implied | built_from_source
    assert "googletest" not in covered
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in notices


def test_signing_takes_only_a_key_that_the_registry_accepts_and_changes_no_zip(
    release, gpg, tmp_path
):
    for name, kind in ("release-rsa", "rsa2048"), ("release-curve", "ed25519"):
        run("gpg", "--batch", "--passphrase=", "--quick-generate-key", name, kind, env=gpg.env)
    output = tmp_path / "signed"
    with pytest.raises(ProgramError, match="only RSA and DSA"):
        package(output, "--key", "release-curve", env=gpg.env)
    assert not output.exists()

    signed = package(output, "--key", "release-rsa", env=gpg.env | {"TZ": "UTC-9"})
    signature = output / f"{PREFIX}_SHA256SUMS.sig"
    run("gpg", "--verify", signature, signature.with_suffix(""), env=gpg.env)
    assert not signature.read_bytes().startswith(b"-----")
    assert signed.read_bytes() == release.read_bytes()


def test_it_installs_offline_and_an_upgrade_leaves_an_empty_plan(user, release, next_release):
    terraform = user.terraform
    install(terraform.home, release)
    terraform.init()
    lock_file = terraform.directory / ".terraform.lock.hcl"
    locked = lock_file.read_text()
    assert f'version = "{VERSION}"' in locked
    user.apply()
    user.assert_synced()

    install(terraform.home, next_release)
    shutil.rmtree(terraform.directory / ".terraform")
    terraform.init("-lockfile=readonly")
    assert lock_file.read_text() == locked

    terraform.init("-upgrade")
    assert 'version = "999.0.0"' in lock_file.read_text()
    assert user.assert_plan_is_empty().warnings == []


def test_it_can_be_installed_under_the_go_providers_address(terraform_or_tofu, release, offline):
    terraform, address = terraform_or_tofu, "registry.terraform.io/fluxcd/flux"
    del terraform.env["TF_CLI_CONFIG_FILE"]
    terraform.env |= offline
    printed = install(terraform.home, "--address", address, release)
    terraform.write(printed[printed.index("terraform {") :], "versions.tf")
    terraform.init()
    schemas = json.loads(terraform.run("providers", "schema", "-json").stdout)["provider_schemas"]
    assert "flux_bootstrap_git" in schemas[address]["resource_schemas"]


def test_damaged_download_is_not_installed(release, tmp_path):
    damaged = shutil.copytree(release.parent, tmp_path / "download") / release.name
    damaged.write_bytes(release.read_bytes()[:-1])
    with pytest.raises(ProgramError, match="does not match its checksum"):
        install(tmp_path / "home", damaged)
    assert not (tmp_path / "home").exists()


def test_it_bootstraps_for_a_user_who_is_not_root(lab, site, release, offline):
    if os.geteuid() != 0:
        pytest.skip("every other test already runs as such a user")
    site.kubernetes = inline_login(site.cluster)
    site.configure()
    # Not under tmp_path, which only root may enter.
    with tempfile.TemporaryDirectory(prefix="user-") as name:
        home = Path(name)
        shutil.copytree(ROOT / "scripts", home / "scripts")
        for file in release, tool("terraform"), *site.terraform.directory.glob("*.tf"):
            shutil.copy(file, home)
        os.chown(home, NOBODY, NOBODY)
        steps = (
            "scripts/install *.zip && ./terraform init && ./terraform apply -auto-approve"
            " && ./terraform plan -detailed-exitcode"
        )
        env = offline | {"HOME": name, "CHECKPOINT_DISABLE": "1"}
        log = lab.directory / "user.log"
        shell = lab.own(Process(["/bin/sh", "-c", steps], log, cwd=home, env=env, user=NOBODY))
        assert shell.wait(300) == 0, shell.output()
        assert (home / "terraform.tfstate").stat().st_uid == NOBODY
    site.assert_synced()


def test_it_bootstraps_from_an_empty_root_directory(site, git_ssh, gpg, release):
    enter = ["chroot"] if os.geteuid() == 0 else ["unshare", "--map-root-user", "chroot"]
    try:
        run(*enter, "/", "true")
    except ProgramError as refusal:
        pytest.skip(f"this machine allows no chroot: {refusal}")

    terraform = site.terraform
    root = terraform.tmp / "root"
    program = unpack(release, root)
    # The socket's folder must have the same path inside and outside.
    scratch = terraform.tmp / "scratch"
    inside = root / scratch.relative_to("/")
    inside.mkdir(parents=True)
    scratch.symlink_to(inside)
    terraform.env["TMPDIR"] = str(scratch)
    terraform.use_command_as_provider(*enter, root, f"/{program.name}")
    site.kubernetes = inline_login(site.cluster)

    assert_it_signs_and_pushes_over_ssh(site, git_ssh, gpg)

    assert list((root / terraform.cache.relative_to("/")).rglob("*.pack"))  # it did run in there
    terraform.destroy()
    site.assert_flux_is_gone()


def test_key_whose_cipher_is_only_in_a_shared_library_is_refused_by_name(site, gpg):
    # GnuPG no longer writes CAST5, so the key is made to claim it in place of AES-128.
    ring = site.terraform.directory / "secring.gpg"
    key = gpg("--export-secret-keys", "plain")
    ring.write_bytes(key.replace(b"\xfe\x07\x03", b"\xfe\x03\x03"))
    site.git |= {"gpg_key_ring": ring, "gpg_passphrase": gpg.passphrase}
    assert "encrypted with CAST5, which is obsolete" in site.refusal()
