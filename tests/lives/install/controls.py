"""The live fields that the settings of a flux_install decide, and how people change them."""

import base64

from lab.kube_api import Api
from lives import controls
from lives.install.settings import Settings
from lives.install.stage import token_text
from lives.install.steps import Drift

_NAME = "flux-system"
_CONTROLLERS = ("source-controller", "kustomize-controller")


def modelled_controls(settings: Settings) -> dict[str, object]:
    wanted: dict[str, object] = {}
    for name in _CONTROLLERS:
        wanted[f"{name}'s replicas"] = 1
        wanted[f"{name}'s log level"] = [f"--log-level={settings.log_level}"]
        wanted[f"{name}'s team"] = settings.team
    if settings.token:
        wanted["the token"] = token_text(settings.token)
    if settings.has_sync:
        wanted["the root's source"] = settings.source_kind
        wanted["the root's path"] = f"./{settings.path}"
        wanted["the root's patches"] = None
        wanted["the root's suspend"] = wanted["the root source's suspend"] = False
        wanted["the root source's interval"] = settings.interval
        wanted["the root source's kinds of ref"] = [settings.ref.kind]
        wanted["the variable in the root's workload"] = settings.env
    return wanted


def read_controls(api: Api) -> dict[str, object]:
    """Has the keys of modelled_controls(), for the objects that exist."""
    found: dict[str, object] = {}
    for deployment in api.items("Deployment", _NAME):
        meta, spec = deployment["metadata"], deployment["spec"]
        name, args = meta["name"], spec["template"]["spec"]["containers"][0]["args"]
        found[f"{name}'s replicas"] = spec["replicas"]
        found[f"{name}'s log level"] = [arg for arg in args if arg.startswith("--log-level")]
        found[f"{name}'s team"] = meta["labels"].get("team", "")
    if token := api.get("Secret", "token", _NAME):
        found["the token"] = base64.b64decode(token["data"]["token"]).decode()
    if workload := api.get("ConfigMap", "root-base", "default"):
        found["the variable in the root's workload"] = workload.get("data", {}).get("env", "")
    if not (root := api.get("Kustomization", _NAME, _NAME)):
        return found
    kind = found["the root's source"] = root["spec"]["sourceRef"]["kind"]
    found["the root's path"] = root["spec"]["path"]
    found["the root's patches"] = root["spec"].get("patches")
    found["the root's suspend"] = root["spec"].get("suspend", False)
    if source := api.get(kind, _NAME, _NAME):
        found["the root source's suspend"] = source["spec"].get("suspend", False)
        found["the root source's interval"] = source["spec"]["interval"]
        found["the root source's kinds of ref"] = list(source["spec"]["ref"])
    return found


def make_drift(api: Api, drift: Drift, source_kind: str) -> None:
    match drift:
        case Drift.SERVICE:
            api.delete("Service", "source-controller", _NAME)
        case Drift.SECRET:
            api.delete("Secret", "registry", _NAME)
        case Drift.TOKEN:
            changes = {"stringData": {"token": "by hand"}}
            api.patch("Secret", "token", _NAME, changes, manager="kubectl-patch")
        case Drift.INTERVAL:
            controls.make_hotfix(api, source_kind)
        case Drift.LOG_LEVEL:
            template = (api.get("Deployment", _CONTROLLERS[1], _NAME) or {})["spec"]["template"]
            container = template["spec"]["containers"][0]
            others = [arg for arg in container["args"] if not arg.startswith("--log-level")]
            container["args"] = [*others, "--log-level=debug"]
            spec = {"spec": {"template": template}}
            api.patch("Deployment", _CONTROLLERS[1], _NAME, spec, manager="kubectl-edit")
