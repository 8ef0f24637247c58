"""Following every object of one kind."""

import contextlib
import http.client
import json
import socket
import threading
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote

from lab.kube_api import Api, ApiError, Object


class Key(NamedTuple):
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name


def key_of(obj: Object) -> Key:
    return Key(obj["metadata"].get("namespace", ""), obj["metadata"]["name"])


class Watch:
    """Keeps `objects` current, and calls `changed(old, new)` with None for an absent side.

    It outlasts API server restarts, and waits for a kind whose CRD is not installed yet.
    """

    def __init__(
        self,
        api: Api,
        path: str,
        changed: Callable[[Object | None, Object | None], None],
        labels: str = "",
    ) -> None:
        self.objects: dict[Key, Object] = {}
        self._api = api
        self._path = f"{path}?labelSelector={quote(labels)}"
        self._changed = changed
        self._closed = threading.Event()
        self._connection = api.connect()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        while self._thread.is_alive():
            if stream := self._connection.sock:
                with contextlib.suppress(OSError):
                    socket.socket.shutdown(stream, socket.SHUT_RDWR)
            self._thread.join(0.01)

    def _run(self) -> None:
        while not self._closed.is_set():
            with contextlib.suppress(OSError, ValueError, ApiError, http.client.HTTPException):
                self._follow(self._list())
            self._connection.close()
            self._closed.wait(0.05)

    def _list(self) -> str:
        listing = self._api.call("GET", self._path)
        type_fields = {"apiVersion": listing["apiVersion"], "kind": listing["kind"][: -len("List")]}
        listed = {key_of(obj): type_fields | obj for obj in listing["items"]}
        for key in self.objects.keys() | listed.keys():
            self._store(key, listed.get(key))
        return str(listing["metadata"]["resourceVersion"])

    def _follow(self, version: str) -> None:
        target = f"{self._path}&watch=1&resourceVersion={version}"
        self._connection.request("GET", target, headers=self._api.authorization)
        with self._connection.getresponse() as reply:
            for event in map(json.loads, reply):
                if event.get("type") not in ("ADDED", "MODIFIED", "DELETED"):
                    return
                obj = event["object"]
                self._store(key_of(obj), None if event["type"] == "DELETED" else obj)

    def _store(self, key: Key, new: Object | None) -> None:
        old = self.objects.get(key)
        if new is None:
            self.objects.pop(key, None)
        else:
            self.objects[key] = new
        if old != new:
            self._changed(old, new)
