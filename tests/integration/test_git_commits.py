"""Reading and committing, over both transports and both versions of Git's protocol."""

import itertools
import threading

import pytest

from drivers.git_driver import GitDriver, GitError, access_to
from lab.faults import Fault
from lab.programs import ProgramError
from lab.repository import Symlink
from lab.web import Response

GIT_SERVERS = ["git http v2", "git http v0", "git ssh v2", "git ssh v0"]


@pytest.fixture(params=[*GIT_SERVERS, "jgit http v2", "jgit http v0", "jgit ssh v2"])
def git(request, lab, repository):
    program, transport, version = request.param.split()
    jgit = request.getfixturevalue("jgit") if program == "jgit" else None
    if version == "v0" or jgit:
        repository.git("config", "uploadpack.allowAnySHA1InWant", "false")
    if transport == "ssh":
        server = lab.git_ssh(options={"AcceptEnv": "LANG"} if version == "v0" else {})
        if jgit:
            jgit.put_behind(server, lab.git_root)
    else:
        server = lab.own(jgit.http_front(lab.git_root)) if jgit else lab.git_http()
        if version == "v0":
            server.before = lambda seen: seen.http.headers.__delitem__("Git-Protocol")
    return GitDriver(lab, access_to(server, repository))


@pytest.fixture
def http(lab, git_http, repository):
    return GitDriver(lab, access_to(git_http, repository))


def is_push(request):
    return request.path.endswith("/git-receive-pack")


def test_commits_to_an_empty_repository_then_changes_only_what_differs(git, repository):
    assert git("read_branch") == {"commit": "", "exists": False}
    assert not git("commit", files={"absent": None})["pushed"]
    files = {"a/b/c.yaml": "1\n", "a/b.yaml": "2\n", "a/b0": "3\n", "ü ber": ""}
    assert git("commit", files=files)["commit"] == repository.tip()
    assert repository.files() == files
    assert not git("commit", files=files)["pushed"]

    theirs = repository.commit({"theirs": "x"})
    done = git("commit", files={"a/b/c.yaml": None, "a/b0": "4\n"}, read=["theirs", "a/b0"])
    assert done["files"] == {"theirs": "x", "a/b0": "4\n"}
    assert repository.paths() == ["a/b.yaml", "a/b0", "theirs", "ü ber"]
    tip = repository.log()[0]
    assert (tip.parents, tip.author) == ([theirs], "Flux <flux@example.invalid>")
    repository.git("fsck", "--strict")


def test_a_new_branch_starts_from_the_default_branch(git, repository):
    main = repository.commit({"readme": "x"})
    assert git("read_branch", branch="new") == {"commit": main, "exists": False}
    git("commit", branch="new", files={"a": "1"})
    assert repository.log("new")[0].parents == [main]
    assert git("commit", branch="same", files={"readme": "x"})["pushed"]
    assert repository.tip("same") == repository.tip("main") == main


def test_reads_tags_and_commits_behind_the_tip(git, repository):
    commits = [repository.commit({"n": str(n)}) for n in range(12)]
    repository.tag("v1.0.0", commits[5], annotated=True)
    repository.tag("light", commits[6])
    assert git("list_refs", prefixes=["refs/tags/"]) == {
        "refs/tags/light": commits[6],
        "refs/tags/v1.0.0": commits[5],
    }
    assert git("read_commit", commit=commits[5], read=["n"])["files"] == {"n": "5"}
    assert git("read_commit", commit=commits[1], read=["n"])["files"] == {"n": "1"}
    with pytest.raises(GitError, match=r"\[not found\]"):
        git("read_commit", commit="1" * 40)


def test_knows_which_commit_descends_from_which(git, repository):
    first = repository.commit({"n": "first"})
    git("read_branch")
    repository.create_branch("side")
    side = repository.commit({"n": "side"}, branch="side")
    *_, last = (repository.commit({"n": str(n)}) for n in range(20))
    git("read_branch")
    for commit, ancestor, expected in [
        (last, last, True),
        (last, first, True),
        (first, last, False),
        (side, last, False),
        (last, side, False),
        ("1" * 40, first, False),
    ]:
        assert git("descends", commit=commit, ancestor=ancestor) is expected


def test_an_ancestor_is_looked_for_1024_commits_back(http, repository):
    commit = b"commit refs/heads/main\ncommitter A <a@example.invalid> 0 +0000\ndata 0\n"
    repository.git("fast-import", stdin=commit * 1026)
    http("open")
    http.limit_memory(256 << 20)
    tip = repository.tip()
    assert not http("descends", commit=tip, ancestor=repository.tip("main~1025"))
    assert http("descends", commit=tip, ancestor=repository.tip("main~1024"))


def test_reads_a_file_too_large_to_come_with_its_commit(git, repository):
    large = "x" * (2 << 20)
    repository.commit({"large": large})
    assert git("read_branch", read=["large"])["files"] == {"large": large}


def test_describes_resets_and_deletes_a_branch(git, repository):
    base = repository.commit({"a": "1", "d/b": "1", "kept": "1"})
    check_branch_operations(git, repository, base)


def test_gitea_serves_the_same_calls(lab, gitea):
    repository = gitea.create_repository("calls")
    login = {"username": gitea.username, "password": gitea.password}
    access = {"url": gitea.http_url_of(repository), **login}
    git = GitDriver(lab, access)
    base = git("commit", files={"a": "1", "d/b": "1", "kept": "1"})["commit"]
    check_branch_operations(git, repository, base)

    together = git.at_once([{"call": "commit", "append_to": "kept"}] * 4)
    assert {done["commit"] for done in together} == {each.sha for each in repository.log()[:4]}
    later = GitDriver(lab, access)
    assert later("read_commit", commit=base, read=["kept"])["files"] == {"kept": "1"}
    assert later("descends", commit=repository.tip(), ancestor=base)
    with pytest.raises(GitError, match=r"\[not found\]"):
        later("read_commit", commit="1" * 40)


def check_branch_operations(git, repository, base):
    first = git("reset_branch", branch="ours", parent=base, files={"a": None, "d/b": "2"})
    assert git("describe_commit", commit=first) == {
        "parents": [base],
        "message": "Change files\n",
        "changed_paths": ["a", "d/b"],
    }
    second = git("reset_branch", branch="ours", lease=first, parent=base, files={"c": "1"})
    assert [commit.sha for commit in repository.log("ours")] == [second, base]
    for call in "reset_branch", "delete_branch":
        with pytest.raises(GitError, match=r"\[conflict\]"):
            git(call, branch="ours", lease=first, parent=base, files={"c": "2"})
    assert repository.tip("ours") == second
    git("delete_branch", branch="ours", lease=second)
    assert (repository.tip("ours"), repository.tip()) == (None, base)


def test_what_was_last_seen_of_the_branch_is_not_trusted(git, repository):
    repository.commit({"a": "1"})
    git("read_branch")
    repository.commit({"a": "theirs"})
    assert git("commit", files={"a": "1"})["pushed"]
    repository.commit({"log": ""})
    assert git("commit", append_to="log", read=["a"])["files"] == {"a": "1"}


@pytest.mark.parametrize("git", GIT_SERVERS, indirect=True)
def test_a_hook_that_refuses_is_quoted_and_not_tried_again(git, repository):
    before = repository.commit({"a": "1"})
    repository.set_hook("pre-receive", "echo >>tries; echo 'main is protected' >&2; exit 1")
    with pytest.raises(GitError, match=r"\[forbidden\].*hook declined.*main is protected"):
        git("commit", files={"a": "2"})
    assert repository.tip() == before
    assert (repository.path / "tries").read_text() == "\n"


def test_a_refusal_ends_even_though_the_branch_keeps_moving(http, git_http, repository):
    repository.set_hook("pre-receive", "exit 1")
    numbers = itertools.count()

    def move_the_branch(request):
        if request.kind == "pushes":
            repository.commit({"n": str(next(numbers))})

    git_http.after = move_the_branch
    with pytest.raises(GitError, match="hook declined"):
        http("commit", files={"a": "1"})
    assert git_http.counts["pushes"] == 4


def test_keeps_file_modes_and_refuses_to_write_through_a_link(http, repository):
    repository.commit({"real/a": "1", "link": Symlink("real")})
    script = "commit refs/heads/main\ncommitter C <c@example.invalid> 0 +0000\ndata 0\n"
    script += "from refs/heads/main^0\nM 100755 inline run.sh\ndata 0\n\n"
    repository.git("fast-import", "--quiet", stdin=script.encode())
    assert http("commit", files={"run.sh": "new"}, read=["link/a"])["files"] == {"link/a": "1"}
    assert repository.git("ls-tree", "HEAD", "run.sh").startswith("100755")
    with pytest.raises(GitError, match=r"\[invalid\].*symbolic link"):
        http("commit", files={"link/a": "2"})


def test_a_lost_race_is_decided_again_on_the_new_tip(http, git_http, repository):
    repository.commit({"log": ""})

    def push_first(request):
        if request.kind == "pushes" and git_http.counts["pushes"] == 1:
            repository.commit({"log": "theirs\n"})

    git_http.before = push_first
    assert http("commit", append_to="log")["calls"] == 2
    assert repository.read("log") == "theirs\nline\n"


def test_waits_for_a_locked_ref(http, git_http, repository):
    repository.commit({"a": "1"})
    lock = repository.path / "refs/heads/main.lock"
    lock.touch()
    git_http.after = lambda request: lock.unlink(True) if request.kind == "pushes" else None
    assert http("commit", files={"a": "2"})["calls"] == 2
    assert repository.read("a") == "2"


def test_outlasts_a_host_whose_storage_falters(http, git_http, repository):
    repository.commit({"a": "1"})

    def packet(data):
        return b"%04x%s" % (len(data) + 4, data)

    report = packet(b"unpack ok\n") + packet(b"ng refs/heads/main failure\n") + b"0000"
    reply = packet(b"\2fatal error in commit_refs\n") + packet(b"\1" + report) + b"0000"
    git_http.before = lambda request: (
        Response(200, reply) if request.kind == "pushes" and git_http.counts["pushes"] < 4 else None
    )
    assert http("commit", files={"a": "2"})["pushed"]
    assert (repository.read("a"), git_http.counts["pushes"]) == ("2", 4)


@pytest.mark.parametrize("fault", [Fault.LOST_REPLY, Fault.TRUNCATE, Fault.RESET])
def test_a_broken_push_makes_exactly_one_commit(lab, http, git_http, repository, fault):
    repository.commit({"log": ""})
    proxy = lab.faulty_git(git_http)
    proxy.inject(fault, is_push, times=2)
    assert http("commit", url=f"{proxy.url}/fleet.git", append_to="log")["pushed"]
    assert proxy.injected
    assert repository.read("log") == "line\n"


def test_a_push_with_no_reply_is_found_behind_later_commits(lab, http, git_http, repository):
    repository.commit({"log": ""})
    proxy = lab.faulty_git(git_http)
    proxy.inject(Fault.LOST_REPLY, is_push)

    def commit_on_top(request):
        if request.kind == "pushes":
            repository.commit({"theirs": str(git_http.counts["pushes"])})

    git_http.after = commit_on_top
    done = http("commit", url=f"{proxy.url}/fleet.git", append_to="log")
    assert done["pushed"]
    assert repository.git("show", f"{done['commit']}:log") == repository.read("log") == "line\n"


def test_a_push_that_never_arrived_needs_no_history(lab, http, git_http, repository):
    repository.commit({"log": ""})
    repository.commit({"theirs": ""})
    proxy = lab.faulty_git(git_http)
    proxy.inject(Fault.SERVER_ERROR, is_push)
    assert http("commit", url=f"{proxy.url}/fleet.git", append_to="log")["calls"] == 2
    assert git_http.counts["fetches"] == 1


def test_commits_through_random_faults(lab, http, git_http, repository):
    repository.commit({"log": ""})
    proxy = lab.faulty_git(git_http)
    faults = Fault.RESET, Fault.SERVER_ERROR, Fault.TRUNCATE, Fault.LOST_REPLY
    proxy.randomize(seed=1, rate=0.2, faults=faults)
    for round_number in range(8):
        repository.commit({"theirs": str(round_number)})
        http("commit", url=f"{proxy.url}/fleet.git", append_to="log")
    assert len(proxy.injected) > 3
    assert repository.read("log") == "line\n" * 8


def test_twenty_processes_race_a_busy_colleague_and_lose_nothing(lab, git_http, repository):
    theirs = [repository.commit({"log": ""})]
    finished = threading.Event()

    def commit_every_second():
        while not finished.wait(1):
            # On a machine so loaded that one push takes over a second, no client could ever win.
            if len(theirs) > 3 and repository.tip() == theirs[-1]:
                continue
            try:
                theirs.append(repository.commit({"theirs": str(len(theirs))}))
            except ProgramError:  # the colleague can lose a race too
                continue

    colleague = threading.Thread(target=commit_every_second)
    colleague.start()
    cache = lab.folder("cache")
    try:
        runs = [GitDriver(lab, access_to(git_http, repository), cache=cache) for _ in range(20)]
        for number, run in enumerate(runs):
            run.send("commit", files={f"clusters/{number}/a": "1"}, append_to="log")
        ours = [run.receive()["commit"] for run in runs]
    finally:
        finished.set()
        colleague.join()
    assert {commit.sha for commit in repository.log()} == {*ours, *theirs}
    assert repository.read("log") == "line\n" * 20
