"""The configuration of a flux_install."""

import dataclasses
from dataclasses import dataclass
from typing import NamedTuple

GIT = "git"
REGISTRIES = ("fleet", "copy")  # repositories of one registry
ORIGINS = (*REGISTRIES, GIT)


class Ref(NamedTuple):
    """A digest is given as the number of its push, since only the stage knows the real one."""

    kind: str  # "tag", "semver", "digest" or "branch"
    value: str

    def __repr__(self) -> str:
        return f"{self.kind} {self.value}"


NEWEST = Ref("semver", ">=1.0.0")
MAIN = Ref("branch", "main")


@dataclass(frozen=True)
class Settings:
    has_sync: bool = True
    origin: str = REGISTRIES[0]
    ref: Ref = Ref("tag", "1.0.0")  # noqa: RUF009
    path: str = "clusters/a"
    interval: str = "5m0s"
    env: str = ""  # the root's variable, which is in an entry of `config_maps`
    has_notes: bool = False  # an entry of `config_maps` that nothing reads
    token: int = 1  # the version of an entry of `secrets`, or 0 for no entry
    has_helm: bool = False
    log_level: str = "info"
    team: str = ""  # a label that `patches` puts on the controllers
    allow_prune: bool = False
    prune_on_destroy: bool = False

    @property
    def source_kind(self) -> str:
        return "GitRepository" if self.origin == GIT else "OCIRepository"

    @property
    def objects(self) -> set[str]:
        """The objects that a life follows, of those that the resource itself must create."""
        wanted = {
            "Deployment/flux-system/source-controller": True,
            "Deployment/flux-system/kustomize-controller": True,
            "Service/flux-system/source-controller": True,
            "Secret/flux-system/git": True,
            "Secret/flux-system/registry": True,
            "Secret/flux-system/token": self.token,
            "ConfigMap/flux-system/variables": self.env,
            "ConfigMap/flux-system/notes": self.has_notes,
            "Deployment/flux-system/helm-controller": self.has_helm,
            "ServiceAccount/flux-system/helm-controller": self.has_helm,
            "CustomResourceDefinition/helmreleases.helm.toolkit.fluxcd.io": self.has_helm,
            "Kustomization/flux-system/flux-system": self.has_sync,
            f"{self.source_kind}/flux-system/flux-system": self.has_sync,
        }
        return {name for name, is_wanted in wanted.items() if is_wanted}

    def differences(self, other: "Settings") -> dict[str, object]:
        """The changes that turn `other` into these settings."""
        names = (field.name for field in dataclasses.fields(self))
        return {n: getattr(self, n) for n in names if getattr(self, n) != getattr(other, n)}
