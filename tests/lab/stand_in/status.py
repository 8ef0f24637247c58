"""The status of a Flux object during one reconcile."""

import copy

from lab.events import record_event
from lab.kube_api import Api, Object, condition, timestamp

_ORDER = ("Stalled", "Reconciling", "Ready")


def kind_at_version(kind: str) -> str:
    """A controller writes at the version that it watches, whichever others are served."""
    return f"{kind}/v1"


class Failure(Exception):
    """Ends a reconcile with Ready=False. A stalled one is not tried again unasked."""

    def __init__(self, reason: str, message: str, *, stalled: bool = False) -> None:
        super().__init__(message)
        self.reason = reason
        self.stalled = stalled


class Status:
    """Collects changes in `fields` and through mark(); save() sends them."""

    def __init__(self, api: Api, obj: Object, controller: str) -> None:
        self._api = api
        self._obj = obj
        self._controller = controller
        self._saved: Object = obj.get("status", {})
        self.fields = copy.deepcopy(self._saved)

    def get(self, kind: str) -> Object:
        return condition({"status": self.fields}, kind)

    def mark(self, kind: str, holds: bool | None, reason: str, message: str) -> None:
        new = {
            "type": kind,
            "status": "Unknown" if holds is None else str(holds),
            "reason": reason,
            "message": message[:20_000],
            "observedGeneration": self._obj["metadata"]["generation"],
        }
        if not new.items() <= self.get(kind).items():
            self.remove(kind)
            self.fields["conditions"].append({**new, "lastTransitionTime": timestamp()})
            self.fields["conditions"].sort(
                key=lambda c: _ORDER.index(c["type"]) if c["type"] in _ORDER else len(_ORDER)
            )

    def remove(self, *kinds: str) -> None:
        conditions = self.fields.get("conditions", [])
        self.fields["conditions"] = [found for found in conditions if found["type"] not in kinds]

    def progress(self, message: str) -> None:
        self.remove("Stalled")
        self.mark("Reconciling", True, "Progressing", message)

    def succeed(self, reason: str, message: str) -> None:
        self.remove("Reconciling", "Stalled")
        self.mark("Ready", True, reason, message)
        self.observe_generation()

    def fail(self, failure: Failure) -> None:
        self.mark("Ready", False, failure.reason, str(failure))
        if failure.stalled:
            self.remove("Reconciling")
            self.mark("Stalled", True, failure.reason, str(failure))
        elif reconciling := self.get("Reconciling"):
            self.mark("Reconciling", True, "ProgressingWithRetry", reconciling["message"])

    def observe_generation(self) -> None:
        self.fields["observedGeneration"] = self._obj["metadata"]["generation"]

    def event(self, reason: str, message: str, *, warning: bool = False) -> None:
        record_event(self._api, self._obj, self._controller, reason, message, warning=warning)

    def save(self) -> None:
        """As in Flux, the conditions land first and the other fields in a second write.

        So a reader can see Ready=True beside an old revision, or beside no artifact at all.
        """
        changed = {k: v for k, v in self.fields.items() if v != self._saved.get(k)}
        conditions = {"conditions": changed.pop("conditions")} if "conditions" in changed else {}
        meta = self._obj["metadata"]
        for part in filter(None, (conditions, changed)):
            changes = {"metadata": {"uid": meta["uid"]}, "status": part}
            self._api.patch(
                *(kind_at_version(self._obj["kind"]), meta["name"], meta["namespace"], changes),
                status=True,
                manager=self._controller,
            )
        self._saved = copy.deepcopy(self.fields)
