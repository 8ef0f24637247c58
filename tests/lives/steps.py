"""What people do in a life, as data that can be printed, left out and replayed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from lives.files import File, Object
from lives.settings import Place, Settings


class Manner(StrEnum):
    PLAIN = "applies"
    IMPORT = "imports and applies"
    REPLACE = "applies with -replace"
    CREATE_FIRST = "applies with -replace and create_before_destroy"
    RENAME = "renames the resource and applies"


class Kill(StrEnum):
    BEFORE_PUSH = "before its push"
    AFTER_PUSH = "after its push"
    ROOT = "when a Kustomization changes"
    SOURCE = "when the root source changes"
    CONTROLLER = "when a Deployment changes"


class Mistake(StrEnum):
    """A change to the root's spec after which Flux can apply nothing, not even the revert."""

    INVALID_PATCH = "a patch that makes a workload invalid"
    MISSING_VARIABLES = (
        "substituteFrom for a missing ConfigMap, and Ctrl-C once the root has failed"
    )


class Halt(StrEnum):
    """How someone pauses Flux in the cluster, with no commit."""

    SUSPEND_ROOT = "suspends the root Kustomization"
    SUSPEND_SOURCE = "suspends the root source"
    STOP_KUSTOMIZE = "scales kustomize-controller to zero"
    STOP_SOURCE = "scales source-controller to zero"


class Method(StrEnum):
    MERGE = "merges"
    SQUASH = "squashes"
    REBASE = "rebases"


class Stop(StrEnum):
    """How a command's wait for a merge ends when nobody merges."""

    TIMEOUT = "times out"
    CTRL_C = "gets Ctrl-C"
    KILL = "is killed"


@dataclass(frozen=True)
class Review:
    """What happens while a command waits for the merge of its request."""

    ending: Method | Stop = Method.MERGE
    note: str = ""  # the path of a file that the reviewer first commits to the request's branch
    wakes_flux: bool = False  # Flux fetches right after the merge, as it would with a receiver

    def __str__(self) -> str:
        first = f"; a reviewer commits {self.note} to the request" * bool(self.note)
        if isinstance(self.ending, Stop):
            return f"{first}; it {self.ending} with no merge"
        then = ", and Flux fetches at once" * self.wakes_flux
        return f"{first}; a reviewer {self.ending} any request{then}"


def _killed(kill: Kill | None) -> str:
    return f"; killed {kill}, Flux resumed by hand, and run again" if kill else ""


@dataclass(frozen=True)
class Apply:
    """The changes are taken back if they are refused. `allow_prune` lasts for one apply."""

    state: str
    changes: Mapping[str, Any] = field(default_factory=dict)
    manner: Manner = Manner.PLAIN
    kill: Kill | None = None
    mistake: Mistake | None = None  # in an apply that comes first, and fails
    has_slow_fetch: bool = False  # the source keeps the old revision for a while after the push
    review: Review | None = None

    def settings(self, before: Settings) -> Settings:
        return replace(replace(before, allow_prune=False), **self.changes)

    def __str__(self) -> str:
        changes = ", ".join(f"{name}={value!r}" for name, value in self.changes.items())
        first = f"applies {self.mistake}, reverts it, and " if self.mistake else ""
        how = "; Git is slow to answer the cluster" * self.has_slow_fetch + _killed(self.kill)
        return (
            f"{self.state} {first}{self.manner}: {changes or 'no change'}{how}{self.review or ''}"
        )


@dataclass(frozen=True)
class Destroy:
    state: str
    cluster: int | None = None  # where the kubeconfig points, if not where it last did
    kill: Kill | None = None
    review: Review | None = None

    def settings(self, before: Settings) -> Settings:
        return before if self.cluster is None else replace(before, cluster=self.cluster)

    def __str__(self) -> str:
        where = "" if self.cluster is None else f" with the kubeconfig on cluster {self.cluster}"
        return f"{self.state} destroys{where}{_killed(self.kill)}{self.review or ''}"


@dataclass(frozen=True)
class Merge:
    """Of a request that a command left open. No provider is running."""

    method: Method
    deletes_branch: bool = False

    def __str__(self) -> str:
        then = ", and deletes its branch" * self.deletes_branch
        return f"a reviewer {self.method} the open request{then}"


@dataclass(frozen=True)
class LoseState:
    state: str

    def __str__(self) -> str:
        return f"{self.state} loses its state"


@dataclass(frozen=True)
class Commit:
    branch: str
    files: Mapping[str, File | None]  # None deletes

    def __str__(self) -> str:
        files = "; ".join(f"{path}: {file or 'deleted'}" for path, file in self.files.items())
        return f"a colleague commits to {self.branch}: {files}"


@dataclass(frozen=True)
class Copy:
    """Makes the user's files at `target` the same as at `source`, to prepare a move."""

    source: Place
    target: Place
    with_flux_listing: bool = True

    def __str__(self) -> str:
        but = "" if self.with_flux_listing else ", but for Flux's kustomization.yaml"
        return f"a colleague copies the user's files from {self.source} to {self.target}{but}"


@dataclass(frozen=True)
class BadMerge:
    place: Place

    def __str__(self) -> str:
        return f"a colleague deletes Flux's directory from {self.place}"


@dataclass(frozen=True)
class ByHand:
    cluster: int
    object: Object

    def __str__(self) -> str:
        return f"a colleague creates {self.object} in cluster {self.cluster}"


@dataclass(frozen=True)
class EditFlux:
    """Changes one setting in the text of Flux's generated files."""

    place: Place
    setting: str
    value: Any

    def __str__(self) -> str:
        return f"a colleague commits {self.setting}={self.value!r} to Flux's files in {self.place}"


@dataclass(frozen=True)
class Pause:
    cluster: int
    halt: Halt

    def __str__(self) -> str:
        return f"a colleague {self.halt} in cluster {self.cluster}"


@dataclass(frozen=True)
class Hotfix:
    """A change to one of Flux's own objects, which the root's next reconcile would undo."""

    cluster: int

    def __str__(self) -> str:
        return f"a colleague patches the GitRepository's interval in cluster {self.cluster}"


@dataclass(frozen=True)
class Resume:
    cluster: int

    def __str__(self) -> str:
        return f"a colleague resumes Flux by hand in cluster {self.cluster}"


Incident = Pause | Hotfix | Resume
GitChange = Commit | Copy | BadMerge | EditFlux
Action = Apply | Destroy | LoseState | ByHand | GitChange | Incident | Merge


@dataclass(frozen=True)
class Step:
    kind: str  # its row in the tally
    action: Action
