"""One user's whole set-up for flux_install: a cluster, a registry, and a configuration."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lab import hcl
from lab.fleet import SMALL, flux_kustomization
from lab.kube_api import condition
from lab.registry import Registry
from lab.site import PATH, Site, config_map

INSTALL = "flux_install.this"
OCI_SOURCE = {"kind": "OCIRepository", "name": "flux-system"}

# In PATH, a pruning child `apps` that deploys `web` and `db` from the same artifact.
FLEET = {
    f"{PATH}/apps.yaml": flux_kustomization("apps", "./apps", sourceRef=OCI_SOURCE),
    f"{PATH}/team.yaml": config_map("team"),
    "apps/web.yaml": config_map("web"),
    "apps/db.yaml": config_map("db"),
}

CNI = """\
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: cni, namespace: network}
spec:
  selector: {matchLabels: {app: cni}}
  template:
    metadata: {labels: {app: cni}}
    spec:
      hostNetwork: true
      containers: [{name: cni, image: "example.invalid/cni:1"}]
"""


def without(files: Mapping[str, str], *paths: str) -> dict[str, str]:
    return {path: text for path, text in files.items() if path not in paths}


def pull_secret(registry: Registry, password: str | None = None) -> dict[str, object]:
    """An entry of `secrets`, with write-only data."""
    data = {".dockerconfigjson": registry.docker_config(password)}
    return {"type": "kubernetes.io/dockerconfigjson", "data_wo": data}


@dataclass
class InstallSite(Site):
    """Its provider block has no `git`. The least Flux is installed unless attributes say more."""

    registry: Registry

    def sync(self, tag: str = "v1", **settings: object) -> dict[str, object]:
        """The `sync` that follows PATH in a tag of the registry's repository `fleet`."""
        source = {"url": self.registry.url_of("fleet"), "ref": {"tag": tag}, "path": PATH}
        return source | {"source_spec": {"insecure": True}} | settings

    def push(self, tag: str, files: Mapping[str, str]) -> str:
        """Returns the revision, as Flux spells it."""
        return f"{tag}@{self.registry.push('fleet', tag, files)}"

    def configure(self, more: str = "", /, **attributes: object) -> None:
        defaults = SMALL | {"timeouts": dict.fromkeys(("create", "update", "delete"), "2m")}
        self.terraform.write(
            hcl.block('provider "flux"', kubernetes=self.kubernetes)
            + hcl.block('resource "flux_install" "this"', **{**defaults, **attributes})
            + more
        )

    def plan_error(self, more: str = "", /, **attributes: object) -> str:
        """The error of a plan that must fail."""
        self.configure(more, **attributes)
        return self.terraform.plan(check=False).error_text

    def planned_drift(self) -> list[str]:
        result = self.terraform.plan(show=True)
        assert result.changes == {INSTALL: "update"}
        return list(result.change(INSTALL)["before"]["drift"])

    @property
    def state(self) -> dict[str, Any]:
        return self.terraform.resources()[INSTALL]

    @property
    def workloads(self) -> list[str]:
        return self.cluster.api.names("ConfigMap", "default")

    def assert_applied(self, revision: str) -> None:
        """As the cluster stands now, with no waiting: the apply must have done that."""
        root = self.get("Kustomization")
        assert root["status"]["lastAppliedRevision"] == revision
        assert condition(root, "Ready")["status"] != "False"
        assert not root["spec"].get("suspend")
