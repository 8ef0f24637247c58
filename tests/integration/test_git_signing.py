"""Signed commits, as `git verify-commit` judges them."""

import base64
import textwrap

import pytest

from drivers.git_driver import GitDriver, GitError, access_to
from lab.gpg import Gpg
from lab.ssh_keys import generate_key


@pytest.fixture
def git(lab, git_http, repository):
    return GitDriver(lab, access_to(git_http, repository))


def ring(content, passphrase=Gpg.passphrase):
    return {"key_ring_base64": base64.b64encode(content).decode(), "openpgp_passphrase": passphrase}


def test_signs_with_a_binary_an_armoured_or_a_pasted_key_ring(git, gpg, repository):
    armoured = gpg("--armor", "--export-secret-keys", "plain")
    pasted = "\ufeff" + textwrap.indent(armoured.decode(), "  ").replace("\n", "\r\n")
    for n, content in enumerate([gpg("--export-secret-keys", "plain"), armoured, pasted.encode()]):
        git("commit", files={"a": str(n)}, **ring(content))
        assert gpg.signer_of(repository) == gpg.fingerprints("plain")[0]


def test_chooses_and_unlocks_the_signing_subkey(git, gpg, repository):
    primary, signing, _ = gpg.fingerprints("split")
    everything = ring(gpg("--export-secret-keys"))
    subkeys_only = ring(gpg("--export-secret-subkeys", "split"))
    for n, (keys, key_id) in enumerate(
        [(everything, primary[-16:]), (everything, f"0x{signing.lower()}"), (subkeys_only, "")]
    ):
        git("commit", files={"a": str(n)}, key_id=key_id, **keys)
        assert gpg.signer_of(repository) == signing


def test_explains_a_key_ring_that_cannot_sign(git, gpg):
    secret = gpg("--export-secret-keys")
    for settings, words in [
        (ring(secret, "another"), "passphrase is wrong"),
        (ring(secret, ""), "no passphrase was given"),
        (ring(gpg("--export")), "no secret key"),
        (ring(b"/home/me/keys.gpg"), "cannot be read"),
        ({**ring(secret), "key_id": "ABCD1234"}, f"no key .*{gpg.fingerprints('plain')[0]}"),
        ({**ring(secret), "key_id": gpg.fingerprints("split")[2]}, "cannot sign"),
    ]:
        with pytest.raises(GitError, match=rf"\[invalid\].*{words}"):
            git("open", **settings)


@pytest.mark.parametrize("key_type", ["ed25519", "ecdsa", "rsa"])
def test_signs_with_an_ssh_key(lab, git, repository, key_type):
    key = generate_key(lab.directory, key_type, passphrase="secret")
    git("commit", files={"a": "1"}, signing_key=key.private, signing_passphrase="secret")
    signers = lab.directory / "allowed_signers"
    signers.write_text(f"flux@example.invalid {key.public}\n")
    repository.git("-c", f"gpg.ssh.allowedSignersFile={signers}", "verify-commit", "HEAD")
