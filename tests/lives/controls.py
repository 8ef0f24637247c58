"""The fields of a live Flux that lives change: how to read them, and how people set them."""

import json
import re
from typing import Any

import yaml

from lab.kube_api import Api, Object
from lives.model import Installation
from lives.settings import GENERATED
from lives.steps import EditFlux, Halt

_NAME = "flux-system"
HOTFIX_INTERVAL = "9m0s"
_LATER_PATCH = ".99"  # ends each version after an upgrade in Git
_VERSION = r"(?m)((?:Flux Version: |app.kubernetes.io/version: |-controller:)v\d+\.\d+)\.\d+$"
# The line that marks the documents which leave Flux's files when a setting is turned off.
_OPTIONAL = {
    "has_helm": "\n    app.kubernetes.io/component: helm-controller\n",
    "network_policy": "\nkind: NetworkPolicy\n",
}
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
        controls[f"{name}'s upgrade"] = live.is_upgraded
        controls[f"{name}'s team"] = live.team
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
        deployment = api.get("Deployment", name, _NAME) or {}
        containers = deployment["spec"]["template"]["spec"]["containers"]
        args = [arg for container in containers for arg in container.get("args", [])]
        controls[f"{name}'s replicas"] = deployment["spec"]["replicas"]
        controls[f"{name}'s upgrade"] = any(c["image"].endswith(_LATER_PATCH) for c in containers)
        controls[f"{name}'s team"] = deployment["metadata"]["labels"].get("team", "")
        controls[f"{name}'s log level"] = [arg for arg in args if arg.startswith("--log-level")]
        controls[f"{name}'s workers"] = [arg for arg in args if arg.startswith("--concurrent=")]
    return controls


def read_contents(api: Api, present: set[str]) -> dict[str, object]:
    """What each object in Flux's namespace says, by ID. `present` has the cluster's objects.

    The generation shows a change that was taken back, such as a suspension.
    """
    contents: dict[str, object] = {}
    for kind, _, name in (entry.split("/") for entry in present if f"/{_NAME}/" in entry):
        if obj := api.get(kind, name, _NAME):
            version = obj["metadata"]["uid"], obj["metadata"].get("generation")
            contents[f"{kind}/{_NAME}/{name}"] = version, obj.get("spec"), obj.get("data")
    return contents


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


def edited_files(edit: EditFlux) -> tuple[str, ...]:
    """The names of the files in Flux's directory that the edit may change."""
    return ("kustomization.yaml",) if edit.setting == "team" else GENERATED


def edited_text(text: str, edit: EditFlux) -> str:
    """One of the edited_files() after the edit, which may leave it as it is."""
    if edit.setting == "team":
        listing = yaml.safe_load(text)
        patch = json.dumps([{"op": "add", "path": "/metadata/labels/team", "value": edit.value}])
        listing.setdefault("patches", []).append({"patch": patch, "target": {"kind": "Deployment"}})
        return str(yaml.safe_dump(listing))
    if edit.setting == "is_upgraded":
        return re.sub(_VERSION, rf"\1{_LATER_PATCH}", text)
    if mark := _OPTIONAL.get(edit.setting):
        return "---\n".join(part for part in re.split(r"(?m)^---\n", text) if mark not in part)
    if edit.setting == "log_level":
        return re.sub(r"--log-level=\w+", f"--log-level={edit.value}", text)
    if edit.setting == "interval":  # the GitRepository comes before the root
        return re.sub(r"(?m)^  interval: .*", f"  interval: {edit.value}", text, count=1)
    line = f"  {edit.setting}: {str(edit.value).lower()}\n" if edit.value else ""
    without = re.sub(rf"(?m)^  {edit.setting}: .*\n", "", text)
    return re.sub(r"(?m)^  prune: true\n", rf"\g<0>{line}", without)
