"""A signed release, installed from a server on loopback that speaks the Registry's protocol.

FLUX_RELEASE names a whole release, and FLUX_EARLIER_RELEASE one to upgrade from. Without them, this
build is upgraded to itself under a later number, and small zips stand for the other platforms'.
"""

import hashlib
import shutil
import zipfile

import pytest

from lab.programs import ROOT, build_dir, folder_named_by
from lab.provider_registry import ProviderRegistry
from lab.releases import PLATFORMS, package

pytestmark = pytest.mark.skipif(
    build_dir() != ROOT / "build", reason="only the release build can be packaged"
)


def sign(gpg, folder, key="plain"):
    (sums,) = folder.glob("*_SHA256SUMS")
    gpg("--yes", "--local-user", key, "--detach-sign", str(sums))
    return folder


def version_of(folder):
    return next(folder.glob("*_SHA256SUMS")).name.split("_")[1]


@pytest.fixture(scope="module")
def earlier(gpg, tmp_path_factory):
    folder = tmp_path_factory.mktemp("earlier")
    if given := folder_named_by("FLUX_EARLIER_RELEASE"):
        shutil.copytree(given, folder, dirs_exist_ok=True)
    else:
        package(folder)
    return sign(gpg, folder)


@pytest.fixture(scope="module")
def later(gpg, tmp_path_factory):
    folder = tmp_path_factory.mktemp("later")
    if folder_named_by("FLUX_EARLIER_RELEASE") and (given := folder_named_by("FLUX_RELEASE")):
        shutil.copytree(given, folder, dirs_exist_ok=True)
    else:
        for platform in PLATFORMS:
            name = f"terraform-provider-flux_999.0.0_{platform}.zip"
            with zipfile.ZipFile(folder / name, "w") as archive:
                archive.writestr("terraform-provider-flux_v999.0.0", platform)
        package(folder, program="tests/drivers/next_provider")
    return sign(gpg, folder)


@pytest.fixture
def server(lab, gpg, terraform_or_tofu):
    public_key = gpg("--armor", "--export", "plain").decode()
    key_id = gpg.fingerprints("plain")[0][-16:]
    started = lab.own(ProviderRegistry(lab.authority.server(), key_id, public_key))
    terraform_or_tofu.use_registry(started.address, lab.authority.root.path)
    return started


def test_init_checks_the_signature_and_an_upgrade_leaves_an_empty_plan(
    either_site, server, gpg, earlier, later
):
    site, terraform = either_site, either_site.terraform
    server.publish(earlier)
    assert f"signed, key ID {gpg.fingerprints('plain')[0][-16:]}" in terraform.init().stdout
    site.apply()

    server.publish(later)
    assert f"v{version_of(later)}" in terraform.init("-upgrade").stdout
    with site.unchanged():
        assert site.assert_plan_is_empty().warnings == []

    terraform.run("providers", "lock", *(f"-platform={platform}" for platform in PLATFORMS))
    locked = (terraform.directory / ".terraform.lock.hcl").read_text()
    assert locked.count('"h1:') == len(PLATFORMS)
    for archive in later.glob("*.zip"):
        assert f'"zh:{hashlib.sha256(archive.read_bytes()).hexdigest()}"' in locked


def test_init_refuses_a_release_that_another_key_signed(
    terraform_or_tofu, server, gpg, earlier, tmp_path
):
    server.publish(sign(gpg, shutil.copytree(earlier, tmp_path / "release"), "split"))
    refused = terraform_or_tofu.init(check=False)
    assert refused.exit_code != 0
    assert "sign" in refused.stderr
