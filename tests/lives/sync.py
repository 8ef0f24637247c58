"""Makes a Flux fetch and reconcile its whole tree now, as it would in time."""

import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from lab.flux import reconcile_outcome
from lab.kube_api import Api, ApiError, Object, is_terminating
from lab.stand_in.controller import REQUESTED_AT
from lab.waiting import wait_until

_NAME = "flux-system"

# A root needs a turn for a revision, and one more for each change that it makes to its own spec.
_MOST_ROOT_TURNS = 5

T = TypeVar("T")


class Restless(Exception):
    """Flux keeps changing its own sync objects, as when two branches each point it at the other."""


def _revision(source: Object | None) -> str | None:
    artifact: dict[str, str] = (source or {}).get("status", {}).get("artifact", {})
    return artifact.get("revision")


def _is_rolled_out(deployment: Object) -> bool:
    status, wanted = deployment["status"], deployment["spec"]["replicas"]
    counts = {status.get(count, 0) for count in ("replicas", "updatedReplicas", "readyReplicas")}
    is_current = status.get("observedGeneration") == deployment["metadata"]["generation"]
    return is_current and counts == {wanted}


class _Rest(NamedTuple):
    source: Object
    kustomizations: dict[str, Object]  # by name
    controllers: object  # differs after a restart


class _Turn(NamedTuple):
    """A Kustomization's last reconcile."""

    input: object
    controllers: object  # those that ran when it began


class Syncer:
    """Asks only for the reconciles that Flux does not start by itself, since each is costly.

    `alarm` is called throughout each wait, and may raise to end it: a Flux that is deleting
    itself would never answer.

    A root may restart the controllers. source-controller then loses its artifact and builds it
    again, and a reconcile fails meanwhile. So the source fetches after each rollout, and a
    reconcile that a restart may have spoilt does not count.
    """

    def __init__(self, api: Api, alarm: Callable[[], None]) -> None:
        self.source_kind = "GitRepository"  # the root source's
        self._api = api
        self._alarm = alarm
        self._done: dict[str, _Turn] = {}  # by UID
        self._source: Object | None = None  # at the end of the last sync

    def resume(self) -> None:
        """As `flux resume kustomization` does."""
        root = self._api.get("Kustomization", _NAME, _NAME)
        if root and root["spec"].get("suspend"):
            self._api.patch("Kustomization", _NAME, _NAME, {"spec": {"suspend": False}})

    def reconcile_root(self) -> None:
        """Returns when a reconcile that began after the call has ended."""
        self._reconcile("Kustomization", _NAME)

    def wake_source(self) -> None:
        """Asks the root source to fetch, if there is one, and does not wait."""
        self._request(self.source_kind, _NAME)

    def await_controllers(self) -> None:
        """Returns when each Deployment has just the Pods that it asks for, which may be none."""

        def is_done() -> bool:
            is_rolled_out = self._controllers() is not None
            return is_rolled_out and not any(map(is_terminating, self._api.items("Pod", _NAME)))

        self._wait(is_done, "the controllers to roll out")

    def sync(self) -> dict[str, Object]:
        """Returns the Kustomizations, by name, once each has tried its present input."""
        root_turns = 0
        fetchers: list[object] = []
        while max(root_turns, len(fetchers)) <= _MOST_ROOT_TURNS:
            rest = self._wait(self._at_rest, "Flux to roll out and fetch, and deletions to finish")
            source, found, controllers = rest
            if controllers not in fetchers:
                fetchers.append(controllers)
                self._reconcile(self.source_kind, _NAME)
                continue
            uids = {name: obj["metadata"]["uid"] for name, obj in found.items()}
            if not self._source or self._source["metadata"]["uid"] != source["metadata"]["uid"]:
                self._source, self._done = source, {}
            # A new `ignore` changes the artifact but not its revision, so it starts no reconcile.
            # Nor does a deleted child that took objects from the one that succeeds it.
            ignore = source["spec"].get("ignore")
            has_lost_a_child = not self._done.keys() <= set(uids.values())
            must_ask = has_lost_a_child or ignore != self._source["spec"].get("ignore")
            revision = _revision(source)
            inputs = {
                name: (obj["metadata"]["generation"], revision, ignore)
                for name, obj in found.items()
                if not obj["spec"].get("suspend")
            }
            turns = {name: self._done.get(uids[name], _Turn(None, None)) for name in inputs}
            stale = [
                name
                for name, turn in turns.items()
                if turn.input != inputs[name]
                or (turn.controllers != controllers and not reconcile_outcome(found[name]))
            ]
            if not stale:
                self._source, self._done = source, {uids[name]: turns[name] for name in turns}
                return found
            # Parents come before their children, which they may change or delete.
            name = min(stale, key=lambda name: self._depth(found, name))
            if must_ask or not self._follows_unasked(name, revision):
                self._reconcile("Kustomization", name)
            self._done[uids[name]] = _Turn(inputs[name], controllers)
            root_turns += name == _NAME and turns[name].input != inputs[name]
        raise Restless("the root Kustomization does not come to rest")

    def _wait(self, reached: Callable[[], T | None], what: str) -> T:
        def check() -> T | None:
            self._alarm()
            return reached()

        return wait_until(check, what)

    def _at_rest(self) -> _Rest | None:
        source = self._api.get(self.source_kind, _NAME, _NAME)
        found = self._api.items("Kustomization", _NAME)
        if not source or reconcile_outcome(source) is None:
            return None
        if any(map(is_terminating, found + self._api.items("Namespace"))):
            return None
        # Read last, so that a rollout which the Kustomizations above have begun is seen.
        if (controllers := self._controllers()) is None:
            return None
        return _Rest(source, {obj["metadata"]["name"]: obj for obj in found}, controllers)

    def _controllers(self) -> object:
        """None during a rollout."""
        deployments = self._api.items("Deployment", _NAME)
        if not all(map(_is_rolled_out, deployments)):
            return None
        return [(obj["metadata"]["uid"], obj["metadata"]["generation"]) for obj in deployments]

    def _depth(self, found: dict[str, Object], name: str) -> int:
        labels = found[name]["metadata"].get("labels", {})
        parent = labels.get("kustomize.toolkit.fluxcd.io/name", name)
        return 0 if parent == name or parent not in found else 1 + self._depth(found, parent)

    def _follows_unasked(self, name: str, revision: str | None) -> bool:
        """Waits for the reconcile that a new revision or spec starts. False if it may not come."""

        def outcome() -> tuple[bool] | None:
            obj = self._api.get("Kustomization", name, _NAME)
            if not obj or (is_ready := reconcile_outcome(obj)) is False:
                return (False,)
            has_it = is_ready and obj["status"].get("lastAppliedRevision") == revision
            if has_it:
                return (True,)
            has_moved_on = _revision(self._api.get(self.source_kind, _NAME, _NAME)) != revision
            return (False,) if has_moved_on else None

        return self._wait(outcome, f"Kustomization {name} to apply {revision}")[0]

    def _request(self, kind: str, name: str) -> str:
        """Asks for a reconcile, and returns the token by which its end is known."""
        token = str(time.time_ns())
        request = {"metadata": {"annotations": {REQUESTED_AT: token}}}
        try:
            self._api.patch(kind, name, _NAME, request)
        except ApiError as error:
            if error.status != 404:
                raise
        return token

    def _reconcile(self, kind: str, name: str) -> None:
        token = self._request(kind, name)

        def is_handled() -> bool:
            obj = self._api.get(kind, name, _NAME)
            if not obj:
                return True  # the watcher judges that
            is_heard = obj["status"].get("lastHandledReconcileAt") == token
            return is_heard and reconcile_outcome(obj) is not None

        self._wait(is_handled, f"{kind} {name} to be reconciled")
