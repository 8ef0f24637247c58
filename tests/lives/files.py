"""A repository's files as data, so that the model never parses what it is asked about."""

import hashlib
import json
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

import yaml

from lab.fleet import flux_kustomization

_VARIABLE = re.compile(r"\$\{env(:=\w+)?\}")


@dataclass(frozen=True)
class Object:
    """A ConfigMap, a Secret, a Namespace, or a child Kustomization with its `path`.

    `env` is a child's variable, or a ConfigMap's data.
    """

    kind: str
    name: str
    namespace: str = ""
    path: str = ""
    env: str = ""

    @property
    def id(self) -> str:
        return "/".join(filter(None, (self.kind, self.namespace, self.name)))

    def substituted(self, env: str) -> "Object":
        name, namespace, own = (
            _VARIABLE.sub(env, text) for text in (self.name, self.namespace, self.env)
        )
        return replace(self, name=name, namespace=namespace, env=own)

    def body(self) -> dict[str, Any]:
        if self.kind == "Kustomization":
            spec = {"postBuild": {"substitute": {"env": self.env}}} if self.env else {}
            return dict(json.loads(flux_kustomization(self.name, f"./{self.path}", **spec)))
        metadata = {"name": self.name} | ({"namespace": self.namespace} if self.namespace else {})
        data = {"data": {"env": self.env}} if self.env else {}
        return {"apiVersion": "v1", "kind": self.kind, "metadata": metadata} | data

    def __str__(self) -> str:
        variable = f" with env={self.env}" if self.env else ""
        return f"{self.id} of {self.path}{variable}" if self.path else f"{self.id}{variable}"


@dataclass(frozen=True)
class Manifest:
    objects: tuple[Object, ...]
    is_providers: bool = False

    def text(self) -> str:
        return str(yaml.safe_dump_all([obj.body() for obj in self.objects]))

    def __str__(self) -> str:
        return ", ".join(map(str, self.objects))


@dataclass(frozen=True)
class Listing:
    """A kustomization.yaml."""

    resources: tuple[str, ...]
    is_providers: bool = False

    def text(self) -> str:
        head = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:\n"
        return head + "".join(f"- {name}\n" for name in self.resources)

    def __str__(self) -> str:
        return f"lists {', '.join(self.resources)}"


@dataclass(frozen=True)
class Ignore:
    """A .sourceignore with one pattern for file names."""

    pattern: str
    is_providers = False

    def text(self) -> str:
        return f"{self.pattern}\n"

    def __str__(self) -> str:
        return f"ignores {self.pattern}"


@dataclass(frozen=True)
class Generated:
    """One of Flux's two files. The model knows only the settings that it was made from."""

    settings: Mapping[str, Any]
    is_providers = True

    def text(self) -> str:
        raise TypeError("only the provider can write Flux's own files")


File = Manifest | Listing | Ignore | Generated
Tree = dict[str, File]  # one branch, by path


class Unbuildable(Exception):
    """A path, or something that a kustomization.yaml lists, is not in the artifact."""


def blob_id(file: File) -> str:
    data = file.text().encode()
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data)).hexdigest()


def below(tree: Tree, directory: str) -> Tree:
    return {path: file for path, file in tree.items() if path.startswith(f"{directory}/")}


def differences(before: Tree, after: Tree) -> dict[str, File | None]:
    """The changes that turn `before` into `after`. None deletes."""
    paths = sorted(before.keys() | after.keys())
    return {path: after.get(path) for path in paths if before.get(path) != after.get(path)}


def artifact(tree: Tree, ignore: str) -> Tree:
    """The files that source-controller passes on."""
    rules = [("", ignore)] + [
        (path.removesuffix(".sourceignore"), file.pattern)
        for path, file in tree.items()
        if isinstance(file, Ignore)
    ]
    return {
        path: file
        for path, file in tree.items()
        if not any(
            path.startswith(scope) and fnmatchcase(posixpath.basename(path), pattern)
            for scope, pattern in rules
        )
    }


def built_files(tree: Tree, directory: str) -> list[File]:
    """The files that kustomize-controller builds for a path."""
    if not (inside := below(tree, directory)):
        raise Unbuildable(directory)
    listing = tree.get(f"{directory}/kustomization.yaml")
    if isinstance(listing, Listing):
        names = list(listing.resources)
    else:
        names = sorted({path[len(directory) + 1 :].split("/")[0] for path in inside})
    found: list[File] = []
    for path in (f"{directory}/{name}" for name in names):
        if path in tree:
            found.append(tree[path])
        elif listing and f"{path}/kustomization.yaml" not in tree:
            raise Unbuildable(path)
        else:
            found += built_files(tree, path)
    return found
