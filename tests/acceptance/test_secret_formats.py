"""Whatever form a key or known_hosts takes, Flux can use the Secret that is made from it.

The stand-in uses OpenSSH, which reads far more than Flux does, so most of these need the real
source-controller.
"""

import pytest

from lab.kube_api import condition
from lab.programs import run
from lab.site import ssh_access
from lab.ssh_keys import SshKey, generate_key

SMALL = {"components": ["source-controller", "kustomize-controller"]}


def apply_and_fetch(site, times=1):
    """Flux offers host key types in random order, so a bad known_hosts can work by chance."""
    site.apply(**SMALL)
    for _ in range(times):
        site.repository.commit({"counter": str(len(site.repository.log()))})
        site.flux.sync()
        assert condition(site.get("GitRepository"), "Ready")["status"] == "True"
        site.assert_synced()
    return site.secret_data()


def encrypted(lab, key_type, cipher):
    key = generate_key(lab.directory, key_type)
    run("ssh-keygen", "-p", "-a", "1", "-N", "sesame", "-Z", cipher, "-f", key.path)
    return key


def made_by_openssl(lab, *arguments):
    path = lab.folder("key") / "key"
    run("openssl", "ecparam", "-genkey", "-name", "prime256v1", "-out", path, *arguments)
    path.chmod(0o600)
    named = path.with_name("named")
    run("openssl", "ec", "-param_enc", "named_curve", "-in", path, "-out", named)
    path.with_suffix(".pub").write_bytes(run("ssh-keygen", "-y", "-f", named))
    return SshKey(path)


def use_key(site, server, key):
    server.authorize(key)
    site.git = ssh_access(server, site.repository, private_key=key.private, password="sesame")
    return apply_and_fetch(site)


def test_key_under_a_cipher_that_flux_lacks_is_converted(site, lab, git_ssh):
    secret = use_key(site, git_ssh, encrypted(lab, "rsa", "aes256-gcm@openssh.com"))
    assert secret["identity"].startswith("-----BEGIN PRIVATE KEY-----\n")
    assert "password" not in secret
    assert b"is valid" in run("openssl", "pkey", "-check", stdin=secret["identity"].encode())
    site.assert_plan_is_empty()


@pytest.mark.real_controllers_only
def test_every_form_of_ssh_key_works_and_only_the_unreadable_change(site, lab, git_ssh):
    def locked(key_type, key_format):
        return generate_key(lab.directory, key_type, passphrase="sesame", key_format=key_format)

    for key, is_kept in [
        (generate_key(lab.directory, "ecdsa", bits=521), True),
        (generate_key(lab.directory, "rsa", key_format="PKCS8"), True),
        (encrypted(lab, "ed25519", "aes256-ctr"), True),
        (encrypted(lab, "rsa", "aes256-cbc"), True),
        (locked("ecdsa", "PEM"), True),
        (encrypted(lab, "ed25519", "aes256-gcm@openssh.com"), False),
        (encrypted(lab, "ecdsa", "aes128-ctr"), False),
        (locked("rsa", "PKCS8"), False),
        (made_by_openssl(lab), False),  # the curve has a block of its own, before the key
        (made_by_openssl(lab, "-noout", "-param_enc", "explicit"), False),
    ]:
        assert (use_key(site, git_ssh, key)["identity"] == key.private) == is_kept


@pytest.mark.real_controllers_only
def test_every_form_of_known_hosts_works(site, lab):
    server = lab.git_ssh(host_keys=["ed25519", "ecdsa", "rsa"])
    ed25519, ecdsa, rsa = server.known_hosts.splitlines(keepends=True)
    name = ed25519.split()[0]
    old, old_ecdsa = (generate_key(lab.directory, kind).public for kind in ("ed25519", "ecdsa"))
    hashed = lab.directory / "known_hosts"
    hashed.write_text(server.known_hosts)
    run("ssh-keygen", "-H", "-f", hashed)
    for known_hosts, is_kept in [
        (f"{name} {old}\n{ed25519}", False),
        (f"{ed25519}{name} {old_ecdsa}\n{ecdsa}", False),
        (f"{ed25519}other.invalid {old_ecdsa}\n", False),
        (f"{rsa}@cert-authority *.invalid {old}\n", False),
        (f"{name} {old}\n{ed25519}@revoked * {old}\n", False),
        (ed25519.replace(name, "*"), False),
        (f"# Ours\n{hashed.read_text()}other.invalid {old}\n", True),
    ]:
        site.git = ssh_access(server, site.repository, known_hosts=known_hosts)
        assert (apply_and_fetch(site, times=4)["known_hosts"] == known_hosts) == is_kept
    site.assert_plan_is_empty()


def test_known_hosts_is_fitted_to_the_key_that_the_server_has(site, lab, git_ssh):
    ed25519 = git_ssh.known_hosts.splitlines(keepends=True)[0]
    old = f"{ed25519.split()[0]} {generate_key(lab.directory).public}\n"
    other = f"other.invalid {generate_key(lab.directory, 'ecdsa').public}\n"
    algorithms = ["ecdsa-sha2-nistp256", "ssh-ed25519"]
    site.git = ssh_access(git_ssh, site.repository, known_hosts=ed25519, hostkey_algos=algorithms)
    assert "ecdsa-sha2-nistp256 key, which known_hosts lacks" in site.refusal(**SMALL)

    site.git = ssh_access(git_ssh, site.repository, known_hosts=old + ed25519 + other)
    assert apply_and_fetch(site)["known_hosts"] == ed25519 + old + ed25519
    site.assert_plan_is_empty()


def test_github_app_is_given_as_flux_reads_it_or_refused(site, lab, git_https):
    app = lab.github_app(git_https)
    key = lab.directory / "app-key"
    key.touch(0o600)
    key.write_text(app.private_key)
    run("ssh-keygen", "-p", "-N", "", "-f", key)  # into OpenSSH's format
    identity = {"installation_id": f"{app.installation_id}\n", "private_key": key.read_text()}
    site.git = {
        "url": git_https.url_of(site.repository),
        "http": {"certificate_authority": lab.authority.root.pem},
        "github_app": identity | {"app_id": app.client_id, "base_url": app.url},
    }
    assert "client ID, but Flux does not" in site.refusal(**SMALL)

    site.git["github_app"]["app_id"] = f"{app.app_id}\n"
    secret = apply_and_fetch(site)
    assert secret["githubAppID"] == app.app_id
    assert secret["githubAppPrivateKey"].startswith("-----BEGIN PRIVATE KEY-----\n")


def test_path_in_a_home_is_for_pushing_and_flux_needs_the_whole_path(site, lab, git_ssh):
    git_ssh.serve_with('exec git $service "$path"')  # as a plain account does, in its home
    site.git = ssh_access(git_ssh, site.repository)
    site.git |= {"url": "git@git.invalid:fleet.git", "proxy_url": lab.faulty_ssh(git_ssh).proxy_url}
    assert "absolute path" in site.refusal(**SMALL)

    whole = f"ssh://git@127.0.0.1:{git_ssh.port}{site.repository.path}"
    site.git["pull"] = {"url": whole, "ssh": site.git["ssh"]}
    apply_and_fetch(site)
