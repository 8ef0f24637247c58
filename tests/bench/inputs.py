"""Large inputs, made from a fixed seed."""

import json
import random
import tarfile
from pathlib import Path

from lab.repository import Repository
from lab.site import PATH, config_map

# Fluxes that share an API server would otherwise keep it busy relabelling each other's CRDs.
SHARED_CRDS_PATCH = """\
patches:
- target: {kind: CustomResourceDefinition}
  patch: '[{"op": "remove", "path": "/metadata/labels/app.kubernetes.io~1instance"}]'
"""
CRD_PATCH = """\
patches:
- target: {kind: CustomResourceDefinition, name: '.*coreos.*'}
  patch: |
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: any, labels: {team: observability}}
"""


def fill(repository: Repository, files: int, commits: int) -> None:
    """Adds files of 1 kB outside the cluster's path, and then commits that each change one."""
    chance = random.Random(1)

    def change(number: int) -> str:
        text = chance.randbytes(500).hex()
        return f"M 100644 inline apps/{number // 100}/{number}.txt\ndata {len(text)}\n{text}\n"

    header = "commit refs/heads/main\ncommitter Bench <bench@example.invalid> 0 +0000\ndata 0\n"
    script = [header, *map(change, range(files))]
    script += (header + change(chance.randrange(files)) for _ in range(commits - 1))
    repository.git("fast-import", "--quiet", stdin="".join(script).encode())
    repository.git("repack", "-adq")


def artifact(files: int, synced: int, tag: str) -> dict[str, str]:
    """ConfigMaps of 1 kB, of which `synced` are in the cluster's path. One of those holds `tag`."""
    chance = random.Random(1)

    def path(number: int) -> str:
        return f"{PATH if number < synced else f'apps/{number // 100}'}/{number}.yaml"

    def text(number: int) -> str:
        value = chance.randbytes(450).hex() if number else tag
        return f'{config_map(f"settings-{number}")}data:\n  value: "{value}"\n'

    return {path(number): text(number) for number in range(files)}


def large_crds(test_data: Path, copies: int) -> dict[str, str]:
    """File name to content. Each copy is in an API group of its own."""
    with tarfile.open(test_data / "large-crds/prometheus-operator-crds.tar.gz") as archive:
        readers = [archive.extractfile(member) for member in archive if ".yaml" in member.name]
        texts = [reader.read().decode() for reader in readers if reader]
    return {
        f"crd-{copy}-{number}.yaml": text.replace("monitoring.coreos", f"monitoring{copy}.coreos")
        for copy in range(copies)
        for number, text in enumerate(texts)
    }


def kustomization_tree(applications: int) -> dict[str, str]:
    """A Flux Kustomization under the cluster's path for each application, and its files."""
    files = {}
    for number in range(applications):
        name = f"app-{number}"
        spec = {
            "interval": "1h",
            "path": f"./apps/{name}",
            "prune": True,
            "suspend": True,  # so that the controllers leave the machine to the plan
            "sourceRef": {"kind": "GitRepository", "name": "flux-system"},
        }
        files[f"{PATH}/{name}.yaml"] = json.dumps(
            {
                "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
                "kind": "Kustomization",
                "metadata": {"name": name, "namespace": "flux-system"},
                "spec": spec,
            }
        )
        files[f"apps/{name}/settings.yaml"] = config_map(name)
    return files


def empty_secret(name: str) -> str:
    return f"apiVersion: v1\nkind: Secret\nmetadata: {{name: {name}, namespace: flux-system}}\n"
