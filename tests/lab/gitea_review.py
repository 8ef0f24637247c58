"""What a reviewer does to a repository on Gitea, through its API."""

import base64
from collections.abc import Mapping
from typing import Any

from lab.gitea import Gitea
from lab.repository import Repository
from lab.waiting import wait_until

PullRequest = dict[str, Any]


class Reviewer:
    """Makes a repository in which only the owner may push to `main`, and a user who proposes."""

    def __init__(self, gitea: Gitea, name: str, files: Mapping[str, str], **rules: object) -> None:
        self._gitea = gitea
        self._path = f"/repos/{gitea.username}/{name}"
        self.repository: Repository = gitea.create_repository(name, with_readme=True)
        if files:
            self.commit(files)
        pushers = {"enable_push_whitelist": True, "push_whitelist_usernames": [gitea.username]}
        gitea.protect_branch(self.repository, "main", enable_push=True, **pushers, **rules)
        self.robot = f"{name}-robot"
        login = {"username": self.robot, "password": gitea.password, "must_change_password": False}
        gitea.api("POST", "/admin/users", login | {"email": f"{self.robot}@example.invalid"})
        self.api("PUT", f"/collaborators/{self.robot}", {"permission": "write"})

    def git_settings(self, **pull_request: object) -> dict[str, Any]:
        """A provider's `git` object, for the user who may propose."""
        http = {"username": self.robot, "password": self._gitea.password}
        return {
            "url": self._gitea.http_url_of(self.repository),
            "http": http | {"allow_insecure_http": True},
            "pull_request": {"host": "gitea", **pull_request},
        }

    def token(self, *scopes: str) -> str:
        settings = {"name": " ".join(scopes), "scopes": scopes}
        return str(self._gitea.api("POST", f"/users/{self.robot}/tokens", settings)["sha1"])

    def api(self, method: str, path: str, body: object = None) -> Any:
        return self._gitea.api(method, self._path + path, body)

    def requests(self, state: str = "all") -> list[PullRequest]:
        """Oldest first."""
        return list(self.api("GET", f"/pulls?state={state}&sort=oldest"))

    def wait_for_request(self, saying: str = "") -> PullRequest:
        """The one open request, once its body has that text."""

        def found() -> list[PullRequest]:
            return [pull for pull in self.requests("open") if saying in pull["body"]]

        (pull,) = wait_until(found, f"a pull request that says {saying!r}")
        return pull

    def merge(self, pull: PullRequest, style: str = "merge") -> None:
        def merged() -> bool:
            try:
                self.api("POST", f"/pulls/{pull['number']}/merge", {"Do": style})
            except RuntimeError as refusal:
                if "try again later" not in str(refusal):  # Gitea is still testing the merge
                    raise
                return False
            return True

        wait_until(merged, "Gitea to merge the request")

    def set_state(self, pull: PullRequest, state: str) -> None:
        self.api("PATCH", f"/pulls/{pull['number']}", {"state": state})

    def report_check(self, pull: PullRequest, name: str, state: str) -> None:
        commit = self.repository.tip(pull["head"]["ref"])
        self.api("POST", f"/statuses/{commit}", {"context": name, "state": state})

    def commit(self, files: Mapping[str, str | None], branch: str = "main") -> str:
        """Writes the files (None deletes one) and returns the hash."""
        present = self.repository.paths(branch)
        changes = []
        for path, text in files.items():
            change = {"path": path, "operation": "create"}
            if path in present:
                blob = self.repository.git("rev-parse", f"{branch}:{path}").strip()
                change |= {"operation": "delete" if text is None else "update", "sha": blob}
            changes.append(change | {"content": base64.b64encode((text or "").encode()).decode()})
        reply = self.api("POST", "/contents", {"branch": branch, "files": changes})
        return str(reply["commit"]["sha"])
