"""A stage that also has a registry, and whose one working directory holds a flux_install."""

import json
from collections.abc import Callable
from pathlib import Path

from lab import Lab, hcl
from lab.cluster import Cluster
from lab.fleet import SMALL, WITH_HELM
from lives import model, settings, stage
from lives.files import Tree
from lives.install.model import Model
from lives.install.settings import GIT, MAIN, Settings
from lives.repositories import PATHS
from lives.steps import Manner, Mistake

STATE = "A"
_ADDRESS = hcl.Expression("flux_install.this")
_CONTROLLER = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: source-controller, namespace: flux-system}
"""
# A saved plan holds the configuration, so the secrets come in an ephemeral variable.
_VARIABLE = hcl.block('variable "secrets"', type=hcl.Expression("map(string)"), ephemeral=True)


def token_text(version: int) -> str:
    return f"write-only-token-{version:03}"


def _secret(name: str) -> hcl.Expression:
    return hcl.Expression(f"var.secrets.{name}")


def _root_spec(env: str, mistake: Mistake | None) -> dict[str, object]:
    names = ["variables"] * bool(env) + ["missing"] * (mistake is Mistake.MISSING_VARIABLES)
    spec: dict[str, object] = {}
    if names:
        spec["postBuild"] = {"substituteFrom": [{"kind": "ConfigMap", "name": n} for n in names]}
    if mistake is Mistake.INVALID_PATCH:
        spec["patches"] = [stage.INVALID_PATCH]
    return spec


def _patches(team: str) -> list[object]:
    patch = [{"op": "add", "path": "/metadata/labels/team", "value": team}]
    return [{"patch": json.dumps(patch), "target": {"kind": "Deployment"}}] * bool(team)


class Stage(stage.Stage):
    """Both the registry and the Git server ask for a login, which is in `secrets`."""

    def __init__(
        self,
        lab: Lab,
        cluster: Cluster,
        start: Model,
        release: Path | None,
        alarm: Callable[[], None],
    ) -> None:
        nothing = model.Model({}, [None], {STATE: model.State(settings.Settings())})
        super().__init__(lab, [cluster], nothing, release, alarm)
        self.api, self.workspace = cluster.api, self.workspaces[STATE]
        self.watcher, self.syncer = self.watchers[0], self.syncers[0]
        self.registry = lab.registry(authenticated=True)
        self.secrets = {self.registry.password, self.server.password}  # all that were ever given
        self._digests: dict[str, str] = {}  # by key of Model.branches
        for key, tree in start.branches.items():
            self.push(key, tree)

    def push(self, key: str, tree: Tree, *, holds_flux: bool = False) -> None:
        """A push's number gets a tag too, which no semver range matches."""
        origin, _, name = key.partition(":")
        texts = {path: file.text() for path, file in tree.items()}
        if holds_flux:
            texts |= {f"{path}/flux-system/gotk-components.yaml": _CONTROLLER for path in PATHS}
        if origin != GIT:
            texts = {p: text.replace("GitRepository", "OCIRepository") for p, text in texts.items()}
            self._digests[key] = self.registry.push(origin, name.replace("#", "push-"), texts)
        elif name == MAIN.value:
            self.repository.commit(texts)
        else:
            former = dict.fromkeys(self.repository.paths("releases"))
            commit = self.repository.commit({**former, **texts}, branch="releases")
            self.repository.tag(name, commit)

    def revision(self, key: str) -> str:
        """As Flux spells it."""
        origin, _, name = key.partition(":")
        if origin == GIT:
            return f"{name}@sha1:{self.repository.tip(name)}"
        return self._digests[key] if name.startswith("#") else f"{name}@{self._digests[key]}"

    def configure_bootstrap(self, wanted: Settings) -> None:
        self.configure(
            STATE, settings.Settings(path=wanted.path, env=wanted.env), "this", Manner.PLAIN
        )

    def configure_install(
        self,
        wanted: Settings,
        mistake: Mistake | None = None,
        *,
        is_move: bool = False,
        is_import: bool = False,
    ) -> None:
        """Writes the configuration, and starts the audit log again."""
        cluster = self.clusters[0]
        text = hcl.block('provider "flux"', kubernetes={"config_path": cluster.kubeconfig})
        attributes = self._attributes(wanted, mistake)
        text += hcl.block('resource "flux_install" "this"', **attributes | self.tamper(attributes))
        if is_move:
            former = {"from": hcl.Expression("flux_bootstrap_git.this")}
            text += hcl.block("moved", **former, to=_ADDRESS)
        if is_import:
            text += hcl.block("import", to=_ADDRESS, id="flux-system")
        self.workspace.write(_VARIABLE + text)
        values = {
            "git": self.server.password,
            "registry": self.registry.docker_config(),
            "token": token_text(wanted.token),
        }
        self.secrets |= set(values.values())
        self.workspace.env["TF_VAR_secrets"] = json.dumps(values)
        cluster.audit.clear()

    def _attributes(self, wanted: Settings, mistake: Mistake | None) -> dict[str, object]:
        secrets: dict[str, object] = {
            "git": {"data_wo": {"username": self.server.username, "password": _secret("git")}},
            "registry": {
                "type": "kubernetes.io/dockerconfigjson",
                "data_wo": {".dockerconfigjson": _secret("registry")},
            },
        }
        if wanted.token:
            secrets["token"] = {"data_wo": {"token": _secret("token")}}
        data = {"variables": wanted.env, "notes": "none" * wanted.has_notes}
        attributes = (WITH_HELM if wanted.has_helm else SMALL) | {
            "log_level": wanted.log_level,
            "secrets": secrets,
            "timeouts": dict.fromkeys(("create", "update", "delete"), "2m"),
        }
        optional = {
            "manifests_path": self._release,
            "sync": wanted.has_sync and self._sync(wanted, mistake),
            "config_maps": {name: {"data": {"env": env}} for name, env in data.items() if env},
            "patches": _patches(wanted.team),
            "allow_prune": wanted.allow_prune,
            "prune_on_destroy": wanted.prune_on_destroy,
        }
        return attributes | {name: value for name, value in optional.items() if value}

    def _sync(self, wanted: Settings, mistake: Mistake | None) -> dict[str, object]:
        origin, (kind, value) = wanted.origin, wanted.ref
        if kind == "digest":
            value = self._digests[f"{origin}:{value}"]
        sync: dict[str, object] = {
            "ref": {kind: value},
            "path": wanted.path,
            "interval": wanted.interval,
        }
        if spec := _root_spec(wanted.env, mistake):
            sync["kustomization_spec"] = spec
        if origin == GIT:
            return sync | {"url": self.server.url_of(self.repository), "secret_name": "git"}
        access = {"secret_name": "registry", "source_spec": {"insecure": True}}
        return sync | {"url": self.registry.url_of(origin)} | access
