"""What people do in the life of a flux_install."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from lives.files import File
from lives.install.settings import Settings
from lives.steps import Halt, Kill, Mistake


class Drift(StrEnum):
    SERVICE = "deletes source-controller's Service"
    SECRET = "deletes the registry's pull Secret"
    TOKEN = "overwrites the token"
    INTERVAL = "patches the root source's interval"
    LOG_LEVEL = "patches kustomize-controller's log level"


@dataclass(frozen=True)
class Stop:
    """The point at which a command is ended early."""

    point: Kill
    is_ctrl_c: bool = False

    def __str__(self) -> str:
        return f"{'interrupted' if self.is_ctrl_c else 'killed'} {self.point}"


@dataclass(frozen=True)
class Bootstrap:
    def __str__(self) -> str:
        return "flux_bootstrap_git bootstraps the branch main"


@dataclass(frozen=True)
class Apply:
    """The changes are taken back if they are refused. `allow_prune` lasts for one apply.

    The first apply after a Bootstrap has a `moved` block. At most one field after `changes` is
    set, apart from `is_reverted`, which goes with `stop`.
    """

    changes: Mapping[str, Any] = field(default_factory=dict)
    stop: Stop | None = None  # the command is then run again
    is_reverted: bool = False  # the changes are taken back before it is run again
    drift: Drift | None = None  # comes first
    halt: Halt | None = None  # a pause, a hotfix and an apply with no change come first
    mistake: Mistake | None = None  # in an apply that comes first, and fails
    is_import: bool = False  # the state is lost first

    def settings(self, before: Settings) -> Settings:
        return replace(replace(before, allow_prune=False), **self.changes)

    def __str__(self) -> str:
        changes = ", ".join(f"{name}={value!r}" for name, value in self.changes.items())
        parts = (
            self.drift and f"a colleague {self.drift}",
            self.halt and f"a colleague {self.halt} and makes a hotfix; an idle apply; a resume",
            self.mistake and f"an apply of {self.mistake}, which is reverted",
            self.is_import and "the state is lost, and an import block is added",
            f"apply: {changes or 'no change'}",
            self.stop and f"{self.stop}, {'reverted, ' * self.is_reverted}and run again",
        )
        return "; ".join(str(part) for part in parts if part)


@dataclass(frozen=True)
class Destroy:
    stop: Stop | None = None

    def __str__(self) -> str:
        return f"destroy; {self.stop}, and run again" if self.stop else "destroy"


@dataclass(frozen=True)
class Push:
    """Points a tag, new or old, at the files of `base` after some changes."""

    number: int
    origin: str
    tag: str
    base: str  # a key of Model.branches
    files: Mapping[str, File | None] = field(default_factory=dict)  # None deletes
    holds_flux: bool = False

    def __str__(self) -> str:
        changes = [f"{path}: {file or 'deleted'}" for path, file in self.files.items()]
        changes += ["Flux's own manifests"] * self.holds_flux
        what = f"{self.base}, with {'; '.join(changes) or 'no change'}"
        return f"push #{self.number} to {self.origin}:{self.tag}: {what}"


Action = Bootstrap | Apply | Destroy | Push


@dataclass(frozen=True)
class Step:
    kind: str  # its row in the tally
    action: Action
