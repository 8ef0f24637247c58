"""Applies and prunes for one Kustomization, honouring Flux's labels and annotations."""

import json
from collections.abc import Callable, Iterable

from lab.kube_api import Api, ApiError, Object
from lab.stand_in.drift import has_drifted, ignored_paths, with_live_values
from lab.stand_in.inventory import Entry
from lab.stand_in.status import Failure
from lab.stand_in.unknown_fields import drop_unknown_fields

_PREFIX = "kustomize.toolkit.fluxcd.io/"

# For each object: a hash of what was last applied, and the resourceVersion that came of it.
History = dict[Entry, tuple[int, str]]


def _says(metadata: Object | None, **settings: str) -> bool:
    """Whether any of the settings is there, as a label or as an annotation."""
    return any(
        ((metadata or {}).get(place) or {}).get(_PREFIX + name, "").lower() == value
        for place in ("labels", "annotations")
        for name, value in settings.items()
    )


class Applier:
    def __init__(
        self, api: Api, kustomization: Object, history: History, pause: Callable[[float], None]
    ) -> None:
        self.api = api
        self._spec = kustomization["spec"]
        self._owner = {
            _PREFIX + key: kustomization["metadata"][key] for key in ("name", "namespace")
        }
        self._history = history
        self._pause = pause

    def apply(self, objects: list[Object]) -> dict[Entry, str]:
        """Returns "created", "configured", "unchanged" or "skipped" for each object."""
        outcomes: dict[Entry, str] = {}
        for obj in sorted(objects, key=lambda obj: Entry.of(obj).order):
            self._pause(0)
            entry = Entry.of(obj)
            try:
                outcomes[entry] = self._apply(entry, obj)
            except ApiError as error:
                raise Failure("ReconciliationFailed", f"{entry} dry-run failed: {error}") from error
            if entry.kind == "CustomResourceDefinition" and outcomes[entry] == "created":
                self._await_kind(f"{obj['spec']['names']['kind']}.{obj['spec']['group']}")
        return outcomes

    def delete(self, entries: Iterable[Entry], record: list[str]) -> list[Entry]:
        """Deletes those that are still this Kustomization's and are not protected."""
        deleted = []
        for entry in sorted(entries, key=lambda entry: entry.order, reverse=True):
            self._pause(0)
            live = entry.live_metadata(self.api)
            is_ours = live and self._owner.items() <= live.get("labels", {}).items()
            if is_ours and not _says(live, prune="disabled", reconcile="disabled", ssa="ignore"):
                self.api.delete(entry.exact_kind, entry.name, entry.namespace)
                record.append(str(entry))
                deleted.append(entry)
        return deleted

    def _apply(self, entry: Entry, obj: Object) -> str:
        meta = obj["metadata"]
        for place, values in self._spec.get("commonMetadata", {}).items():
            meta[place] = (meta.get(place) or {}) | values
        meta["labels"] = (meta.get("labels") or {}) | self._owner
        if self.api.resource_of(obj).namespaced and not entry.namespace:
            raise Failure("ReconciliationFailed", f"{entry} namespace not specified")
        live = entry.live_metadata(self.api)
        ignored = any(_says(side, reconcile="disabled", ssa="ignore") for side in (meta, live))
        if ignored or (live and _says(meta, ssa="ifnotpresent")):
            return "skipped"
        content = hash(json.dumps([obj, self._spec.get("ignore")]))
        if live and self._history.get(entry) == (content, live["resourceVersion"]):
            return "unchanged"
        outcome, result = self._update(entry, obj) if live else self._create(obj)
        self._history[entry] = content, result["metadata"]["resourceVersion"]
        return outcome

    def _create(self, obj: Object) -> tuple[str, Object]:
        return "created", self._send(obj)

    def _update(self, entry: Entry, obj: Object) -> tuple[str, Object]:
        """Writes only if a dry run differs, so an equal object's fields keep their managers."""
        path = self.api.resource_of(obj).path(entry.name, entry.namespace)
        try:
            live = self.api.call("GET", path)
        except ApiError as error:
            if error.status != 404:
                raise
            return self._create(obj)
        try:
            predicted = self._send(obj, dry_run=True)
        except ApiError as error:
            is_marked = any(_says(side["metadata"], force="enabled") for side in (obj, live))
            if error.status != 422 or not (self._spec.get("force") or is_marked):
                raise
            self.api.delete(entry.exact_kind, entry.name, entry.namespace)
            return self._create(obj)
        ignored = ignored_paths(self._spec.get("ignore", []), predicted)
        if not has_drifted(live, predicted, ignored):
            return "unchanged", live
        self._pause(0)
        return "configured", self._send(with_live_values(obj, live, predicted, ignored))

    def _send(self, obj: Object, *, dry_run: bool = False) -> Object:
        try:
            return self.api.apply(obj, "kustomize-controller", dry_run=dry_run)
        except ApiError as error:
            if not drop_unknown_fields(self.api, obj, error):
                raise
        return self.api.apply(obj, "kustomize-controller", dry_run=dry_run)

    def _await_kind(self, kind: str) -> None:
        for _ in range(200):
            if self.api.resource(kind):
                return
            self._pause(0.05)
