"""What reading a repository costs, from one run to the next."""

import os
import random
import stat

import pytest

from drivers.git_driver import GitDriver, access_to
from lab.faults import Fault
from lab.programs import bound_by_file_modes, make_read_only

MEBIBYTE = 1 << 20


@pytest.fixture
def files(repository):
    dice = random.Random(1)
    made = {f"apps/{n // 20}/{n}.yaml": dice.randbytes(500).hex() for n in range(400)}
    repository.commit(made)
    return made


@pytest.fixture
def cache(lab):
    return lab.folder("home") / "cache"


@pytest.fixture
def run(lab, git_http, repository, cache):
    """Makes one call in a new process, and counts only that call's requests."""

    def call(name, **arguments):
        git_http.requests.clear()
        return GitDriver(lab, access_to(git_http, repository), cache=cache)(name, **arguments)

    return call


def test_nothing_is_fetched_while_the_branch_is_as_we_left_it(run, git_http, files):
    run("commit", files={"ours": "1"})
    assert run("read_branch", read=["ours", *files])["files"] == {"ours": "1", **files}
    assert (git_http.counts["requests"], git_http.counts["fetches"]) == (1, 0)


def test_a_push_after_a_read_lists_nothing_again(lab, git_http, repository, files):
    git = GitDriver(lab, access_to(git_http, repository))
    git("read_branch")
    git_http.requests.clear()
    git("commit", files={"ours": "1"})
    assert [seen.http.target.rpartition("/")[2] for seen in git_http.requests] == [
        "refs?service=git-receive-pack",
        "git-receive-pack",
    ]


def test_a_push_whose_reply_was_lost_leaves_the_cache_whole(lab, git_http, cache, files):
    proxy = lab.faulty_git(git_http)
    proxy.inject(Fault.LOST_REPLY, lambda request: request.path.endswith("/git-receive-pack"))
    access = {"url": f"{proxy.url}/fleet.git", "username": "git", "password": git_http.password}
    git = GitDriver(lab, access, cache=cache)
    git.at_once([{"call": "commit", "files": {f"{n}/a": str(n)}} for n in range(4)])
    git("commit", files={"last": "1"})
    git_http.requests.clear()
    paths = [f"{n}/a" for n in range(4)]
    assert len(GitDriver(lab, access, cache=cache)("read_branch", read=paths)["files"]) == 4
    assert git_http.counts["fetches"] == 0


def test_a_server_that_has_lost_version_2_is_still_read(run, git_http, repository, files):
    run("read_branch")
    git_http.before = lambda request: request.http.headers.__delitem__("Git-Protocol")
    for requests in 2, 1:
        assert run("read_branch")["commit"] == repository.tip()
        assert git_http.counts["requests"] == requests


@pytest.mark.parametrize("version", [0, 2])
def test_only_what_is_new_is_fetched(run, git_http, repository, files, version):
    if version == 0:
        git_http.before = lambda request: request.http.headers.__delitem__("Git-Protocol")
    run("read_branch")
    assert git_http.counts["bytes_out"] > 200_000
    for n in range(3):
        files["apps/0/0.yaml"] += f"\n{n}"
        repository.commit({"apps/0/0.yaml": files["apps/0/0.yaml"]})
    assert run("read_branch", read=list(files))["files"] == files
    assert git_http.counts["fetches"] == 1
    assert git_http.counts["bytes_out"] < 3000


def test_history_and_other_refs_cost_nothing(run, git_http, repository):
    for n in range(10):
        repository.commit({"a": random.Random(n).randbytes(10_000)})
    tip = repository.commit({"a": "small"})
    refs = "".join(f"create refs/pull/{n}/head {tip}\n" for n in range(200))
    repository.git("update-ref", "--stdin", stdin=refs.encode())
    run("read_branch")
    assert git_http.counts["bytes_out"] < 2000


def test_a_large_file_is_fetched_only_if_it_is_read(run, git_http, repository):
    large = random.Random(1).randbytes(MEBIBYTE).hex()
    repository.commit({"large": large, "small": "1"})
    run("commit", files={"small": "2"})
    assert git_http.counts["bytes_out"] < 3000
    assert run("read_branch", read=["large"])["files"] == {"large": large}
    assert git_http.counts["fetches"] == 1
    repository.commit({"large": large[: MEBIBYTE // 2]})  # sent as a change to the large one
    repository.git("repack", "-adf")
    assert run("read_branch", read=["large"])["files"] == {"large": large[: MEBIBYTE // 2]}


def test_a_filter_that_the_server_forbids_is_dropped(run, git_http, repository, files):
    repository.git("config", "uploadpackfilter.allow", "false")
    assert run("read_branch", read=list(files))["files"] == files
    assert git_http.counts["fetches"] == 2


def test_a_large_file_that_cannot_be_left_out_stays_out_of_memory(lab, git_http, repository):
    repository.git("config", "uploadpack.allowFilter", "false")
    repository.git("config", "core.compression", "0")
    repository.commit({"small": "1"})
    git = GitDriver(
        lab, access_to(git_http, repository), env={"ASAN_OPTIONS": "quarantine_size_mb=1"}
    )
    git("commit", files={"small": "2"})
    git.limit_memory(20 * MEBIBYTE)
    repository.commit({"large": os.urandom(40 * MEBIBYTE)})
    assert git("commit", files={"small": "3"})["pushed"]
    assert git_http.counts["bytes_out"] > 40 * MEBIBYTE


def overwrite_the_middle(path):
    content = path.read_bytes()
    third = len(content) // 3
    path.write_bytes(content[:third] + bytes(third) + content[2 * third :])


@pytest.mark.parametrize("suffix", ["pack", "idx"])
@pytest.mark.parametrize(
    "damage", [overwrite_the_middle, lambda path: os.truncate(path, 20), os.unlink]
)
def test_a_damaged_cache_changes_only_the_speed(
    run, git_http, repository, cache, files, suffix, damage
):
    run("read_branch")
    (victim,) = cache.rglob(f"*.{suffix}")
    victim.chmod(0o600)
    damage(victim)
    files["apps/0/0.yaml"] += "more"
    repository.commit({"apps/0/0.yaml": files["apps/0/0.yaml"]})
    assert run("read_branch", read=list(files))["files"] == files
    assert git_http.counts["fetches"] <= 4
    assert run("read_branch", read=list(files))["files"] == files
    assert git_http.counts["fetches"] == 0


def test_an_unusable_cache_leaves_no_scratch_files(lab, git_http, repository, cache, files):
    cache.write_text("a file, where the folder should be")
    scratch = lab.folder("scratch")
    git = GitDriver(lab, access_to(git_http, repository), cache=cache, env={"TMPDIR": str(scratch)})
    assert git("commit", files={"ours": "1"}, read=list(files))["files"] == files
    assert git_http.counts["fetches"] == 1
    assert not list(scratch.iterdir())


def test_a_read_only_cache_is_still_read(lab, run, git_http, repository, cache, files):
    run("read_branch")
    whole = git_http.counts["bytes_out"]
    make_read_only(cache)
    held = set(cache.rglob("*"))
    files["apps/0/0.yaml"] += "more"
    repository.commit({"apps/0/0.yaml": files["apps/0/0.yaml"]})
    git_http.requests.clear()

    git = GitDriver(lab, access_to(git_http, repository), cache=cache, prefix=bound_by_file_modes())

    assert git("commit", files={"ours": "1"}, read=list(files))["files"] == files
    assert git_http.counts["bytes_out"] < whole / 20
    assert set(cache.rglob("*")) == held


def test_the_cache_is_private_and_holds_no_credential(run, git_http, repository, cache, files):
    url = git_http.url_of(repository).replace("://", f"://git:{git_http.password}@")
    run("commit", url=url, username="", password="", files={"ours": "1"})
    paths = [cache, *cache.rglob("*")]
    assert len(paths) > 5
    for path in paths:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
        assert git_http.password not in str(path)
        assert path.is_dir() or git_http.password.encode() not in path.read_bytes()
