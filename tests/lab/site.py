"""One user's whole set-up: a cluster, a repository, and a configuration that bootstraps them."""

import base64
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from lab import hcl
from lab.cluster import Cluster
from lab.flux import Flux
from lab.git_http import GitHttpServer
from lab.git_ssh import GitSshServer
from lab.kube_api import Object, condition
from lab.repository import Repository
from lab.terraform import Workspace
from lab.terraform_output import Result

ADDRESS = "flux_bootstrap_git.this"
PATH = "clusters/lab"
FLUX_DIRECTORY = f"{PATH}/flux-system"
COMPONENTS = f"{FLUX_DIRECTORY}/gotk-components.yaml"
SYNC = f"{FLUX_DIRECTORY}/gotk-sync.yaml"
KUSTOMIZATION = f"{FLUX_DIRECTORY}/kustomization.yaml"

PLAIN_OVERRIDE = """\
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- gotk-components.yaml
- gotk-sync.yaml
"""


def config_map(name: str, namespace: str = "default") -> str:
    """The smallest workload."""
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n  namespace: {namespace}\n"


def http_access(server: GitHttpServer, repository: Repository, **http: object) -> dict[str, Any]:
    """A provider's `git` object. `http` replaces parts of its `http`."""
    login = {"username": server.username, "password": server.password, "allow_insecure_http": True}
    return {"url": server.url_of(repository), "http": login | http}


def ssh_access(server: GitSshServer, repository: Repository, **ssh: object) -> dict[str, Any]:
    """A provider's `git` object. `ssh` replaces parts of its `ssh`."""
    return {"url": server.url_of(repository), "ssh": {"private_key": server.key.private} | ssh}


@dataclass
class Site:
    """`git` and `kubernetes` are the provider's objects. Change them, then configure() again."""

    cluster: Cluster
    flux: Flux
    repository: Repository
    server: GitHttpServer
    terraform: Workspace

    def __post_init__(self) -> None:
        self.git: Any = http_access(self.server, self.repository)
        self.kubernetes: Any = {"config_path": self.cluster.kubeconfig}

    def configure(self, more: str = "", /, **attributes: object) -> None:
        """Writes the provider, the resource with these attributes, and `more` HCL."""
        minutes = dict.fromkeys(("create", "update", "delete"), "2m")
        defaults: Mapping[str, object] = {"path": PATH, "timeouts": minutes}
        self.terraform.write(
            hcl.block('provider "flux"', kubernetes=self.kubernetes, git=self.git)
            + hcl.block('resource "flux_bootstrap_git" "this"', **{**defaults, **attributes})
            + more
        )

    def apply(self, more: str = "", /, **attributes: object) -> Result:
        self.configure(more, **attributes)
        return self.terraform.apply()

    def refusal(self, more: str = "", /, **attributes: object) -> str:
        """The error of an apply that must fail with no write to Git or to the cluster."""
        self.configure(more, **attributes)
        refs = self.repository.git("for-each-ref")
        self.cluster.audit.clear()
        error = self.terraform.apply(check=False).error_text
        assert self.repository.git("for-each-ref") == refs, error
        assert self.cluster.audit.writes() == [], error
        return error

    @contextmanager
    def undisturbed(self) -> Iterator[None]:
        """Fails if the block makes a commit or restarts a controller."""

        def look() -> object:
            deployments = (found["metadata"] for found in self.cluster.api.items("Deployment"))
            generations = {meta["uid"]: meta["generation"] for meta in deployments}
            return self.repository.git("for-each-ref"), generations

        before = look()
        yield
        assert look() == before

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Fails if the block writes anything to Git or to the cluster."""
        self.cluster.audit.clear()
        with self.undisturbed():
            yield
        assert self.cluster.audit.writes() == []

    def assert_plan_is_empty(self) -> Result:
        result = self.terraform.plan()
        if result.changes:
            raise AssertionError(self.terraform.run("show", "-no-color", "tfplan").stdout[-4000:])
        return result

    def planned_drift(self) -> list[str]:
        """What a refresh finds, which the plan must then offer to repair."""
        result = self.terraform.plan(show=True)
        assert result.changes == {ADDRESS: "update"}
        return list(result.change(ADDRESS)["before"]["drift"])

    @property
    def state(self) -> dict[str, Any]:
        return self.terraform.resources()[ADDRESS]

    def get(self, kind: str, name: str = "flux-system", namespace: str = "flux-system") -> Object:
        found = self.cluster.api.get(kind, name, namespace)
        assert found, f"there is no {kind} {namespace}/{name}"
        return found

    def secret_data(self, name: str = "flux-system") -> dict[str, str]:
        data = self.get("Secret", name)["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def assert_synced(self, revision: str = "HEAD", namespace: str = "flux-system") -> None:
        """As the cluster stands now, with no waiting: the apply must have done that."""
        root = self.get("Kustomization", namespace, namespace)
        assert root["status"]["lastAppliedRevision"].endswith(f":{self.repository.tip(revision)}")
        assert condition(root, "Ready")["status"] != "False"

    def assert_flux_is_gone(self) -> None:
        for kind in "CustomResourceDefinition", "ClusterRole", "ClusterRoleBinding", "Deployment":
            assert self.cluster.api.names(kind, labels="app.kubernetes.io/part-of=flux") == []
