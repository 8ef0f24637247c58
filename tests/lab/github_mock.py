"""A mock of GitHub Enterprise Server's API for pull requests."""

import json
from typing import Any

from lab.forge_mock import ForgeMock, Json, Pull, reply
from lab.git_http import GitHttpServer
from lab.github_app import GitHubAppServer
from lab.graphql_query import Selection, parse_operation
from lab.merging import Method
from lab.repository import Repository
from lab.web import Exchange, Request, Response

_METHODS: dict[str, Method] = {"MERGE": "merge", "SQUASH": "squash", "REBASE": "rebase"}
_NO_RIGHT = "Resource not accessible by personal access token"


def _error(status: int, message: str, *errors: Json, needs: str = "") -> Response:
    body: Json = {"message": message, "documentation_url": "https://docs.invalid"}
    headers = {"X-Accepted-GitHub-Permissions": needs} if needs else {}
    return reply(status, body | ({"errors": errors} if errors else {}), headers)


def _select(value: Any, selection: Selection) -> Any:
    if value is None or not selection:
        return value
    return {name: _select(value[name], part.selection) for name, part in selection.items()}


class _RefusedError(Exception):
    """A GraphQL error, which comes with the status 200."""


class GitHubMock(ForgeMock):
    """Also issues and accepts the tokens of `app`, once that is set.

    `methods` are the ways of merging that the repository allows. With `has_queue`, a request that
    is ready waits in `queue` until the test merges it. A check whose name has a slash is a commit
    status, and any other is a check run.
    """

    kind = "github"
    prefix = "/api/v3"
    routes = (
        ("GET", "/pulls", "_list"),
        ("POST", "/pulls", "_open"),
        ("GET", r"/pulls/(\d+)", "_get"),
        ("PATCH", r"/pulls/(\d+)", "_edit"),
        ("PUT", r"/pulls/(\d+)/merge", "_merge_now"),
        ("POST", r"/issues/(\d+)/labels", "_add_labels"),
        ("GET", r"/commits/\w+/check-runs", "_check_runs"),
        ("GET", r"/commits/\w+/status", "_statuses"),
    )

    def __init__(self, git: GitHttpServer, repository: Repository) -> None:
        self.app: GitHubAppServer | None = None
        self.methods: set[Method] = set(_METHODS.values())
        self.has_queue = False
        self.queue: list[Pull] = []
        super().__init__(git, repository)

    def page_of(self, pull: Pull) -> str:
        return f"{self.url}/{self.repository.name}/pull/{pull.number}"

    def serve(self, request: Request, exchange: Exchange) -> None:
        if self.app and request.path.startswith("/api/v3/app/"):
            self.app.serve(request, exchange)
        else:
            super().serve(request, exchange)

    def _answer(self, request: Request) -> Response:
        if not request.headers.get("User-Agent"):
            return _error(403, "Please make sure your request has a User-Agent header")
        if not (right := self._right_of(request, self.app.tokens if self.app else ())):
            return _error(401, "Bad credentials")
        if (request.method, request.path) == ("POST", "/api/graphql"):
            return self._graphql(json.loads(request.body), right)
        if request.method != "GET" and right != "write":
            return _error(403, _NO_RIGHT, needs="pull_requests=write")
        path = f"/api/v3/repos/{self.repository.name}"
        return self._route(request, path) or _error(404, "Not Found")

    def _merge_state(self) -> str:
        return "BLOCKED" if self.blocked else "CLEAN" if all(self.checks.values()) else "UNSTABLE"

    def _summary(self, pull: Pull) -> Json:
        return {
            "number": pull.number,
            "html_url": self.page_of(pull),
            "state": "open" if pull.state == "open" else "closed",
            "merged_at": "2026-01-01T00:00:00Z" if pull.state == "merged" else None,
            "title": pull.title,
            "body": pull.body or None,
            "labels": [{"name": name} for name in sorted(pull.labels)],
            "head": {"ref": pull.head, "repo": {"id": 1 + pull.number * pull.from_fork}},
            "base": {"ref": pull.base, "repo": {"id": 1}},
        }

    def _details(self, pull: Pull) -> Json:
        return self._summary(pull) | {"mergeable_state": self._merge_state().lower()}

    def _list(self, request: Request, query: Json) -> Response:
        """Forks belong to the repository's own organization, so the `head` filter lets them by."""
        owner = self.repository.name.split("/")[0]
        found = [
            summary
            for summary in map(self._summary, reversed(self.pulls))
            if query.get("state", "open") in ("all", summary["state"])
            and query.get("head") in (None, f"{owner}:{summary['head']['ref']}")
        ]
        return reply(200, *self._page(request, found, 30))

    def _open(self, request: Request, fields: Json) -> Response:
        problem = {"resource": "PullRequest", "code": "invalid"}
        for name in "head", "base":
            if not self.repository.tip(f"refs/heads/{fields[name]}"):
                return _error(422, "Validation Failed", problem | {"field": name})
        if self._duplicate_of(fields["head"], fields["base"]):
            problem |= {"code": "custom", "message": "A pull request already exists"}
            return _error(422, "Validation Failed", problem)
        return reply(201, self._details(self.add_pull(**fields)))

    def _get(self, request: Request, query: Json, pull: Pull) -> Response:
        return reply(200, self._details(pull))

    def _edit(self, request: Request, fields: Json, pull: Pull) -> Response:
        for name in "title", "body", "base", *(("state",) if pull.state != "merged" else ()):
            setattr(pull, name, fields.get(name, getattr(pull, name)))
        return reply(200, self._details(pull))

    def _add_labels(self, request: Request, fields: Json, pull: Pull) -> Response:
        pull.labels.update(fields["labels"])
        return reply(200, self._summary(pull)["labels"])

    def _merge_now(self, request: Request, fields: Json, pull: Pull) -> Response:
        method = fields.get("merge_method", "merge")
        if fields.get("sha") not in (None, self._commit_of(pull)):
            return _error(409, "Head branch was modified. Review and try the merge again.")
        if self.has_queue:
            return _error(405, "Changes must be made through the merge queue")
        if self.blocked or pull.state != "open":
            return _error(405, "Pull Request is not mergeable")
        if method not in self.methods:
            return _error(405, f"Merge method {method} is not allowed on this repository")
        return reply(200, {"sha": self.merge(pull, method), "merged": True, "message": "Merged"})

    def _check_runs(self, request: Request, query: Json) -> Response:
        runs = [
            {"name": name, "status": "completed", "conclusion": "success" if passed else "failure"}
            for name, passed in self.checks.items()
            if "/" not in name
        ]
        page, headers = self._page(request, runs, 30)
        return reply(200, {"total_count": len(runs), "check_runs": page}, headers)

    def _statuses(self, request: Request, query: Json) -> Response:
        statuses = [
            {"context": name, "state": "success" if passed else "failure"}
            for name, passed in self.checks.items()
            if "/" in name
        ]
        page, headers = self._page(request, statuses, 30)
        return reply(200, {"total_count": len(statuses), "statuses": page}, headers)

    def _graphql(self, body: Json, right: str) -> Response:
        operation, variables = parse_operation(body["query"]), body["variables"]
        (name,) = operation.selection
        try:
            if name == "repository":
                result = self._read_repository(variables)
            elif right != "write":
                raise _RefusedError(_NO_RIGHT)
            else:
                result = self._mutate(name, variables["input"])
        except _RefusedError as refusal:
            return reply(200, {"data": {name: None}, "errors": [{"message": str(refusal)}]})
        return reply(200, {"data": _select({name: result}, operation.selection)})

    def _read_repository(self, variables: Json) -> Json:
        if f"{variables['owner']}/{variables['name']}" != self.repository.name:
            raise _RefusedError("Could not resolve to a Repository")
        pull = self.pulls[variables["number"] - 1]
        return {
            "autoMergeAllowed": True,
            "mergeCommitAllowed": "merge" in self.methods,
            "squashMergeAllowed": "squash" in self.methods,
            "rebaseMergeAllowed": "rebase" in self.methods,
            "pullRequest": {
                "id": f"PR_{pull.number}",
                "headRefOid": self._commit_of(pull),
                "mergeStateStatus": self._merge_state(),
                "isMergeQueueEnabled": self.has_queue,
                "isInMergeQueue": pull in self.queue,
                "autoMergeRequest": pull.auto_merge and {"mergeMethod": pull.auto_merge.upper()},
            },
        }

    def _mutate(self, name: str, fields: Json) -> Json:
        pull = self.pulls[int(fields["pullRequestId"].removeprefix("PR_")) - 1]
        method = _METHODS[fields.get("mergeMethod", "MERGE")]
        if fields.get("expectedHeadOid") not in (None, self._commit_of(pull)):
            raise _RefusedError("Head branch was modified")
        if name == "enqueuePullRequest":
            if self.blocked or not self.has_queue:
                raise _RefusedError("Pull request cannot be added to a merge queue")
            self.queue.append(pull)
        elif not self.blocked:
            raise _RefusedError(f"Pull request is in {self._merge_state().lower()} status")
        elif method not in self.methods and not self.has_queue:
            raise _RefusedError(f"Merge method {method} is not allowed on this repository")
        else:
            pull.auto_merge = method
        return {"clientMutationId": None}
