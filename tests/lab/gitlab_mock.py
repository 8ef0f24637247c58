"""A mock of GitLab's API for merge requests."""

import re
from urllib.parse import quote

from lab.forge_mock import ForgeMock, Json, Pull, reply
from lab.git_http import GitHttpServer
from lab.merging import Method
from lab.repository import Repository
from lab.web import Request, Response

_CLOSING = re.compile(r"\b(?:clos|fix|resolv|implement)(?:e|es|ed|s|ing)?:? +#\d+", re.IGNORECASE)


def commands_in(description: str) -> list[str]:
    """The quick actions and closing phrases that some version of GitLab would act on.

    Closing phrases count even in code. In older versions, any line of three backticks ends a block.
    """
    text = description.replace("\r", "")
    prose = re.sub(r"^```.+?\n```$", "", text, flags=re.MULTILINE | re.DOTALL)
    return re.findall(r"^/\w+", prose, re.MULTILINE) + _CLOSING.findall(text)


class GitLabMock(ForgeMock):
    """`method` is the project's way of merging. A project with no `checks` has no pipelines.

    The next `early_refusals` requests to merge get 405, as they do just after a request is opened.
    """

    kind = "gitlab"
    prefix = ""
    routes = (
        ("GET", "/merge_requests", "_list"),
        ("POST", "/merge_requests", "_open"),
        ("GET", r"/merge_requests/(\d+)", "_get"),
        ("PUT", r"/merge_requests/(\d+)", "_edit"),
        ("PUT", r"/merge_requests/(\d+)/merge", "_merge_request"),
        ("GET", r"/repository/commits/\w+/statuses", "_statuses"),
    )

    def __init__(self, git: GitHttpServer, repository: Repository) -> None:
        self.method: Method = "merge"
        self.early_refusals = 0
        super().__init__(git, repository)

    def page_of(self, pull: Pull) -> str:
        return f"{self.url}/{self.repository.name}/-/merge_requests/{pull.number}"

    def _answer(self, request: Request) -> Response:
        if not (right := self._right_of(request)):
            return reply(401, {"message": "401 Unauthorized"})
        if request.method != "GET" and right != "write":
            return reply(403, {"error": "insufficient_scope", "scope": "api"})
        path = f"/api/v4/projects/{quote(self.repository.name, safe='')}"
        return self._route(request, path) or reply(404, {"message": "404 Not found"})

    def _summary(self, pull: Pull) -> Json:
        status = "not_approved" if self.blocked else "mergeable"
        return {
            "iid": pull.number,
            "web_url": self.page_of(pull),
            "state": "opened" if pull.state == "open" else pull.state,
            "title": pull.title,
            "description": pull.body or None,
            "labels": sorted(pull.labels),
            "source_branch": pull.head,
            "target_branch": pull.base,
            "source_project_id": 1 + pull.number * pull.from_fork,
            "target_project_id": 1,
            "sha": self._commit_of(pull),
            "has_conflicts": False,
            "detailed_merge_status": status if pull.state == "open" else "not_open",
            "merge_when_pipeline_succeeds": bool(pull.auto_merge),
        }

    def _details(self, pull: Pull) -> Json:
        summary = self._summary(pull)
        status = "success" if all(self.checks.values()) else "failed"
        pipeline = {"sha": summary["sha"], "ref": pull.head, "status": status}
        return summary | {"head_pipeline": pipeline if self.checks else None}

    def _list(self, request: Request, query: Json) -> Response:
        pulls = [p for p in reversed(self.pulls) if query.get("source_branch") in (None, p.head)]
        state = query.get("state", "all")
        found = [each for each in map(self._summary, pulls) if state in ("all", each["state"])]
        return reply(200, *self._page(request, found, 20))

    def _open(self, request: Request, fields: Json) -> Response:
        head, base = fields["source_branch"], fields["target_branch"]
        if other := self._duplicate_of(head, base):
            message = f"Another open merge request already exists: !{other.number}"
            return reply(409, {"message": [message]})
        pull = self.add_pull(head, base, title=fields["title"], body=fields.get("description", ""))
        return reply(201, self._details(pull))

    def _get(self, request: Request, query: Json, pull: Pull) -> Response:
        return reply(200, self._details(pull))

    def _edit(self, request: Request, fields: Json, pull: Pull) -> Response:
        pull.title = fields.get("title", pull.title)
        pull.body = fields.get("description", pull.body)
        pull.base = fields.get("target_branch", pull.base)
        pull.labels.update(fields.get("add_labels", ()))
        if fields.get("state_event") == "close" and pull.state == "open":
            pull.state = "closed"
        return reply(200, self._details(pull))

    def _merge_request(self, request: Request, fields: Json, pull: Pull) -> Response:
        """As in the versions that refuse auto-merge when there is no pipeline and no block."""
        waits = fields.get("auto_merge") or fields.get("merge_when_pipeline_succeeds")
        has_passed = bool(self.checks) and all(self.checks.values())
        is_allowed = (self.blocked or has_passed) if waits else not self.blocked
        if self.early_refusals or pull.state != "open" or not is_allowed:
            self.early_refusals = max(self.early_refusals - 1, 0)
            return reply(405, {"message": "405 Method Not Allowed"})
        if fields.get("sha") not in (None, self._commit_of(pull)):
            return reply(409, {"message": "SHA does not match HEAD of source branch"})
        if self.blocked:
            pull.auto_merge = self.method
        else:
            self.merge(pull, self.method)
        return reply(200, self._details(pull))

    def _statuses(self, request: Request, query: Json) -> Response:
        statuses = [
            {"name": name, "status": "success" if passed else "failed", "allow_failure": False}
            for name, passed in self.checks.items()
        ]
        return reply(200, *self._page(request, statuses, 20))
