"""The API server's store."""

import base64
import http.client
import json
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from lab.processes import LOOPBACK, Process, flags, free_port


def _encode(key: str) -> str:
    return base64.b64encode(key.encode()).decode()


class Etcd:
    def __init__(self, directory: Path) -> None:
        self.port = free_port()
        self.url = f"http://{LOOPBACK}:{self.port}"
        peer = f"http://{LOOPBACK}:{free_port()}"
        arguments = flags(
            data_dir="etcd",
            listen_client_urls=self.url,
            advertise_client_urls=self.url,
            listen_peer_urls=peer,
            initial_advertise_peer_urls=peer,
            initial_cluster=f"default={peer}",
            unsafe_no_fsync="true",
            heartbeat_interval=50,
            election_timeout=250,
            max_txn_ops=1_000_000,
            max_request_bytes=10 << 20,
        )
        self.process = Process(["etcd", *arguments], directory / "etcd.log")

    def revisions(self) -> dict[str, str]:
        """For every Kubernetes object's key, the revision that last changed it."""
        return {key: row["mod_revision"] for key, row in self._range(keys_only=True).items()}

    def values(self) -> dict[str, str]:
        return {key: row["value"] for key, row in self._range(keys_only=False).items()}

    def write(self, changes: Mapping[str, str | None]) -> None:
        """In one transaction, stores each value from values(), or deletes the key for None."""
        operations = [
            {"request_delete_range": {"key": _encode(key)}}
            if value is None
            else {"request_put": {"key": _encode(key), "value": value}}
            for key, value in changes.items()
        ]
        self._call("txn", {"success": operations})

    def _range(self, *, keys_only: bool) -> dict[str, Any]:
        span = {"key": _encode("/registry/"), "range_end": _encode("/registry0")}
        rows = self._call("range", {**span, "keys_only": keys_only})["kvs"]
        return {base64.b64decode(row["key"]).decode(): row for row in rows}

    def _call(self, method: str, body: object) -> Any:
        with closing(http.client.HTTPConnection(LOOPBACK, self.port, timeout=60)) as connection:
            connection.request("POST", f"/v3/kv/{method}", json.dumps(body))
            reply = connection.getresponse()
            if reply.status != 200:
                raise RuntimeError(f"etcd refused {method}: {reply.read()!r}")
            return json.load(reply)
