"""Reaching a repository over HTTP and HTTPS."""

import re
import textwrap
import time

import pytest

from drivers.git_driver import GitDriver, GitError, access_to
from lab.faults import Fault
from lab.processes import LOOPBACK, free_port
from lab.waiting import wait_until
from lab.web import Response, WebServer


@pytest.fixture
def git(lab, git_http, repository):
    repository.commit({"a": "1"})
    return GitDriver(lab, access_to(git_http, repository))


def test_wrong_credentials_fail_at_once_and_are_not_shown(git, git_http):
    with pytest.raises(GitError, match=r"\[unauthenticated\].*fleet.git.*Bad credentials") as error:
        git("read_branch", username="MARKER", password="MARKER")
    assert "MARKER" not in str(error.value)
    assert git_http.counts["requests"] == 1


def test_a_bearer_token_may_end_in_a_line_break(git, git_http):
    token = git_http.add_bearer_token()
    assert git("commit", password="", bearer_token=f"{token}\r\n", files={"a": "2"})["pushed"]


def test_reads_anonymously_but_cannot_write(git, git_http):
    git_http.anonymous_read = True
    assert git("read_branch", username="", password="")["exists"]
    with pytest.raises(GitError, match=r"\[unauthenticated\].*none were given"):
        git("check_write_access", username="", password="")


def test_checks_write_access_without_pushing(git, git_http):
    git("check_write_access")
    password = git_http.add_user("reader", read_only=True)
    for call in "check_write_access", "commit":
        with pytest.raises(GitError, match=r"\[forbidden\].*Write access denied"):
            git(call, username="reader", password=password, files={"a": "2"})
    assert git_http.counts["pushes"] == 0


def test_a_missing_repository_is_not_a_missing_branch(git, git_http):
    with pytest.raises(GitError, match=r"\[failed\].*no such repository"):
        git("read_branch", url=f"{git_http.url}/other.git")


def test_a_sign_in_page_is_explained(git, git_http):
    git_http.before = lambda request: Response(203, b"<html>Sign in</html>")
    with pytest.raises(GitError, match="sign-in page"):
        git("read_branch")


def test_suits_a_host_that_has_only_version_0_and_demands_multi_ack(git, git_http, repository):
    def as_azure_devops(request):
        del request.http.headers["Git-Protocol"]
        refused = request.kind == "fetches" and b"multi_ack_detailed" not in request.http.body
        return Response(400, b"Clients must support multi-ack.") if refused else None

    git_http.before = as_azure_devops
    url = git_http.url_of(repository).replace("://", "://organisation@")
    assert git("commit", url=url, files={"a": "2"})["pushed"]


@pytest.mark.parametrize("answer", [(500, "Internal server error"), (200, "want {} not valid")])
def test_suits_a_host_that_sends_only_tips(git, git_http, repository, answer):
    """The answers are those of JGit's servlet, which the lab does not run."""
    behind = repository.tip()
    tip = repository.commit({"a": "2"})

    def as_jgit(request):
        wanted = re.search(rb"want (\w+)", request.http.body)
        if not wanted or wanted[1].decode() == tip:
            return None
        error = f"ERR {answer[1].format(wanted[1].decode())}".encode()
        return Response(answer[0], b"%04x%s" % (len(error) + 4, error))

    git_http.before = as_jgit
    assert git("read_commit", commit=behind, read=["a"])["files"] == {"a": "1"}
    with pytest.raises(GitError, match=r"\[not found\].*not within 1024 commits"):
        git("read_commit", commit="1" * 40)


def test_follows_a_redirect_with_credentials_on_the_same_host(git, git_http):
    def renamed(request):
        moved = request.http.target.replace("/old", "/fleet.git")
        return Response(301, b"", {"Location": moved}) if moved != request.http.target else None

    git_http.before = renamed
    assert git("commit", url=f"{git_http.url}/old/", files={"a": "2"})["pushed"]


def test_a_redirect_to_another_host_carries_no_credentials(lab, git, git_http):
    front = lab.own(WebServer(lambda r: Response(302, b"", {"Location": git_http.url + r.target})))
    with pytest.raises(GitError, match=f"redirects to {git_http.url}/fleet.git"):
        git("read_branch", url=f"{front.url}/fleet.git")
    git_http.anonymous_read = True
    assert git("read_branch", url=f"{front.url}/fleet.git")["exists"]
    assert not any("Authorization" in seen.http.headers for seen in git_http.requests)


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_private_authority_works_through_a_proxy(lab, git_https, repository, scheme):
    proxy = lab.proxy(scheme, authenticated=True)
    git = GitDriver(lab, {**access_to(git_https, repository), "proxy_url": proxy.url})
    with pytest.raises(GitError, match="not trusted"):
        git("read_branch")
    pasted = "\ufeff" + textwrap.indent(lab.authority.root.pem, "    ").replace("\n", "\r\n")
    assert git("commit", ca=pasted, files={"a": "1"})["pushed"]
    assert set(proxy.ports_reached) == {git_https.port}


@pytest.fixture
def app(lab, git, git_http):
    """Makes `git` log in as a GitHub App."""
    started = lab.github_app(git_http)
    git.options |= {
        "password": "",
        "app_id": started.app_id,
        "installation_id": started.installation_id,
        "app_key": started.private_key,
        "app_url": f"{started.url}/api/v3/",
    }
    return started


def test_a_new_token_is_tried_until_the_host_knows_it(git, git_http, app):
    refusals = [401, 403, 404]
    git_http.before = lambda request: Response(refusals.pop(0)) if refusals else None
    assert git("commit", files={"a": "2"})["pushed"]
    assert (refusals, len(app.tokens)) == ([], 1)


def test_a_github_app_mints_and_renews_its_token(git, git_http, app):
    git("commit", files={"a": "2"})
    assert len(app.tokens) == 1

    app.expire_tokens()
    app.lifetime = 0
    git("read_branch")
    assert (len(app.tokens), git_http.counts["denied"]) == (2, 1)
    git("read_branch")  # this time it knows, without being refused
    assert (len(app.tokens), git_http.counts["denied"]) == (3, 1)

    with pytest.raises(GitError, match=r"\[unauthenticated\].*App 99.*could not be decoded"):
        git("read_branch", app_id="99")


def test_a_stalled_server_is_left_at_the_deadline_or_on_cancellation(lab, git, git_http):
    proxy = lab.faulty_git(git_http)
    proxy.inject(Fault.STALL, times=9)
    with pytest.raises(GitError, match=rf"\[deadline exceeded\].*127.0.0.1:{proxy.port}"):
        git("read_branch", url=f"{proxy.url}/fleet.git", timeout_ms=200)
    git.send("commit", url=f"{proxy.url}/other.git")
    wait_until(lambda: any("other" in request.path for _, request in proxy.injected))
    git.cancel()
    with pytest.raises(GitError, match=r"\[cancelled\]"):
        git.receive()


@pytest.mark.parametrize(("kind", "status", "times"), [("ref_lists", 429, 8), ("pushes", 502, 10)])
def test_a_busy_or_failing_host_is_outlasted(git, git_http, kind, status, times):
    refusals = [Response(status)] * times  # more than a wrong address gets
    git_http.before = lambda request: refusals.pop() if refusals and request.kind == kind else None
    assert git("commit", files={"a": "2"})["pushed"]
    assert not refusals


def test_a_host_that_stays_busy_is_named_at_the_deadline(git, git_http):
    git_http.before = lambda request: Response(403, b"Rate limit", {"Retry-After": "0"})
    with pytest.raises(GitError, match=r"\[deadline exceeded\].*HTTP 403: Rate limit"):
        git("read_branch", timeout_ms=500)


def test_an_address_where_nothing_listens_fails_quickly(git):
    start = time.monotonic()
    urls = [f"{scheme}://{LOOPBACK}:{free_port()}/fleet.git" for scheme in ("http", "ssh")]
    for outcome in git.at_once(
        [{"call": "known_hosts" if "ssh" in url else "commit", "url": url} for url in urls]
    ):
        assert str(outcome).startswith("[unavailable]")
    assert time.monotonic() - start < 15
