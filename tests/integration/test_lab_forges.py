"""The mocks of GitHub and GitLab: their merges, and the check against the hosts' descriptions."""

import http.client
import json
from contextlib import closing
from dataclasses import replace

import pytest

from lab.forge_descriptions import description_of
from lab.github_mock import GitHubMock
from lab.gitlab_mock import GitLabMock, commands_in
from lab.merging import merge
from lab.processes import LOOPBACK
from lab.programs import ProgramError

PULLS = "/api/v3/repos/acme/fleet/pulls"
REQUESTS = "/api/v4/projects/acme%2Ffleet/merge_requests"
ENABLE = {
    "query": "mutation($input: EnablePullRequestAutoMergeInput!) {"
    " enablePullRequestAutoMerge(input: $input) { clientMutationId } }",
    "variables": {"input": {"pullRequestId": "PR_1", "mergeMethod": "SQUASH"}},
}
READ = {
    "query": "query($owner: String!, $name: String!, $number: Int!) {"
    " repository(owner: $owner, name: $name) { pullRequest(number: $number) {"
    " mergeStateStatus isInMergeQueue } } }",
    "variables": {"owner": "acme", "name": "fleet", "number": 1},
}
PULL = {"head": "topic", "base": "main", "title": "Hello"}
REQUEST = {"source_branch": "topic", "target_branch": "main", "title": "Hello"}

# The acceptance tests check the calls that succeed in an apply. These add the mocks' refusals.
CALLS = {
    GitHubMock: [
        ("POST", PULLS, PULL, 201),
        ("POST", PULLS, PULL, 422),
        ("POST", PULLS, PULL | {"base": "missing"}, 422),
        ("GET", f"{PULLS}?state=open", None, 200),
        ("POST", "/api/graphql", READ, 200),
        ("POST", "/api/graphql", ENABLE, 200),
        ("PUT", f"{PULLS}/1/merge", {"sha": "1" * 40}, 409),
        ("PUT", f"{PULLS}/1/merge", {"merge_method": "squash"}, 200),
        ("PUT", f"{PULLS}/1/merge", {"merge_method": "squash"}, 405),
        ("GET", f"{PULLS}/2", None, 404),
    ],
    GitLabMock: [
        ("POST", REQUESTS, REQUEST, 201),
        ("POST", REQUESTS, REQUEST, 409),
        ("GET", f"{REQUESTS}?state=opened", None, 200),
        ("PUT", f"{REQUESTS}/1/merge", {"auto_merge": True}, 405),
        ("PUT", f"{REQUESTS}/1/merge", {"sha": "1" * 40}, 409),
        ("PUT", f"{REQUESTS}/1/merge", {}, 200),
        ("GET", f"{REQUESTS}/2", None, 404),
    ],
}
# Text in those calls, what it is changed to, and the fault that the check must then find.
MISTAKES = {
    GitHubMock: [
        ("/pulls", "/pull", "operation is not described"),
        ("state=open", "status=open", "parameter status is not described"),
        ("state=open", "state=opened", "state may not be 'opened'"),
        ('"head": "topic", ', "", "request.head is missing"),
        ('"squash"', '"SQUASH"', "request.merge_method may not be"),
        ('"html_url"', '"web_url"', "reply[].web_url is not described"),
        ('{"id": 1}', '{"id": "1"}', "reply.base.repo.id is no integer"),
        ('"Hello"', "null", "reply.title may not be null"),
        ("isInMergeQueue", "isQueued", "PullRequest.isQueued is not described"),
        ("Int!", "String!", "pullRequest(number) takes Int!"),
        ('"CLEAN"', '"clean"', "is no MergeStateStatus!"),
        ("pullRequestId", "id", "$input.pullRequestId: None is no ID!"),
    ],
    GitLabMock: [
        ("state=opened", "state=open", "state may not be 'open'"),
        ('"auto_merge"', '"automerge"', "request.automerge is not described"),
        ('"has_conflicts"', '"has_conflict"', "reply.has_conflict is not described"),
        ('"iid": 1', '"iid": "1"', "reply.iid is no integer"),
    ],
}


@pytest.fixture
def repository(lab):
    """Its two branches have both moved on since they parted."""
    repository = lab.repository("acme/fleet")
    repository.commit({"a": "1"}, "First")
    repository.create_branch("topic")
    repository.commit({"b": "2"}, "Second", branch="topic")
    repository.commit({"b": "3"}, "Third", branch="topic")
    repository.commit({"c": "4"}, "Meanwhile")
    return repository


@pytest.mark.parametrize(("method", "commits"), [("merge", 5), ("squash", 3), ("rebase", 4)])
def test_each_method_gives_the_same_files_and_its_own_history(repository, method, commits):
    merge(repository, "topic", "main", method)
    assert repository.files() == {"a": "1", "b": "3", "c": "4"}
    history = [commit.sha for commit in repository.log()]
    assert (len(history), repository.tip("topic") in history) == (commits, method == "merge")


def test_a_conflict_is_not_merged(repository):
    tip = repository.commit({"b": "other"})
    with pytest.raises(ProgramError, match="CONFLICT"):
        merge(repository, "topic", "main", "squash")
    assert repository.tip() == tip


def test_gitlabs_commands_are_found_where_it_would_find_them():
    text = "````text\n/lock\nfixes #1\n```\n/merge\n /close\n````"
    assert commands_in(text) == ["/merge", "fixes #1"]


def with_mistake(call, old, new):
    def change(raw):
        return raw.replace(old.encode(), new.encode())

    path, _, query = call.request.target.replace(old, new).partition("?")
    request = replace(call.request, path=path, query=query, body=change(call.request.body))
    response = replace(call.response, body=change(call.response.body))
    return replace(call, request=request, response=response)


@pytest.mark.parametrize("mock", CALLS)
def test_the_mock_fits_the_description_and_a_mistake_does_not(lab, git_http, repository, mock):
    description = description_of(mock.kind) or pytest.skip(f"no description of {mock.kind}")
    host = lab.own(mock(git_http, repository))
    headers = {"Authorization": f"Bearer {host.token}", "User-Agent": "test"}
    for method, target, body, status in CALLS[mock]:
        with closing(http.client.HTTPConnection(LOOPBACK, host.port, timeout=60)) as connection:
            connection.request(method, target, None if body is None else json.dumps(body), headers)
            assert connection.getresponse().status == status, (method, target)
    assert description.faults(host.calls, mock.prefix) == []

    for old, new, fault in MISTAKES[mock]:
        calls = [with_mistake(call, old, new) for call in host.calls]
        assert fault in "\n".join(description.faults(calls, mock.prefix))
    teapot = replace(host.calls[0], response=replace(host.calls[0].response, status=418))
    assert "status 418 is not described" in description.faults([teapot], mock.prefix)[0]
