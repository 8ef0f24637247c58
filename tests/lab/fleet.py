"""Objects and checks for tests in which workloads must survive."""

import json
import tempfile
from pathlib import Path

from lab.kube_api import Object, parse_yaml
from lab.programs import run
from lab.repository import Repository
from lab.site import Site

# The least Flux that syncs, which is also the quickest to install.
SMALL: dict[str, object] = {
    "components": ["source-controller", "kustomize-controller"],
    "network_policy": False,
}
WITH_HELM = SMALL | {"components": ["source-controller", "kustomize-controller", "helm-controller"]}


def flux_kustomization(name: str, path: str, **spec: object) -> str:
    """A child of the root, which prunes."""
    source = {"kind": "GitRepository", "name": "flux-system"}
    return json.dumps(
        {
            "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
            "kind": "Kustomization",
            "metadata": {"name": name, "namespace": "flux-system"},
            "spec": {"interval": "10m", "path": path, "prune": True, "sourceRef": source, **spec},
        }
    )


def helm_release(namespace: str = "default", version: str = "v2") -> Object:
    """With the finalizer that helm-controller gives it. The lab runs nothing that removes it."""
    chart = {"chart": "web", "sourceRef": {"kind": "HelmRepository", "name": "charts"}}
    return {
        "apiVersion": f"helm.toolkit.fluxcd.io/{version}",
        "kind": "HelmRelease",
        "metadata": {"name": "web", "namespace": namespace, "finalizers": ["finalizers.fluxcd.io"]},
        "spec": {"interval": "10m", "chart": {"spec": chart}},
    }


def flux_directories(repository: Repository, revision: str = "HEAD") -> list[str]:
    paths = map(Path, repository.paths(revision))
    return sorted({str(path.parent) for path in paths if path.parent.name == "flux-system"})


def assert_every_commit_holds_flux(repository: Repository) -> None:
    """Each commit that the provider made, but for a destroy's, builds to one whole Flux."""
    for commit in repository.log():
        if not commit.author.startswith("Flux") or commit.message.startswith("Uninstall"):
            continue
        (directory,) = flux_directories(repository, commit.sha)
        with tempfile.TemporaryDirectory() as folder:
            for name, text in repository.files(commit.sha).items():
                if name.startswith(f"{directory}/"):
                    Path(folder, Path(name).name).write_text(text)
            kinds = {obj["kind"] for obj in parse_yaml(run("kustomize", "build", folder))}
        assert {"GitRepository", "Kustomization", "Deployment"} <= kinds, commit


def is_suspended(site: Site) -> bool:
    return bool(site.get("Kustomization")["spec"].get("suspend"))
