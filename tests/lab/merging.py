"""Merges one branch of a bare repository into another, in each of the ways that hosts do."""

from typing import Literal

from lab.repository import Repository

Method = Literal["merge", "squash", "rebase"]


def merge(repository: Repository, head: str, base: str, method: Method) -> str:
    """Returns the new tip of `base`. A conflict raises ProgramError and changes nothing."""

    def git(*args: str) -> str:
        return repository.git(*args).strip()

    def commit(theirs: str, message: str, *parents: str) -> str:
        tree = git("merge-tree", "--write-tree", old, theirs)
        return git("commit-tree", tree, "-m", message, *(f"-p{parent}" for parent in parents))

    old, tip = git("rev-parse", f"refs/heads/{base}", f"refs/heads/{head}").split()
    if method == "merge":
        new = commit(tip, f"Merge {head}", old, tip)
    elif method == "squash":
        new = commit(tip, f"Squash {head}", old)
    else:
        new = old
        for original in git("rev-list", "--reverse", "--no-merges", f"{old}..{tip}").split():
            new = commit(original, git("log", "-1", "--format=%B", original), new)
    git("update-ref", f"refs/heads/{base}", new, old)
    return new
