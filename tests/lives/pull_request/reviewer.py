"""A reviewer, who reads, adds to and merges request branches with the git program."""

from pathlib import Path

from lab.programs import ProgramError, run
from lab.repository import Repository
from lives.checks import Rule, Violation
from lives.steps import Method

PREFIX = "terraform-flux/"


class Reviewer:
    """`folder` is for the reviewer's work tree."""

    def __init__(self, repository: Repository, folder: Path) -> None:
        self._repository = repository
        self._work_tree = folder / "review"

    def branches(self) -> list[str]:
        """The request branches."""
        listing = ("for-each-ref", "--format=%(refname:short)", f"refs/heads/{PREFIX}")
        return self._repository.git(*listing).split()

    def count_commits(self, branch: str, target: str) -> int:
        """How many commits a merge of `branch` would bring to `target`."""
        return int(self._repository.git("rev-list", "--count", f"{target}..{branch}"))

    def merge(self, branch: str, target: str, method: Method) -> None:
        """Never fast-forwards, as a host's buttons do not."""
        commands: dict[Method, list[tuple[str, ...]]] = {
            Method.MERGE: [("merge", "--no-ff", "--no-edit", branch)],
            Method.SQUASH: [("merge", "--squash", branch), ("commit", "--message=Squash")],
            Method.REBASE: [("checkout", "--detach", branch), ("rebase", "--no-ff", target)],
        }
        self._repository.git("worktree", "add", "--detach", str(self._work_tree), target)
        try:
            for command in commands[method]:
                run("git", "-C", self._work_tree, *command)
        except ProgramError as error:
            raise Violation(Rule.ONE_REQUEST, f"{branch} cannot be merged: {error}") from error
        run("git", "-C", self._work_tree, "update-ref", f"refs/heads/{target}", "HEAD")
        self._repository.git("worktree", "remove", "--force", str(self._work_tree))

    def delete(self, branch: str) -> None:
        self._repository.git("update-ref", "-d", f"refs/heads/{branch}")
