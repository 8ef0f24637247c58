"""Kubernetes events."""

import contextlib
import time

from lab.kube_api import Api, ApiError, Object, timestamp


def record_event(
    api: Api, obj: Object, component: str, reason: str, message: str, *, warning: bool = False
) -> None:
    meta = obj["metadata"]
    involved = {field: meta[field] for field in ("name", "namespace", "uid")}
    with contextlib.suppress(ApiError):  # the namespace may be Terminating
        api.create(
            {
                "apiVersion": "v1",
                "kind": "Event",
                "metadata": {
                    "name": f"{meta['name']}.{time.time_ns():x}",
                    "namespace": meta["namespace"],
                },
                "involvedObject": {
                    "apiVersion": obj["apiVersion"],
                    "kind": obj["kind"],
                    **involved,
                },
                "type": "Warning" if warning else "Normal",
                "reason": reason,
                "message": message,
                "source": {"component": component},
                "reportingComponent": component,
                "count": 1,
                "firstTimestamp": timestamp(),
                "lastTimestamp": timestamp(),
            }
        )
