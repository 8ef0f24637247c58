"""Reaching the Git server: host keys, proxies, signatures, and hosts that refuse."""

import textwrap

from lab.programs import run
from lab.site import http_access, ssh_access
from lab.ssh_keys import generate_key


def fingerprint(key):
    return run("ssh-keygen", "-lf", key.path).decode().split()[1]


def as_pasted_on_windows(text):
    return "\ufeff" + textwrap.indent(text, "    ").replace("\n", "\r\n")


def test_first_install_pins_every_host_key_and_only_the_user_replaces_them(site, lab):
    old = [generate_key(lab.directory, kind) for kind in ("ed25519", "ecdsa", "rsa")]
    server = lab.git_ssh(host_keys=old)
    site.git = ssh_access(server, site.repository)
    site.apply()
    recorded = site.secret_data()["known_hosts"]
    assert sorted(recorded.splitlines()) == sorted(server.known_hosts.splitlines())

    server.replace_host_keys(old[2:])
    site.assert_plan_is_empty()

    new = generate_key(lab.directory)
    server.replace_host_keys([new])
    error = site.refusal()
    assert fingerprint(new) in error
    assert fingerprint(old[0]) in error
    assert "known_hosts attribute" in error

    printed = site.terraform.run("plan", "-no-color", check=False).stderr
    site.git["ssh"]["known_hosts"] = printed.strip().splitlines()[-1] + "\n"
    site.apply()
    assert site.secret_data()["known_hosts"] == server.known_hosts
    site.flux.sync()
    site.assert_synced()

    site.git["ssh"] = {name: as_pasted_on_windows(text) for name, text in site.git["ssh"].items()}
    site.assert_plan_is_empty()
    del site.git["ssh"]["known_hosts"]
    site.configure()
    site.assert_plan_is_empty()


def test_recorded_host_keys_that_the_server_has_replaced_are_dropped_once_flux_fails(site, lab):
    old = [generate_key(lab.directory, kind) for kind in ("ecdsa", "rsa")]
    server = lab.git_ssh(host_keys=old)
    site.git = ssh_access(server, site.repository)
    site.apply()
    site.flux.close()
    server.replace_host_keys([old[0], generate_key(lab.directory, "rsa")])
    site.assert_plan_is_empty()

    # Which key Flux asks for is a matter of chance, so its failure is written here.
    conditions = site.get("GitRepository")["status"]["conditions"]
    failure = {"type": "FetchFailed", "status": "True", "reason": "GitOperationFailed"}
    failure["message"] = "ssh: handshake failed: knownhosts: key mismatch"
    status = {"status": {"conditions": [*conditions, conditions[0] | failure]}}
    site.cluster.api.patch("GitRepository", "flux-system", "flux-system", status, status=True)
    site.apply(wait_for="none")

    kept = site.secret_data()["known_hosts"].splitlines()
    assert kept == [line for line in server.known_hosts.splitlines() if "ecdsa" in line]
    site.assert_plan_is_empty()


def test_host_with_only_rsa_sha2_and_a_user_of_its_own(site, lab):
    algorithms = ["rsa-sha2-512", "rsa-sha2-256"]
    only = dict.fromkeys(("HostKeyAlgorithms", "PubkeyAcceptedAlgorithms"), ",".join(algorithms))
    server = lab.git_ssh(host_keys=["rsa"], options=only, users=["APKAEXAMPLE"])
    key = generate_key(lab.directory, "rsa", passphrase="sesame", key_format="PEM")
    server.authorize(key)
    url = server.url_of(site.repository, "APKAEXAMPLE")
    ssh = {"private_key": key.private, "password": "sesame", "hostkey_algos": algorithms}
    site.git = {"url": url, "ssh": ssh}

    site.apply()

    site.assert_synced()
    assert site.get("GitRepository")["spec"]["url"] == url
    pod = site.get("Deployment", "source-controller")["spec"]["template"]["spec"]
    assert f"--ssh-hostkey-algos={','.join(algorithms)}" in pod["containers"][0]["args"]


def test_pinned_ssh_host_is_reached_only_through_the_proxy_and_never_scanned(site, lab, git_ssh):
    proxy = lab.proxy("socks5", authenticated=True)
    site.git = ssh_access(git_ssh, site.repository, known_hosts=git_ssh.known_hosts)
    site.git["proxy_url"] = proxy.url

    site.apply()

    site.assert_synced()
    assert proxy.ports_reached == [git_ssh.port] * 2  # the plan, and the apply


def test_git_and_releases_come_through_the_proxy_with_a_private_ca(site, lab, git_https, mirror):
    proxy = lab.proxy("http", authenticated=True)
    site.git = http_access(git_https, site.repository, certificate_authority=lab.authority.root.pem)
    site.git["proxy_url"] = proxy.url
    site.configure(version="v2.6.4", manifests_path=mirror.url)

    assert site.terraform.plan().warnings == []

    assert set(proxy.ports_reached) == {git_https.port, mirror.port}


def test_every_commit_is_signed_whichever_way_the_key_is_given(site, lab, gpg):
    plain = site.git
    armoured = gpg("--armor", "--export-secret-keys", "split").decode()
    site.git = plain | {"gpg_key": armoured, "gpg_passphrase": "mistyped"}
    assert "passphrase" in site.refusal()

    site.git["gpg_passphrase"] = gpg.passphrase
    site.apply()
    assert gpg.signer_of(site.repository) == gpg.fingerprints("split")[1]

    (site.terraform.home / "ring.gpg").write_bytes(gpg("--export-secret-keys"))
    chosen = gpg.fingerprints("plain")[0]
    ring = {"gpg_key_ring": "~/ring.gpg", "gpg_key_id": chosen[-16:]}
    site.git = plain | ring | {"gpg_passphrase": gpg.passphrase}
    site.apply(interval="5m")
    assert gpg.signer_of(site.repository) == chosen

    key = generate_key(lab.directory, passphrase="sesame")
    site.git = plain | {"ssh_signing_key": key.private, "ssh_signing_passphrase": "sesame"}
    site.configure(interval="5m")
    site.terraform.destroy()
    signers = site.terraform.write(f"flux {key.public}\n", "signers")
    site.repository.git("-c", f"gpg.ssh.allowedSignersFile={signers}", "verify-commit", "HEAD")


def test_protected_branch_and_read_only_login_fail_at_once_in_the_servers_words(site):
    site.repository.commit({"README.md": ""})
    site.repository.set_hook("pre-receive", "echo Changes need a pull request >&2; exit 1")
    error = site.refusal()
    assert "Changes need a pull request" in error
    assert 'git_mode = "read_only"' in error
    assert site.server.counts["pushes"] == 1

    login = {"username": "reader", "password": site.server.add_user("reader", read_only=True)}
    site.git["http"] |= login
    assert "Write access denied" in site.refusal()
    assert site.server.counts["denied"] == 1


def test_gitea_refuses_in_its_own_words_and_serves_a_read_only_key(site, lab, gitea):
    site.repository = gitea.create_repository("bootstrapped", with_readme=True)
    writer, reader = generate_key(lab.directory), generate_key(lab.directory, "ecdsa")
    gitea.add_deploy_key(site.repository, writer)
    gitea.add_deploy_key(site.repository, reader, read_only=True)
    site.git = {"url": gitea.ssh_url_of(site.repository), "ssh": {"private_key": reader.private}}
    assert "not authorized to write" in site.refusal()

    site.git |= {"pull": {"ssh": site.git["ssh"]}, "ssh": {"private_key": writer.private}}
    site.apply()
    site.assert_synced()

    gitea.protect_branch(site.repository)
    assert "protected branch" in site.refusal(interval="5m")

    site.git["ssh"] = site.git.pop("pull")["ssh"]
    site.apply(git_mode="read_only")
    site.assert_plan_is_empty()
