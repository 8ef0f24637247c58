"""What is in the registry, in Git and in the cluster, during the life of a flux_install."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from random import Random

from lives import model
from lives.install.settings import GIT, MAIN, NEWEST, ORIGINS, REGISTRIES, Settings
from lives.repositories import ENVS, PATHS, random_branches


class Phase(Enum):
    EMPTY = auto()
    BOOTSTRAPPED = auto()  # flux_bootstrap_git manages Flux
    INSTALLED = auto()
    DESTROYED = auto()


@dataclass
class Model(model.Model):
    """There is one cluster. `branches` has each tag as "origin:tag", and each push as "origin:#n".

    The cluster's Installation stands for the Kustomizations, so it begins with the first sync.
    When `sync` is removed it stays as it was, since the children go on reading the former source.
    """

    settings: Settings = field(default_factory=Settings)  # as last applied, or as first written
    former: Settings | None = None  # as applied before the last change
    followed: Settings | None = None  # the last that had a sync
    phase: Phase = Phase.EMPTY
    holding_flux: frozenset[tuple[str, str]] = frozenset()  # keys of `branches`, each with a path

    @property
    def flux(self) -> model.Installation | None:
        return self.fluxes[0]

    @property
    def has_root(self) -> bool:
        return self.phase in (Phase.BOOTSTRAPPED, Phase.INSTALLED) and self.settings.has_sync

    def names(self, origin: str, pattern: str) -> list[str]:
        names = (key.partition(":") for key in self.branches)
        return [name for at, _, name in names if at == origin and re.fullmatch(pattern, name)]

    def versions(self, origin: str) -> list[str]:
        """The tags that are versions, oldest first."""
        return sorted(self.names(origin, r"1\.\d+\.0"), key=lambda tag: int(tag.split(".")[1]))

    def key(self, settings: Settings) -> str:
        """What that `sync` follows. It need not be in `branches`."""
        origin, ref = settings.origin, settings.ref
        return f"{origin}:{self.versions(origin)[-1] if ref == NEWEST else ref.value}"

    def __str__(self) -> str:
        main = self.branches[f"{GIT}:{MAIN.value}"]
        lines = [f"settings: {self.settings.differences(Settings()) or 'the usual'}"]
        lines += [f"{GIT}:{MAIN.value}:{path}: {file}" for path, file in sorted(main.items())]
        for key, tree in self.branches.items():
            changed = [p for p in sorted(main.keys() | tree.keys()) if tree.get(p) != main.get(p)]
            changes = "; ".join(f"{path}: {tree.get(path, 'absent')}" for path in changed)
            lines.append(f"{key} differs from that in: {changes or 'nothing'}")
        return "\n".join(lines)


def starting_model(dice: Random) -> Model:
    variables = dice.random() < 0.7
    # A kustomization.yaml in a cluster's path would list Flux's directory, which is not there.
    listings = {f"{path}/kustomization.yaml" for path in PATHS}
    main, other = (
        {path: file for path, file in tree.items() if path not in listings}
        for tree in random_branches(dice, variables, git_owned=False).values()
    )
    branches = {f"{GIT}:{MAIN.value}": main} | {f"{origin}:1.0.0": main for origin in ORIGINS}
    branches[f"{REGISTRIES[0]}:#0"] = main
    branches[f"{dice.choice(ORIGINS)}:1.1.0"] = other
    settings = Settings(env=ENVS[0] if variables else "", prune_on_destroy=dice.random() < 0.25)
    return Model(branches, [None], {}, settings=settings)
