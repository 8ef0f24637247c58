"""A small Kubernetes client, for tests and for the stand-in."""

import copy
import http.client
import json
import select
import ssl
import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import yaml

from lab.processes import LOOPBACK

Object = dict[str, Any]

_DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"


def parse_yaml(text: str | bytes) -> list[Object]:
    """The documents in a YAML stream. Dates stay text, as they do in Kubernetes."""
    return [document for document in yaml.load_all(text, _Loader) if document]


class _Loader(yaml.CSafeLoader):  # type: ignore[misc]
    pass


for _tag in "timestamp", "value":
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.construct_scalar)


def condition(obj: Object | None, kind: str) -> Object:
    """The object's condition of that type, or an empty dictionary."""
    conditions = (obj or {}).get("status", {}).get("conditions") or []
    return next((found for found in conditions if found["type"] == kind), {})


def timestamp() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def is_terminating(obj: Object) -> bool:
    return "deletionTimestamp" in obj["metadata"]


class ApiError(RuntimeError):
    def __init__(self, status: int, body: Any) -> None:
        super().__init__(body.get("message") if isinstance(body, dict) else f"{status} {body}")
        self.status = status


@dataclass(frozen=True)
class Resource:
    group: str
    version: str
    kind: str
    plural: str
    namespaced: bool
    verbs: tuple[str, ...]

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    def path(self, name: str = "", namespace: str = "") -> str:
        return (
            f"/{'apis' if self.group else 'api'}/{self.api_version}"
            + (f"/namespaces/{namespace}" if namespace and self.namespaced else "")
            + f"/{self.plural}"
            + (f"/{quote(name)}" if name else "")
        )


class Api:
    """Safe to share between threads.

    A kind is "Deployment", "Deployment.apps" to name its group, or "Deployment/v1" its version.
    """

    def __init__(self, port: int, ca_path: Path, token: str) -> None:
        self._port = port
        self._tls = ssl.create_default_context(cafile=ca_path)
        self.authorization = {"Authorization": f"Bearer {token}"}
        self._idle: deque[http.client.HTTPSConnection] = deque()
        self._resources: list[Resource] = []

    def impersonating(self, user: str) -> "Api":
        other = copy.copy(self)
        other.authorization = {**self.authorization, "Impersonate-User": user}
        return other

    def get(self, kind: str, name: str, namespace: str = "") -> Object | None:
        """None if the object, or its kind, does not exist."""
        return self._if_found("GET", kind, name, namespace)

    def items(self, kind: str, namespace: str = "", labels: str = "") -> list[Object]:
        query = "?" + urlencode({"labelSelector": labels})
        return list((self._if_found("GET", kind, "", namespace, query) or {"items": []})["items"])

    def names(self, kind: str, namespace: str = "", labels: str = "") -> list[str]:
        return sorted(obj["metadata"]["name"] for obj in self.items(kind, namespace, labels))

    def create(self, obj: Object) -> Object:
        path = self.resource_of(obj).path(namespace=obj["metadata"].get("namespace", ""))
        return dict(self.call("POST", path, obj))

    def apply(self, obj: Object, manager: str = "lab", *, dry_run: bool = False) -> Object:
        """A forced server-side apply."""
        meta = obj["metadata"]
        path = self.resource_of(obj).path(meta["name"], meta.get("namespace", ""))
        query = f"?fieldManager={manager}&force=true" + "&dryRun=All" * dry_run
        return dict(self.call("PATCH", path + query, obj, "application/apply-patch+yaml"))

    def apply_yaml(self, text: str, manager: str = "lab") -> list[Object]:
        return [self.apply(obj, manager) for obj in parse_yaml(text)]

    def patch(
        self,
        kind: str,
        name: str,
        namespace: str,
        changes: Object,
        *,
        status: bool = False,
        manager: str = "lab",
    ) -> Object:
        """A JSON merge patch, of the object or of its status subresource."""
        suffix = "/status" * status + f"?fieldManager={manager}"
        if not (patched := self._if_found("PATCH", kind, name, namespace, suffix, changes)):
            raise ApiError(404, {"message": f"{kind} {namespace}/{name} not found"})
        return patched

    def delete(self, kind: str, name: str, namespace: str = "") -> bool:
        """Whether it existed. Does not wait for finalizers."""
        return self._if_found("DELETE", kind, name, namespace) is not None

    def discover(self) -> list[Resource]:
        """Every served resource, with a group's preferred version first."""
        self._resources = [
            Resource(
                group["metadata"].get("name", ""),
                version["version"],
                entry["responseKind"]["kind"],
                entry["resource"],
                entry["scope"] == "Namespaced",
                tuple(entry["verbs"]),
            )
            for root in ("/api", "/apis")
            for group in self.call("GET", root, accept=_DISCOVERY)["items"]
            for version in group["versions"]
            for entry in version.get("resources", [])
            if entry.get("responseKind")
        ]
        return self._resources

    def resource(self, kind: str, version: str = "") -> Resource | None:
        def find(resources: list[Resource]) -> Resource | None:
            matches = (r for r in resources if kind in (r.kind, f"{r.kind}.{r.group}"))
            return next((r for r in matches if version in ("", r.version)), None)

        return find(self._resources) or find(self.discover())

    def resource_of(self, obj: Object) -> Resource:
        group, _, version = obj["apiVersion"].rpartition("/")
        if not (resource := self.resource(f"{obj['kind']}.{group}", version)):
            why = f'no matches for kind "{obj["kind"]}" in version "{obj["apiVersion"]}"'
            raise ApiError(404, {"message": why})
        return resource

    def call(
        self,
        method: str,
        path: str,
        body: object = None,
        content_type: str = "application/json",
        accept: str = "application/json",
    ) -> Any:
        """Any request. Returns parsed JSON, or text; raises ApiError unless it succeeded."""
        headers = {**self.authorization, "Content-Type": content_type, "Accept": accept}
        # An apply is read as YAML, which has no escapes for surrogate pairs.
        content = None if body is None else json.dumps(body, ensure_ascii=False).encode()
        connection = self._idle_connection() or self.connect()
        try:
            connection.request(method, path, content, headers)
            reply = connection.getresponse()
            text = reply.read().decode()
        except BaseException:
            connection.close()
            raise
        self._idle.append(connection)
        parsed = json.loads(text) if text.startswith("{") else text
        if reply.status >= 300:
            raise ApiError(reply.status, parsed)
        return parsed

    def connect(self) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection(LOOPBACK, self._port, context=self._tls, timeout=120)

    def close(self) -> None:
        while connection := self._idle_connection():
            connection.close()

    def _idle_connection(self) -> http.client.HTTPSConnection | None:
        while True:
            try:
                connection = self._idle.pop()
            except IndexError:
                return None
            if connection.sock:
                poller = select.poll()
                poller.register(connection.sock, select.POLLIN)
                if not poller.poll(0):  # an idle socket is readable only once the server has gone
                    return connection
            connection.close()

    def _if_found(
        self,
        method: str,
        kind: str,
        name: str,
        namespace: str,
        suffix: str = "",
        patch: Object | None = None,
    ) -> Object | None:
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        while resource := self.resource(*kind.split("/")):
            if name and resource.namespaced and not namespace:
                raise ValueError(f"{kind} {name} needs a namespace")
            try:
                path = resource.path(name, namespace) + suffix
                return dict(self.call(method, path, patch, content_type))
            except ApiError as error:
                if error.status != 404:
                    raise
                # An upgrade may have removed the version that we knew.
                if f'"{name}" not found' in str(error) or resource in self.discover():
                    break
        return None
