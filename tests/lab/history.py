"""Records each successive value of a cluster's objects, whoever writes them.

with History(cluster.api) as history:
    terraform.apply()
assert history.reversions() == []
assert history.restarts() == {"flux-system/kustomize-controller": 1}
"""

import itertools
import threading
from collections.abc import Sequence
from functools import partial
from typing import Self

from lab.kube_api import Api, Object
from lab.waiting import wait_until
from lab.watch import Watch, key_of

_KINDS = ("ConfigMap", "Deployment", "GitRepository", "Kustomization")
_NOT_CONTENT = ("apiVersion", "kind", "metadata", "status")


def _contents(obj: Object) -> Object:
    """What an object says, such as its `spec` or `data`, without its metadata and status.

    Flux's `suspend` is left out too, since suspending and resuming is no return to an old setting.
    """
    contents = {field: value for field, value in obj.items() if field not in _NOT_CONTENT}
    if ".toolkit.fluxcd.io/" in obj["apiVersion"]:
        contents["spec"] = {k: v for k, v in obj["spec"].items() if k != "suspend"}
    return contents


def _without_repeats(values: Sequence[Object]) -> list[Object]:
    return [value for value, _ in itertools.groupby(values)]


def _differing_fields(one: object, other: object, path: str = "") -> list[str]:
    if not (isinstance(one, dict) and isinstance(other, dict)):
        return [] if one == other else [path]
    return [
        field
        for name in sorted(one.keys() | other.keys())
        for field in _differing_fields(one.get(name), other.get(name), f"{path}/{name}")
    ]


class History:
    """Follows every object of `kinds` from its present value on, until close().

    A kind that the cluster does not serve yet is left out. An object is named as
    "Kind/namespace/name", and one that is deleted and made again continues its history.
    """

    def __init__(self, api: Api, kinds: Sequence[str] = _KINDS) -> None:
        self._api = api
        self._lock = threading.Lock()
        self._values: dict[str, list[Object]] = {}
        self._versions: dict[str, int] = {}
        self._watches: dict[str, Watch] = {}
        api.discover()  # the client may remember kinds from before the cluster was reset
        for kind in kinds:
            if resource := api.resource(kind):
                self._watches[kind] = Watch(api, resource.path(), partial(self._record, kind))
                self._watches[kind].start()
        self._catch_up()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Records what has happened so far, and stops. The record can still be read."""
        try:
            self._catch_up()
        finally:
            while self._watches:
                self._watches.popitem()[1].close()

    def values(self, kind: str, name: str, namespace: str = "flux-system") -> list[Object]:
        """The object's contents, oldest first, with one entry for each change."""
        return self._recorded().get("/".join(filter(None, (kind, namespace, name))), [])

    def reversions(self) -> list[str]:
        """Describes each time that an object went back to contents which it had had before."""
        return [
            f"{name} went back, in {', '.join(_differing_fields(values[index - 1], value))}"
            for name, values in self._recorded().items()
            for index, value in enumerate(values)
            if value in values[:index]
        ]

    def restarts(self) -> dict[str, int]:
        """How often each Deployment's pod template changed, by "namespace/name", if it did."""
        templates = {
            name.removeprefix("Deployment/"): [value["spec"]["template"] for value in values]
            for name, values in self._recorded().items()
            if name.startswith("Deployment/")
        }
        counts = {name: len(_without_repeats(seen)) - 1 for name, seen in templates.items()}
        return {name: count for name, count in counts.items() if count}

    def _recorded(self) -> dict[str, list[Object]]:
        self._catch_up()
        with self._lock:
            return {name: list(values) for name, values in self._values.items()}

    def _catch_up(self) -> None:
        def is_current() -> bool:
            return all(
                self._versions.get(f"{kind}/{key_of(obj)}", 0)
                >= int(obj["metadata"]["resourceVersion"])
                for kind in self._watches
                for obj in self._api.items(kind)
            )

        wait_until(is_current, "the history's watches to catch up")

    def _record(self, kind: str, _old: Object | None, new: Object | None) -> None:
        if new:
            name, contents = f"{kind}/{key_of(new)}", _contents(new)
            with self._lock:
                values = self._values.setdefault(name, [])
                if values[-1:] != [contents]:
                    values.append(contents)
                self._versions[name] = int(new["metadata"]["resourceVersion"])
