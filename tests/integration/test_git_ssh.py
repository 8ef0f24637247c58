"""Reaching a repository over SSH, and over both transports on Gitea."""

import socket
import textwrap

import pytest

from drivers.git_driver import GitDriver, GitError, access_to
from lab.faults import Fault
from lab.processes import LOOPBACK, Process
from lab.programs import run
from lab.ssh_keys import generate_key
from lab.waiting import wait_until


@pytest.fixture
def git(lab, git_ssh, repository):
    repository.commit({"a": "1"})
    return GitDriver(lab, access_to(git_ssh, repository))


def fingerprint(key):
    return run("ssh-keygen", "-l", "-f", key.path.with_suffix(".pub")).decode().split()[1]


def as_pasted(text):
    return "\ufeff" + textwrap.indent(text, "    ").replace("\n", "\r\n") + "  "


def test_signs_in_with_every_usual_kind_of_key(lab, git, git_ssh):
    kinds = [("ed25519", None, None), ("ecdsa", 384, None), ("ecdsa", 521, None)]
    kinds += [(name, None, form) for name in ("rsa", "ecdsa") for form in (None, "PEM", "PKCS8")]
    for name, bits, form in kinds:
        for phrase in "", "pass phrase":
            key = generate_key(lab.directory, name, bits=bits, key_format=form, passphrase=phrase)
            git_ssh.authorize(key)
            git("check_write_access", private_key=as_pasted(key.private), passphrase=phrase)
        with pytest.raises(GitError, match=r"\[invalid\].*passphrase is wrong"):
            git("open", private_key=key.private, passphrase="another")
        with pytest.raises(GitError, match=r"\[invalid\].*no passphrase was given"):
            git("open", private_key=key.private)


@pytest.mark.parametrize("cipher", ["aes128-cbc", "aes256-gcm@openssh.com"])
def test_reads_a_key_under_another_cipher(git, git_ssh, cipher):
    run("ssh-keygen", "-p", "-a", "1", "-N", "secret", "-Z", cipher, "-f", git_ssh.key.path)
    git("check_write_access", private_key=git_ssh.key.private, passphrase="secret")


@pytest.mark.parametrize("algorithm", ["rsa-sha2-256", "rsa-sha2-512"])
def test_suits_a_host_with_only_rsa_sha2_and_its_own_user(lab, repository, algorithm):
    options = {
        "HostKeyAlgorithms": algorithm,
        "PubkeyAcceptedAlgorithms": "rsa-sha2-512,rsa-sha2-256",
    }
    server = lab.git_ssh(host_keys=["rsa"], options=options, users=["APKAEXAMPLE"])
    key = generate_key(lab.directory, "rsa")
    server.authorize(key)
    url = server.url_of(repository, "APKAEXAMPLE")
    git = GitDriver(lab, {"url": url, "private_key": key.private})
    assert git("commit", files={"a": "1"}, host_key_algorithms=[algorithm])["pushed"]
    with pytest.raises(GitError, match=r"offered were ssh-ed25519$"):
        git("read_branch", host_key_algorithms=["ssh-ed25519"])


def test_records_every_host_key_so_that_one_can_be_retired(lab, repository):
    server = lab.git_ssh(host_keys=["ecdsa", "ed25519", "rsa"])
    git = GitDriver(lab, access_to(server, repository))
    assert git("known_hosts", private_key="") == server.known_hosts
    git("read_branch")
    scanned = git("known_hosts")
    assert scanned == server.known_hosts
    server.replace_host_keys(server.host_keys[2:])
    git("read_branch")
    git("read_branch", known_hosts=scanned)


def test_a_pin_may_be_hashed_pasted_and_of_any_one_type(lab, git, git_ssh):
    pin = lab.directory / "known_hosts"
    pin.write_text(git_ssh.known_hosts.splitlines(keepends=True)[1])
    run("ssh-keygen", "-H", "-f", pin)
    git.options["known_hosts"] = as_pasted(pin.read_text())
    assert git("known_hosts") == pin.read_text()
    assert "libssh2" not in git_ssh.log()
    assert git("read_branch")["exists"]
    assert "libssh2" in git_ssh.log()


def test_a_changed_host_key_is_refused_with_both_fingerprints(git, git_ssh):
    pin, old = git_ssh.known_hosts, git_ssh.host_keys[0]
    git_ssh.replace_host_keys(["ed25519"])
    with pytest.raises(GitError, match=r"\[failed\]") as error:
        git("read_branch", known_hosts=pin)
    for words in fingerprint(old), fingerprint(git_ssh.host_keys[0]), git_ssh.known_hosts.strip():
        assert words in str(error.value)
    assert "userauth-request" not in git_ssh.log()


def test_a_refused_login_names_the_user_the_host_and_the_key(git, git_ssh):
    with pytest.raises(GitError, match=r"\[unauthenticated\]") as error:
        git("read_branch", username="stranger")
    for words in '"stranger"', f"[{LOOPBACK}]:{git_ssh.port}", fingerprint(git_ssh.key):
        assert words in str(error.value)


def test_waits_for_a_new_key_to_be_authorised(git, git_ssh):
    git_ssh.revoke(git_ssh.key)
    git.send("read_branch", patience=120)
    wait_until(lambda: "Failed publickey" in git_ssh.log())
    git_ssh.authorize(git_ssh.key)
    assert git.receive()["exists"]


def test_a_read_only_key_is_refused_in_the_servers_words(git, git_ssh):
    git_ssh.authorize(git_ssh.key, read_only=True)
    for call in "check_write_access", "commit":
        with pytest.raises(GitError, match=r"\[forbidden\].*This key has no permission"):
            git(call, files={"a": "2"})
    assert git("read_branch")["exists"]


def test_a_missing_repository_is_explained_in_the_servers_words(git):
    with pytest.raises(GitError, match=r"\[failed\].*does not appear to be a git repository"):
        git("read_branch", url=git.options["url"] + "x")


def test_one_connection_serves_many_commits(git, git_ssh):
    git.options["known_hosts"] = git_ssh.known_hosts  # or a scan would make connections too
    for n in range(15):  # more than sshd's limit on open channels
        git("commit", files={"a": f"{n}."})
    assert git_ssh.log().count("Accepted publickey") == 1


def test_connects_again_to_a_server_that_allows_one_channel(lab, repository):
    repository.commit({"log": ""})
    git = GitDriver(lab, access_to(lab.git_ssh(options={"MaxSessions": "1"}), repository))
    for _ in range(2):
        git("read_branch")
        git("check_write_access")
        assert git("commit", append_to="log", timeout_ms=30_000)["pushed"]
    assert repository.read("log") == "line\n" * 2


def test_ends_its_input_for_a_server_that_reads_it_all_first(git, git_ssh, repository):
    git_ssh.serve_with("""[ $service = receive-pack ] || exec git $service ".$path"
        git receive-pack --advertise-refs ".$path" && cat >request &&
        exec git receive-pack --stateless-rpc ".$path" <request""")
    assert git("commit", files={"a": "2"}, timeout_ms=20_000)["commit"] == repository.tip()


def test_an_scp_style_path_is_relative_unless_it_starts_with_a_slash(lab, git, git_ssh, repository):
    git_ssh.serve_with('exec git $service "$path"')  # as a plain account does, in its home
    git.options["proxy_url"] = lab.faulty_ssh(git_ssh).proxy_url  # that style has no port
    for path in "fleet.git", repository.path:
        assert git("commit", url=f"git@git.invalid:{path}", append_to="a")["pushed"]
    with pytest.raises(GitError, match=r"'/fleet.git' does not appear to be a git repository"):
        git("read_branch", url="ssh://git@git.invalid/fleet.git")


def test_ten_scans_of_one_server_earn_no_penalty(lab, repository):
    server = lab.git_ssh(host_keys=["ecdsa", "ed25519", "rsa"], newest=True)
    for number in range(10):
        git = GitDriver(lab, access_to(server, repository))
        if number % 2:
            git("read_branch")
        assert git("known_hosts") == server.known_hosts
        git.close()
    assert server.log().count("deferred penalty") == 1  # the lab's own check that it listens


def test_waits_while_the_server_turns_it_away(lab, repository):
    server = lab.git_ssh(options={"PerSourcePenalties": "authfail:3 min:2"}, newest=True)
    git = GitDriver(lab, access_to(server, repository))
    with pytest.raises(GitError, match=r"\[unauthenticated\]"):
        git("read_branch", private_key=generate_key(lab.directory).private)
    wait_until(lambda: "activating" in server.log())
    assert git("commit", files={"a": "1"})["pushed"]
    assert "drop connection" in server.log()


def test_a_server_with_only_post_quantum_key_exchange_is_explained(lab, repository):
    server = lab.git_ssh(options={"KexAlgorithms": "mlkem768x25519-sha256"}, newest=True)
    with pytest.raises(GitError, match=r"\[invalid\].*no key exchange.*only mlkem768") as error:
        GitDriver(lab, access_to(server, repository))("read_branch")
    assert "ssh-ed25519" not in str(error.value)


@pytest.mark.parametrize(("pinned", "connections"), [(0, 1), (1, 2)])
def test_an_early_connection_is_used_only_if_its_key_is_trusted(
    lab, git, git_ssh, pinned, connections
):
    proxy = lab.faulty_ssh(git_ssh)
    git.options["proxy_url"] = proxy.proxy_url
    git("connect_early", private_key="")
    wait_until(lambda: "KEX done" in git_ssh.log())
    assert git("read_branch", known_hosts=git_ssh.known_hosts.splitlines()[pinned])["exists"]
    assert len({turn.connection for turn in proxy.turns}) == connections


def test_commits_through_broken_connections(lab, git, git_ssh, repository):
    proxy = lab.faulty_ssh(git_ssh)
    proxy.stall_seconds = 0.1
    git.options["proxy_url"] = proxy.proxy_url
    proxy.inject(Fault.THROTTLE)
    proxy.randomize(seed=1, rate=0.08)
    for number in range(8):
        repository.commit({"theirs": str(number)})
        git("commit", append_to="a")
    assert len(proxy.injected) > 3
    assert repository.read("a") == "1" + "line\n" * 8


def test_uses_an_agent_and_says_what_was_tried(lab, git, git_ssh, repository, tmp_path_factory):
    with pytest.raises(GitError, match=r"no SSH private key was given.*SSH_AUTH_SOCK"):
        git("read_branch", private_key="")
    path = tmp_path_factory.mktemp("a") / "s"  # a socket's path must be short
    agent = lab.own(Process(["ssh-agent", "-D", "-a", path], lab.directory / "agent.log"))
    agent.wait_until(path.exists)
    env = {"SSH_AUTH_SOCK": str(path)}
    git = GitDriver(lab, {"url": git_ssh.url_of(repository)}, env=env)
    stranger, key = generate_key(lab.directory), generate_key(lab.directory, "rsa")
    run("ssh-add", stranger.path, key.path, env=env)
    with pytest.raises(GitError, match=r"agent's ssh-ed25519 key .* or the agent's ssh-rsa key"):
        git("read_branch")
    git_ssh.authorize(key)
    assert git("commit", files={"a": "2"})["pushed"]
    assert git("read_branch", private_key=stranger.private, agent=True)["exists"]


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_all_traffic_goes_through_the_proxy(lab, git, git_ssh, scheme):
    proxy = lab.proxy(scheme, authenticated=True)
    assert git("commit", proxy_url=proxy.url, files={"a": "2"})["pushed"]
    assert git("known_hosts", proxy_url=proxy.url) == "".join(
        sorted(git_ssh.known_hosts.splitlines(keepends=True))
    )
    assert proxy.ports_reached == [git_ssh.port] * 2
    with pytest.raises(GitError, match=r"\[proxy refused\].*through the proxy") as error:
        git("read_branch", proxy_url=proxy.url.replace(proxy.password, "MARKER"))
    assert "MARKER" not in str(error.value)


def test_all_proxy_applies_and_the_proxy_resolves_the_name(lab, git):
    with socket.create_server((LOOPBACK, 0)) as proxy:
        env = {"ALL_PROXY": f"http://{LOOPBACK}:{proxy.getsockname()[1]}"}
        git = GitDriver(lab, git.options, env=env)
        git.send("read_branch", url="git@git.invalid:org/fleet.git")
        with proxy.accept()[0] as connection:
            assert connection.recv(4096).startswith(b"CONNECT git.invalid:22 ")
            connection.sendall(b"HTTP/1.1 403 Forbidden\r\n\r\n")
            with pytest.raises(GitError, match=r"\[proxy refused\].*through the proxy.*403"):
                git.receive()


def test_a_silent_server_is_left_on_cancellation(git):
    with socket.create_server((LOOPBACK, 0)) as silent:
        git.send("read_branch", url=f"ssh://{LOOPBACK}:{silent.getsockname()[1]}/fleet.git")
        with silent.accept()[0]:
            git.cancel()
            with pytest.raises(GitError, match=r"\[cancelled\]"):
                git.receive()


def test_gitea_takes_commits_and_explains_its_refusals(lab, gitea):
    repository = gitea.create_repository("refusing")
    writer, reader = generate_key(lab.directory, "rsa"), generate_key(lab.directory)
    gitea.add_deploy_key(repository, writer)
    gitea.add_deploy_key(repository, reader, read_only=True)
    ssh = GitDriver(lab, {"url": gitea.ssh_url_of(repository), "private_key": writer.private})
    login = {"username": gitea.username, "password": gitea.password}
    http = GitDriver(lab, {"url": gitea.http_url_of(repository), **login})

    assert ssh("known_hosts") == gitea.known_hosts
    ssh("commit", files={"log": ""})
    for git in http, ssh, http, ssh:
        git("commit", append_to="log")
    assert repository.read("log") == "line\n" * 4

    assert ssh("read_branch", private_key=reader.private)["exists"]
    with pytest.raises(GitError, match=r"\[forbidden\].*(?i:not authorized|permission)"):
        ssh("check_write_access", private_key=reader.private)
    gitea.protect_branch(repository)
    for git in http, ssh:
        with pytest.raises(GitError, match=r"\[forbidden\].*protected branch"):
            git("commit", append_to="log")
