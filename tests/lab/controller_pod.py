"""A Pod that holds one of Flux's controllers, and what it means to run one."""

import re
from dataclasses import dataclass
from typing import Protocol

from lab.kube_api import Object

STRICT_GATE = "StrictPostBuildSubstitutions"


@dataclass(frozen=True)
class ControllerPod:
    program: str  # "source-controller" or "kustomize-controller"
    namespace: str
    service_account: str
    args: tuple[str, ...]
    image: str

    @staticmethod
    def of(pod: Object) -> "ControllerPod | None":
        """Goes by the image's name, so that shards count too."""
        namespace = pod["metadata"]["namespace"]
        for container in pod["spec"]["containers"]:
            if found := re.search(r"/((?:source|kustomize)-controller)[:@]", container["image"]):
                args = container.get("args", [])
                return ControllerPod(
                    found[1],
                    namespace,
                    pod["spec"].get("serviceAccountName", "default"),
                    tuple(arg.replace("$(RUNTIME_NAMESPACE)", namespace) for arg in args),
                    container["image"],
                )
        return None

    def flag(self, name: str, default: str = "") -> str:
        """The last --name=value or --name value. A bare --name is "true"."""
        value = default
        for arg, following in zip(self.args, [*self.args[1:], "--"], strict=False):
            if arg.startswith(f"--{name}="):
                value = arg.partition("=")[2]
            elif arg == f"--{name}":
                value = "true" if following.startswith("--") else following
        return value

    @property
    def substitutes_strictly(self) -> bool:
        """Whether an unset variable fails a build, which is the default from version 1.9."""
        if gates := re.findall(rf"{STRICT_GATE}=(\w+)", " ".join(self.args)):
            return bool(gates[-1].lower() == "true")
        return self._is_at_least(1, 9, 0)

    @property
    def merges_images(self) -> bool:
        """Whether spec.images is merged into the path's entries, rather than replacing them."""
        return self._is_at_least(1, 9, 4)

    def _is_at_least(self, *version: int) -> bool:
        tag = re.search(r":v(\d+)\.(\d+)\.(\d+)", self.image)
        return not tag or tuple(map(int, tag.groups())) >= version

    @property
    def lease(self) -> tuple[str, str, str]:
        """Of the Pods that share this, only one acts."""
        return self.program, self.namespace, self.flag("watch-label-selector")


class Controller(Protocol):
    @property
    def is_ready(self) -> bool: ...

    @property
    def exit_code(self) -> int | None: ...

    def close(self) -> None: ...
