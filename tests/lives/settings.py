"""One state's configuration, and the files that the provider is to write for it."""

import dataclasses
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from lives.files import File, Generated, Listing, Manifest, Object

# What `additional_files` may hold, by file name.
EXTRAS = {
    "notes.yaml": Object("ConfigMap", "notes", "default"),
    "tools.yaml": Object("Namespace", "tools"),
}
GENERATED = ("gotk-components.yaml", "gotk-sync.yaml")


class Mode(StrEnum):
    """The `git_mode` of a life's writers."""

    PUSH = "push"
    PULL_REQUEST = "pull_request"
    SEED = "seed"


class Place(NamedTuple):
    """What a Flux follows."""

    branch: str
    path: str

    @property
    def flux_directory(self) -> str:
        return f"{self.path}/flux-system"

    @property
    def flux_listing(self) -> str:
        return f"{self.flux_directory}/kustomization.yaml"

    def __str__(self) -> str:
        return f"{self.branch}:{self.path}"


@dataclass(frozen=True)
class Settings:
    branch: str = "main"
    path: str = "clusters/a"
    env: str = ""  # the root's `postBuild` variable
    ignore: str = ""  # one pattern for the GitRepository's `ignore`
    interval: str = "5m0s"
    timeout: str = ""  # the root's
    suspend: bool = False  # the root's, which only a colleague's commit sets
    log_level: str = "info"
    workers: int = 0  # kustomize-controller's `concurrent`, if it is set
    network_policy: bool = False
    has_helm: bool = False  # helm-controller is among the components
    is_upgraded: bool = False  # to a later patch release, which only a colleague's commit does
    team: str = ""  # the controllers' label, from a patch that only a colleague commits
    extras: tuple[str, ...] | None = None  # keys of EXTRAS; None also means no override
    # The rest changes no file.
    cluster: int = 0
    read_only: bool = False
    allow_prune: bool = False
    prune_on_destroy: bool = False
    delete_git_manifests: bool = True
    login: int = 0  # how often the Git password has been rotated

    @property
    def place(self) -> Place:
        return Place(self.branch, self.path)

    @property
    def extra_objects(self) -> set[str]:
        return {EXTRAS[name].id for name in self.extras or ()}

    def in_git(self) -> dict[str, object]:
        """The settings that the files depend on."""
        names = [field.name for field in dataclasses.fields(self)]
        return {name: getattr(self, name) for name in names[: names.index("cluster")]}

    def files(self) -> dict[str, File]:
        extras = self.extras or ()
        files: dict[str, File] = dict.fromkeys(GENERATED, Generated(self.in_git()))
        files["kustomization.yaml"] = Listing((*GENERATED, *extras), is_providers=True)
        files |= {name: Manifest((EXTRAS[name],), is_providers=True) for name in extras}
        return {f"{self.place.flux_directory}/{name}": file for name, file in files.items()}

    def __str__(self) -> str:
        usual = dataclasses.asdict(Settings())
        shown = (
            f"{name}={value!r}"
            for name, value in dataclasses.asdict(self).items()
            if value != usual[name] or name in ("cluster", "path")
        )
        return ", ".join(shown)
