"""Commits of one process that share a push."""

import threading

import pytest

from drivers.git_driver import GitDriver, GitError, access_to
from lab.faults import Fault
from lab.waiting import wait_until

REFUSE_BAD = """read old new ref
! git ls-tree --name-only $new | grep -q bad || { echo 'No bad files' >&2; exit 1; }"""


@pytest.fixture
def git(lab, git_http, repository):
    repository.commit({"log": ""})
    return GitDriver(lab, access_to(git_http, repository))


def adding(name, **more):
    return {"call": "commit", "files": {str(name): "1"}, "append_to": "log", **more}


def assert_one_commit_each(repository, outcomes):
    assert not [each for each in outcomes if isinstance(each, GitError)]
    assert sorted(each["commit"] for each in outcomes) == sorted(
        commit.sha for commit in repository.log()[:-1]
    )
    assert repository.read("log") == "line\n" * len(outcomes)


def test_threads_share_one_fetch_and_few_pushes(git, git_http, repository):
    outcomes = git.at_once([{"call": "read_branch"}] * 20 + [adding(n) for n in range(30)])[20:]
    assert_one_commit_each(repository, outcomes)
    for number, done in enumerate(outcomes):
        changed = repository.git("show", "--name-only", "--format=", done["commit"])
        assert changed.split() == [str(number), "log"]
    assert git("descends", commit=repository.tip(), ancestor=outcomes[0]["commit"])
    assert git("read_commit", commit=repository.tip("main~9"), read=["log"])["files"]["log"]
    assert git_http.counts["fetches"] == 1
    assert git_http.counts["pushes"] <= 3
    repository.git("fsck", "--strict")


def test_the_commit_that_the_server_rejects_is_found(git, git_http, repository):
    repository.set_hook("pre-receive", REFUSE_BAD)
    outcomes = git.at_once([adding("bad" if n == 7 else n) for n in range(16)])
    refusal = str(outcomes.pop(7))
    assert refusal.startswith("[forbidden]")
    assert "No bad files" in refusal
    assert_one_commit_each(repository, outcomes)
    assert git_http.counts["pushes"] <= 12


def test_a_change_that_rests_on_a_rejected_commit_is_decided_again(git, repository):
    repository.set_hook("pre-receive", REFUSE_BAD)
    same = {"call": "commit", "files": {"bad": "1"}}
    assert all("No bad files" in str(outcome) for outcome in git.at_once([same] * 3))
    good = git.at_once([{"call": "commit", "files": {"good": "1"}}] * 6)
    assert sorted(outcome["pushed"] for outcome in good) == [False] * 5 + [True]
    assert {outcome["commit"] for outcome in good} == {repository.tip()}


def test_a_failing_change_or_login_fails_alone(git, git_http, repository):
    reader = {"username": "reader", "password": git_http.add_user("reader", read_only=True)}
    failing = [adding("a", append_to="missing"), adding(".git/x"), adding("b", **reader)]
    outcomes = git.at_once([adding(n) for n in range(4)] + failing + [adding(9, branch="other")])
    codes = [str(outcome).partition("]")[0] for outcome in outcomes[4:7]]
    assert codes == ["[not found", "[invalid", "[forbidden"]
    assert_one_commit_each(repository, outcomes[:4])
    assert repository.tip("other") == outcomes[7]["commit"]


def test_a_change_that_hangs_delays_only_itself(lab, git, repository):
    release = lab.directory / "release"
    calls = [adding("slow", hang_until=str(release))] + [adding(n) for n in range(5)]
    outcomes = []
    running = threading.Thread(target=lambda: outcomes.extend(git.at_once(calls)))
    running.start()
    wait_until(lambda: len(repository.log()) == 6)
    release.touch()
    running.join()
    assert_one_commit_each(repository, outcomes)


def test_a_caller_that_times_out_during_the_push_fails_no_other(lab, git, git_http, repository):
    proxy = lab.faulty_git(git_http)
    proxy.stall_seconds = 2
    proxy.inject(Fault.STALL, lambda request: request.path.endswith("/git-receive-pack"))
    git.options["url"] = f"{proxy.url}/fleet.git"
    git("read_branch")
    outcomes = git.at_once([adding(n, timeout_ms=170_000 if n < 2 else 1500) for n in range(12)])
    hasty = outcomes[2:]
    assert any("[deadline exceeded]" in str(each) for each in hasty)
    assert_one_commit_each(repository, outcomes[:2] + [e for e in hasty if isinstance(e, dict)])


@pytest.mark.parametrize("fault", [Fault.LOST_REPLY, Fault.RESET])
def test_a_broken_push_still_makes_one_commit_each(lab, git, git_http, repository, fault):
    proxy = lab.faulty_git(git_http)
    proxy.inject(fault, lambda request: request.path.endswith("/git-receive-pack"), times=2)
    git.options["url"] = f"{proxy.url}/fleet.git"
    assert_one_commit_each(repository, git.at_once([adding(n) for n in range(10)]))
    assert proxy.injected
