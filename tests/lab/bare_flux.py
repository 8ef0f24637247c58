"""Flux's two main controllers with no bootstrap, and objects for them, to test the lab itself."""

import functools
import json
from collections.abc import Mapping

from lab.cluster import Cluster
from lab.flux import Flux
from lab.git_http import GitHttpServer
from lab.kube_api import Object, parse_yaml
from lab.programs import run
from lab.repository import Repository, Symlink
from lab.waiting import wait_until

NAMESPACE = "flux-system"
CONTROLLERS = ("source-controller", "kustomize-controller")
SOURCE_API = "source.toolkit.fluxcd.io/v1"
PREFIX = "kustomize.toolkit.fluxcd.io/"


def manifest(
    api_version: str, kind: str, name: str, annotations: Object | None = None, **fields: object
) -> Object:
    metadata = {"name": name, "namespace": NAMESPACE, "annotations": annotations or {}}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def config_map(name: str, annotations: Object | None = None) -> str:
    return json.dumps(manifest("v1", "ConfigMap", name, annotations))


def kustomization(name: str, **spec: object) -> Object:
    source = {"kind": "GitRepository", "name": "fleet"}
    defaults = {"interval": "10m", "path": name, "prune": True, "sourceRef": source}
    return manifest("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, spec=defaults | spec)


def add_source(cluster: Cluster, name: str, url: str, secret: Object, **spec: object) -> None:
    defaults = {"interval": "10m", "url": url, "ref": {"branch": "main"}}
    cluster.api.apply(manifest("v1", "Secret", name, stringData=secret))
    spec = defaults | {"secretRef": {"name": name}} | spec
    cluster.api.apply(manifest(SOURCE_API, "GitRepository", name, spec=spec))


def add_oci_source(cluster: Cluster, name: str, url: str, **spec: object) -> None:
    spec = {"interval": "10m", "url": url} | spec
    cluster.api.apply(manifest(SOURCE_API, "OCIRepository", name, spec=spec))


def login(server: GitHttpServer) -> Object:
    return {"username": server.username, "password": server.password}


def states(obj: Object) -> dict[str, tuple[str, str]]:
    """The status and reason of each condition, by its type."""
    return {c["type"]: (c["status"], c["reason"]) for c in obj["status"].get("conditions", [])}


def await_kinds(cluster: Cluster) -> None:
    wanted = {"Bucket", "GitRepository", "Kustomization", "OCIRepository"}
    wait_until(lambda: wanted <= {resource.kind for resource in cluster.api.discover()})


@functools.cache
def _components() -> bytes:
    return run("flux", "install", "--export", "--components", ",".join(CONTROLLERS))


def install_controllers(cluster: Cluster, *args: str, tag: str = "", replicas: int = 1) -> None:
    """The arguments, the image's tag and the number of replicas are kustomize-controller's."""
    for obj in parse_yaml(_components()):
        if (obj["kind"], obj["metadata"]["name"]) == ("Deployment", "kustomize-controller"):
            obj["spec"]["replicas"] = replicas
            container = obj["spec"]["template"]["spec"]["containers"][0]
            container["args"] += args
            if tag:
                container["image"] = f"{container['image'].rpartition(':')[0]}:{tag}"
        cluster.api.apply(obj)
    await_kinds(cluster)


def publish_files(
    cluster: Cluster,
    flux: Flux,
    repository: Repository,
    server: GitHttpServer,
    files: Mapping[str, str | Symlink | None],
    **spec: object,
) -> None:
    """Commits the files, and has the GitRepository "fleet", with that spec, fetch them."""
    repository.commit(files)
    add_source(cluster, "fleet", server.url_of(repository), login(server), **spec)
    flux.reconcile("GitRepository", "fleet")
