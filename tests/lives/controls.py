"""The fields of a live Flux that lives change: how to read them, and how people set them."""

import re
from typing import Any

from lab.kube_api import Api, Object
from lives.model import Installation
from lives.steps import EditFlux, Halt

_NAME = "flux-system"
HOTFIX_INTERVAL = "9m0s"
_STOPPED = {Halt.STOP_KUSTOMIZE: "kustomize-controller", Halt.STOP_SOURCE: "source-controller"}


def modelled_controls(flux: Installation) -> dict[str, Any]:
    live = flux.live
    controls: dict[str, Any] = {
        "the GitRepository's interval": HOTFIX_INTERVAL if flux.has_hotfix else live.interval,
        "the GitRepository's suspend": flux.halt is Halt.SUSPEND_SOURCE,
        "the root's suspend": flux.halt is Halt.SUSPEND_ROOT or live.suspend,
        "the root's timeout": live.timeout,
        "the root's patches": None,
        "the root's postBuild": {"substitute": {"env": live.env}} if live.env else None,
    }
    controls["kustomize-controller's workers"] = [f"--concurrent={live.workers}"] * bool(
        live.workers
    )
    for halt, name in _STOPPED.items():
        controls[f"{name}'s replicas"] = int(flux.halt is not halt)
        controls[f"{name}'s log level"] = [f"--log-level={live.log_level}"]
    return controls


def read_controls(api: Api) -> dict[str, Any]:
    """Includes the keys of modelled_controls(). Flux's objects must exist."""

    def spec(kind: str, name: str = _NAME) -> Object:
        return dict((api.get(kind, name, _NAME) or {})["spec"])

    source, root = spec("GitRepository"), spec("Kustomization")
    controls = {
        "the GitRepository's interval": source["interval"],
        "the GitRepository's suspend": source.get("suspend", False),
        "the root's suspend": root.get("suspend", False),
        "the root's timeout": root.get("timeout", ""),
        "the root's patches": root.get("patches"),
        "the root's postBuild": root.get("postBuild"),
    }
    for name in _STOPPED.values():
        deployment = spec("Deployment", name)
        args = [a for c in deployment["template"]["spec"]["containers"] for a in c.get("args", [])]
        controls[f"{name}'s replicas"] = deployment["replicas"]
        controls[f"{name}'s log level"] = [arg for arg in args if arg.startswith("--log-level")]
        controls[f"{name}'s workers"] = [arg for arg in args if arg.startswith("--concurrent=")]
    return controls


def set_halt(api: Api, halt: Halt, source_kind: str = "GitRepository", *, is_halted: bool) -> None:
    """As `flux suspend`, `flux resume` and `kubectl scale` do, with their field managers."""
    if kind := {Halt.SUSPEND_ROOT: "Kustomization", Halt.SUSPEND_SOURCE: source_kind}.get(halt):
        api.patch(kind, _NAME, _NAME, {"spec": {"suspend": is_halted or None}}, manager="flux")
        return
    scale = f"/apis/apps/v1/namespaces/{_NAME}/deployments/{_STOPPED[halt]}/scale"
    replicas = {"spec": {"replicas": int(not is_halted)}}
    api.call("PATCH", f"{scale}?fieldManager=kubectl", replicas, "application/merge-patch+json")


def make_hotfix(api: Api, source_kind: str = "GitRepository") -> None:
    changes = {"spec": {"interval": HOTFIX_INTERVAL}}
    api.patch(source_kind, _NAME, _NAME, changes, manager="kubectl-patch")


def edited_text(text: str, edit: EditFlux) -> str:
    """One of Flux's generated files after the edit, which may leave it as it is."""
    if edit.setting == "log_level":
        return re.sub(r"--log-level=\w+", f"--log-level={edit.value}", text)
    if edit.setting == "interval":  # the GitRepository comes before the root
        return re.sub(r"(?m)^  interval: .*", f"  interval: {edit.value}", text, count=1)
    line = f"  {edit.setting}: {str(edit.value).lower()}\n" if edit.value else ""
    without = re.sub(rf"(?m)^  {edit.setting}: .*\n", "", text)
    return re.sub(r"(?m)^  prune: true\n", rf"\g<0>{line}", without)
