"""`git_mode = "pull_request"` on the mocks of GitHub and GitLab.

Every call that a test makes, and its answer, is also held to the host's description of its API,
if that is on this machine. tests/integration/test_lab_forges.py reports a skip if it is not.
"""

import re
import time

import pytest

from lab.forge_descriptions import description_of
from lab.forge_mock import reply
from lab.github_mock import GitHubMock
from lab.gitlab_mock import GitLabMock, commands_in
from lab.layouts import LEAN
from lab.site import FLUX_DIRECTORY, SYNC
from lab.waiting import wait_until
from lab.web import Response, WebServer

PROJECTS = {GitHubMock: "acme/fleet", GitLabMock: "acme/platform/fleet"}
SETTINGS = LEAN | {"git_mode": "pull_request", "wait_for": "none"}
USERS_TEXT = "Ask @everyone. Closes #1\n```\n/merge\n<img src=x>"
both_hosts = pytest.mark.parametrize("mock", PROJECTS)


@pytest.fixture
def repository(lab, mock):
    repository = lab.repository(PROJECTS[mock])
    repository.commit({"README.md": "The fleet\n"})
    return repository


@pytest.fixture
def host(lab, site, mock):
    """The API's URL, the project and the token are all derived from Git's settings."""
    host = lab.own(mock(site.server, site.repository))
    site.git |= {"url": host.git_url, "pull_request": {"host": mock.kind}}
    yield host
    assert host.calls
    if description := description_of(mock.kind):
        assert description.faults(host.calls, mock.prefix) == []


@pytest.fixture
def elsewhere(lab):
    """A second server, which must get no request."""
    requests = []
    yield lab.own(WebServer(lambda request: requests.append(request) or reply(200, [])))
    assert requests == []


def start(site, **attributes):
    site.configure(**SETTINGS | attributes)
    return site.terraform.start_apply()


def time_out_in_review(site, **attributes):
    """The error of a first apply whose time ends while it waits. A busy machine needs longer."""
    for seconds in 3, 10, 30:
        apply = start(site, timeouts={"create": f"{seconds}s"}, **attributes)
        if "has not been merged yet" in (error := apply.wait(check=False).error_text):
            return error
    raise AssertionError(error)


def prose_of(body):
    """What CommonMark leaves outside the body's first code block."""
    before, fence, rest = re.split("(?m)^(`{3,})", body, maxsplit=1)
    return before + re.split(rf"\n {{0,3}}{fence}`* *\n", rest, maxsplit=1)[1]


def calls_to(host, ending):
    return [call for call in host.calls if call.request.path.endswith(ending)]


@both_hosts
def test_one_request_is_opened_found_again_updated_and_closed(site, host, elsewhere):
    site.git["pull_request"]["labels"] = ["flux", "needs review"]
    site.git["commit_message_appendix"] = USERS_TEXT
    host.checks = {"lint": False, "ci/policy": False, "build": True}
    path = "clusters/@ops"

    error = time_out_in_review(site, path=path)
    (pull,) = host.pulls
    assert host.page_of(pull) in error
    assert sorted(re.findall(r'check "(.+)" has failed', error)) == ["ci/policy", "lint"]
    assert site.repository.paths() == ["README.md"]
    site.assert_flux_is_gone()
    assert pull.labels == {"flux", "needs review"}
    assert "clusters/" in pull.title and "@" not in pull.title
    assert " ".join(USERS_TEXT.split()) in " ".join(pull.body.split())
    assert not re.search("@|#1|/merge|<img", prose_of(pull.body))
    if host.kind == "gitlab":
        assert commands_in(pull.body) == []

    # More than a page of forks now come first, and the link to the next page leads elsewhere.
    forks = [host.add_pull(pull.head, from_fork=True) for _ in range(55)]
    host.link_base = elsewhere.url
    pull.labels = {"reviewed"}
    first_body = pull.body
    apply = start(site, path=path, interval="7m")
    wait_until(lambda: "flux" in pull.labels, "the request to be brought up to date")
    assert pull.body != first_body
    assert pull.labels == {"flux", "needs review", "reviewed"}
    host.merge(pull, "squash" if host.kind == "github" else "rebase")
    apply.wait()
    assert host.pulls == [pull, *forks]
    assert "interval: 7m" in site.repository.read(f"{path}/flux-system/gotk-sync.yaml")
    assert site.get("GitRepository")["spec"]["interval"].startswith("7m")
    assert site.repository.tip(pull.head) is None

    apply = start(site, path=path, interval="8m")
    second = wait_until(lambda: host.pulls[-1].labels and host.pulls[-1], "a second request")
    apply.interrupt()
    apply.wait(check=False)
    assert second.state == "open"
    start(site, path=path, interval="7m").wait()
    assert (second.state, site.repository.tip(second.head)) == ("closed", None)
    assert all((fork.state, fork.body, fork.labels) == ("open", "", set()) for fork in forks)


@pytest.mark.parametrize("mock", [GitHubMock])
def test_github_app_merges_at_once_then_when_allowed_then_by_the_queue(site, lab, host):
    host.app = app = lab.github_app(site.server)
    site.git["http"] = {"allow_insecure_http": True}
    site.git["github_app"] = {
        "app_id": app.app_id,
        "installation_id": app.installation_id,
        "private_key": app.private_key,
        "base_url": f"{host.url}/api/v3",
    }
    site.git["pull_request"] = {"auto_merge": True}
    reset = None

    def use_up_the_quota(request):
        nonlocal reset
        if request.method != "POST" or reset:
            return None
        reset = int(time.time()) + 1
        headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(reset)}
        return reply(403, {"message": "API rate limit exceeded"}, headers)

    host.before = use_up_the_quota
    start(site).wait()  # the mock refuses auto-merge for a request that can already merge
    assert site.repository.log()[0].parents[1] == host.pulls[0].commit
    limited = next(index for index, call in enumerate(host.calls) if not call.is_modelled)
    assert host.calls[limited + 1].time >= reset

    host.blocked, host.methods = True, {"rebase"}
    apply = start(site, interval="7m")
    assert wait_until(lambda: host.pulls[-1].auto_merge, "auto-merge") == "rebase"
    host.approve()
    apply.wait()
    assert "interval: 7m" in site.repository.read(SYNC)

    host.has_queue = True
    apply = start(site, interval="8m")
    host.merge(wait_until(lambda: host.queue, "the request to be queued")[0], "squash")
    apply.wait()
    assert site.get("GitRepository")["spec"]["interval"].startswith("8m")
    assert len(calls_to(host, "/merge")) == 1
    used = {call.request.headers["Authorization"] for call in host.calls}
    assert used <= {f"Bearer {token}" for token in app.tokens}


@pytest.mark.parametrize("mock", [GitLabMock])
def test_gitlab_merges_when_allowed_then_with_nothing_to_wait_for(site, host):
    site.git["pull_request"] |= {"auto_merge": True, "token": host.token}
    host.blocked, host.early_refusals, host.method = True, 1, "squash"
    limits = [Response(429, b"Retry later\n", {"Retry-After": "1"})]
    host.before = lambda request: limits.pop() if limits and request.method == "POST" else None

    apply = start(site)
    wait_until(lambda: host.pulls and host.pulls[0].auto_merge, "auto-merge")
    assert site.repository.paths() == ["README.md"]
    host.approve()
    apply.wait()
    assert [call.response.status for call in calls_to(host, "/merge")] == [405, 200]
    limited = next(index for index, call in enumerate(host.calls) if not call.is_modelled)
    assert host.calls[limited + 1].time >= host.calls[limited].time + 1

    start(site, interval="7m").wait()
    assert [pull.state for pull in host.pulls] == ["merged", "merged"]
    assert site.get("GitRepository")["spec"]["interval"].startswith("7m")
    assert {call.request.headers["Authorization"] for call in host.calls} == {
        f"Bearer {host.token}"
    }


@both_hosts
def test_a_redirect_is_not_followed_and_a_weak_token_is_named(site, host, elsewhere):
    site.git["pull_request"]["token"] = host.read_token
    host.before = lambda request: Response(307, b"", {"Location": elsewhere.url + request.target})
    assert "follows no redirect" in site.refusal(**SETTINGS)

    host.before = lambda request: None
    error = start(site).wait(check=False).error_text
    assert "lacks the right" in error and host.read_token not in error
    assert {"github": "pull_requests=write", "gitlab": "insufficient_scope"}[host.kind] in error
    assert host.pulls == []
    assert not any(path.startswith(FLUX_DIRECTORY) for path in site.repository.paths())
    site.assert_flux_is_gone()
