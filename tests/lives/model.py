"""What is in Git, in each cluster and in each state, and what Flux makes of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from lives.files import File, Generated, Manifest, Object, Tree, Unbuildable, artifact, built_files
from lives.settings import GENERATED, Mode, Place, Settings
from lives.steps import Halt

ROOT = "Kustomization/flux-system/flux-system"


@dataclass(frozen=True)
class Unit:
    """A live Kustomization."""

    path: str
    env: str
    inventory: frozenset[str] = frozenset()
    builds: bool = True


@dataclass
class Installation:
    """A running Flux.

    `applied` is what a resource last asked of it, and `live` is what its sync objects say. They
    differ when another writer has changed the files that it follows.
    """

    owner: int
    applied: Settings
    live: Settings
    units: dict[str, Unit] = field(default_factory=dict)
    halt: Halt | None = None
    has_hotfix: bool = False

    @property
    def is_paused(self) -> bool:
        return self.halt is not None or self.live.suspend

    @property
    def held(self) -> set[str]:
        """All that its Kustomizations have applied, apart from Flux itself."""
        return {name for unit in self.units.values() for name in unit.inventory}

    @property
    def broken(self) -> set[str]:
        return {name for name, unit in self.units.items() if not unit.builds}

    def copy(self) -> "Installation":
        return replace(self, units=dict(self.units))

    def sync(self, branches: dict[str, Tree]) -> set[str]:
        """Reconciles until nothing changes, and returns what that may delete.

        An object that passes from one Kustomization to another is among them, since they race.
        """
        pruned: set[str] = set()
        before = None
        while before != self and not self.is_paused:
            before = self.copy()
            files = artifact(branches[self.live.branch], self.live.ignore)
            self._define(ROOT, self.live.path, self.live.env)
            for name in list(self.units):
                if name in self.units:
                    pruned |= self._reconcile(name, files)
        return pruned - self.applied.extra_objects

    def sync_children(self, branches: dict[str, Tree]) -> set[str]:
        """Reconciles each child before its parent can update it, and returns what that deletes."""
        files = artifact(branches[self.live.branch], self.live.ignore)
        pruned: set[str] = set()
        for name in reversed(list(self.units)):
            if name != ROOT and name in self.units:
                pruned |= self._reconcile(name, files)
        return pruned

    def _define(self, name: str, path: str, env: str) -> None:
        self.units[name] = replace(self.units.get(name, Unit(path, env)), path=path, env=env)

    def _reconcile(self, name: str, files: Tree) -> set[str]:
        unit = self.units[name]
        try:
            built = built_files(files, unit.path)
        except Unbuildable:
            self.units[name] = replace(unit, builds=False)
            return set()
        objects: list[Object] = []
        for file in built:
            if isinstance(file, Generated):
                self.live = Settings(**file.settings)
            elif isinstance(file, Manifest):
                objects += (obj.substituted(unit.env) for obj in file.objects)
        inventory = frozenset(obj.id for obj in objects)
        self.units[name] = replace(unit, inventory=inventory, builds=True)
        for child in (obj for obj in objects if obj.kind == "Kustomization"):
            self._define(child.id, child.path, child.env)
        return self._prune(unit.inventory - inventory)

    def _prune(self, names: frozenset[str]) -> set[str]:
        pruned = set(names)
        for name in names:
            if child := self.units.pop(name, None):
                pruned |= self._prune(child.inventory)
        return pruned


@dataclass(frozen=True)
class State:
    """A working directory. With no `owner`, its state holds no resource."""

    settings: Settings  # as last applied, or else as first written
    owner: int | None = None
    resource_name: str = "this"


@dataclass(frozen=True)
class Request:
    """The branch of a pull request. Once it is merged, the branch may or may not be left."""

    target: str  # the branch that it is to be merged into
    files: Mapping[str, File | None]  # the provider's changes; None deletes
    notes: tuple[str, ...]  # the files that reviewers have added
    may_delete: frozenset[str]  # what the apply that made it was allowed to delete
    is_merged: bool = False


@dataclass
class Model:
    branches: dict[str, Tree]
    fluxes: list[Installation | None]  # by cluster
    states: dict[str, State]
    by_hand: frozenset[tuple[int, Object]] = frozenset()  # made with kubectl, in that cluster
    last_owner: int = 0
    has_webhook: bool = False  # in each cluster; it rewrites Deployments and Namespaces
    mode: Mode = Mode.PUSH
    request: Request | None = None  # a life with pull requests has one state and one cluster

    @property
    def open_request(self) -> Request | None:
        return self.request if self.request and not self.request.is_merged else None

    @property
    def is_paused(self) -> bool:
        return any(flux and flux.is_paused for flux in self.fluxes)

    def followers(self, place: Place) -> list[Installation]:
        return [flux for flux in self.fluxes if flux and flux.live.place == place]

    def generated_from(self, place: Place) -> Settings | None:
        """The settings that Flux's files there say. None if the files are missing."""
        file = self.branches[place.branch].get(f"{place.flux_directory}/{GENERATED[0]}")
        return Settings(**file.settings) if isinstance(file, Generated) else None

    def copy(self) -> Self:
        return replace(
            self,
            branches={name: dict(tree) for name, tree in self.branches.items()},
            fluxes=[flux and flux.copy() for flux in self.fluxes],
            states=dict(self.states),
        )

    def new_owner(self) -> int:
        self.last_owner += 1
        return self.last_owner

    def sync(self) -> list[set[str]]:
        """Lets every Flux sync. Returns what each cluster may lose."""
        return [flux.sync(self.branches) if flux else set() for flux in self.fluxes]

    def occupied(self, cluster: int) -> set[str]:
        """The Namespaces that hold something made by hand."""
        return {f"Namespace/{obj.namespace}" for at, obj in self.by_hand if at == cluster}

    def __str__(self) -> str:
        lines = [f"{len(self.fluxes)} cluster(s)" + ", with a mutating webhook" * self.has_webhook]
        lines += [f"state {name}: {state.settings}" for name, state in self.states.items()]
        main = self.branches["main"]
        lines += [f"main:{path}: {file}" for path, file in sorted(main.items())]
        for name, tree in self.branches.items():
            for path in sorted(main.keys() | tree.keys()):
                if tree.get(path) != main.get(path):
                    lines.append(f"{name} differs from main in {path}: {tree.get(path, 'absent')}")
        return "\n".join(lines)
