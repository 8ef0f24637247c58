"""Which files source-controller leaves out of an artifact.

The syntax is Git's, but the meaning is not: each path is judged alone, by the last rule that
matches it or a folder above it. So "!" brings back a file from a folder that is excluded.
"""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

Parts = tuple[str, ...]

_ALWAYS = ".git/ .gitignore .gitmodules .gitattributes"
_UNLESS_THERE_ARE_RULES = (
    "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .travis.yml "
    ".gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml "
    "codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml"
)


@dataclass(frozen=True)
class _Rule:
    folder: Parts  # where its .sourceignore is
    pattern: str
    keeps: bool

    def matches(self, path: Parts, is_folder: bool) -> bool:
        if path[: len(self.folder)] != self.folder:
            return False
        names, reached, may_skip = path[len(self.folder) :], 0, False
        pattern = self.pattern.removesuffix("/")
        globs = pattern.split("/") if "/" in pattern else ["**", pattern.replace("**", "*")]
        for glob in filter(None, globs):
            if glob == "**":
                may_skip = True
                continue
            candidates = range(reached, len(names))[: None if may_skip else 1]
            found = [index for index in candidates if _fits(names[index], glob)]
            if not found or "**" in glob:
                return False
            reached, may_skip = found[0] + 1, False
        ends_at_a_file = reached == len(names) and not is_folder
        return reached > 0 and not (self.pattern.endswith("/") and ends_at_a_file)


@functools.lru_cache(maxsize=4096)
def _fits(name: str, glob: str) -> bool:
    return fnmatchcase(name, re.sub(r"\\(.)", r"[\1]", glob.replace("[^", "[!")))


def _parse(text: str, folder: Parts = ()) -> Iterator[_Rule]:
    for line in text.splitlines():
        if line.strip() and not line.startswith("#"):
            yield _Rule(folder, line.removeprefix("!").rstrip(" "), line.startswith("!"))


def remove_ignored(root: Path, ignore: str) -> None:
    """Also removes symbolic links. A folder that no rule excludes stays, even if it is empty."""
    paths = sorted(root.rglob("*"))
    rules = [
        rule
        for folder in [root, *paths]
        if not folder.is_symlink() and (file := folder / ".sourceignore").is_file()
        for rule in _parse(file.read_text(), folder.relative_to(root).parts)
    ]
    rules += _parse(ignore)
    defaults = _ALWAYS if rules else f"{_ALWAYS} {_UNLESS_THERE_ARE_RULES}"
    last_first = [*_parse(defaults.replace(" ", "\n")), *rules][::-1]
    for path in reversed(paths):
        parts, is_folder = path.relative_to(root).parts, path.is_dir()
        kept = next((rule.keeps for rule in last_first if rule.matches(parts, is_folder)), True)
        if path.is_symlink() or not (kept or is_folder):
            path.unlink()
        elif not kept and not any(path.iterdir()):
            path.rmdir()
