"""Reconciles Kustomizations."""

import time
from pathlib import Path

from lab.controller_pod import ControllerPod
from lab.kube_api import Api, ApiError, Object, condition, timestamp
from lab.stand_in.applier import Applier, History
from lab.stand_in.build import build
from lab.stand_in.controller import FluxController, StandIn
from lab.stand_in.decryption import Decryptor
from lab.stand_in.durations import duration, seconds
from lab.stand_in.health import health
from lab.stand_in.inventory import Entry, inventory_of
from lab.stand_in.oci_repositories import ORIGIN_REVISION
from lab.stand_in.source_controller import RECONCILERS
from lab.stand_in.sources import SourceReconciler, artifact_folder
from lab.stand_in.status import Failure, Status
from lab.stand_in.variables import Variables
from lab.watch import Key, key_of


class _Parked(Failure):
    """Waits for a source or a dependency, without holding a worker."""


def _source_of(obj: Object) -> tuple[str, Key]:
    ref = obj["spec"]["sourceRef"]
    return ref["kind"], Key(ref.get("namespace") or obj["metadata"]["namespace"], ref["name"])


def _revision(source: Object | None) -> str:
    return str((source or {}).get("status", {}).get("artifact", {}).get("revision", ""))


def _timeout(spec: Object) -> float:
    return max(
        seconds(spec["timeout"]) if "timeout" in spec else seconds(spec["interval"]) - 30, 30
    )


def _path_within(root: Path, path: str) -> Path:
    folder = (root / path.lstrip("/")).resolve()
    if not (folder.is_dir() and folder.is_relative_to(root)):
        why = f"kustomization path not found: stat {folder}: no such file or directory"
        raise Failure("ArtifactFailed", why)
    return folder.relative_to(root)


class KustomizeController(FluxController):
    kind = "Kustomization"
    group = "kustomize.toolkit.fluxcd.io"
    plural = "kustomizations"
    default_workers = 4

    def __init__(self, api: Api, pod: ControllerPod, stand_in: StandIn) -> None:
        self._applied: History = {}
        super().__init__(api, pod, stand_in)
        for source in RECONCILERS:
            self.watch(source.group, source.plural, self._source_changed)

    def reconcile(self, obj: Object, status: Status) -> float | None:
        spec, began = obj["spec"], time.monotonic()
        try:
            artifact = self._artifact(obj)
            self._check_dependencies(obj, artifact["revision"], status)
            self._sync(obj, artifact, status)
        except _Parked as failure:
            status.fail(failure)
            return self._dependency_interval()
        except Failure as failure:
            status.fail(failure)
            status.event(failure.reason, str(failure), warning=True)
            return None if failure.stalled else seconds(spec.get("retryInterval", spec["interval"]))
        status.fields["lastAppliedRevision"] = artifact["revision"]
        origin = artifact.get("metadata", {}).get(ORIGIN_REVISION)
        status.fields["lastAppliedOriginRevision"] = origin
        status.succeed("ReconciliationSucceeded", f"Applied revision: {artifact['revision']}")
        took, interval = duration(time.monotonic() - began), seconds(spec["interval"])
        finished = f"Reconciliation finished in {took}, next run in {duration(interval)}"
        status.event("ReconciliationSucceeded", finished)
        return interval

    def finalize(self, obj: Object, status: Status) -> None:
        spec = obj["spec"]
        policy = spec.get("deletionPolicy", "MirrorPrune")
        deletes = spec["prune"] if policy == "MirrorPrune" else policy != "Orphan"
        account = self._service_account(obj)
        namespace = obj["metadata"]["namespace"]
        has_rights = not account or self.api.get("ServiceAccount", account, namespace)
        if spec.get("suspend") or not deletes or not has_rights:
            return
        deleted = self._prune(self._applier(obj), inventory_of(status.fields), status)
        deadline = time.monotonic() + (_timeout(spec) if policy == "WaitForTermination" else 0)
        while time.monotonic() < deadline and any(e.live_metadata(self.api) for e in deleted):
            self.pause(0.1)

    def _source_changed(self, old: Object | None, new: Object | None) -> None:
        if not new or _revision(new) in ("", _revision(old)):
            return
        for key, obj in list(self.objects.items()):
            is_done = condition(obj, "Ready").get("status") == "True" and (
                obj["status"].get("lastAttemptedRevision") == _revision(new)
            )
            if _source_of(obj) == (new["kind"], key_of(new)) and not is_done:
                self.queue.add(key)

    def _dependency_interval(self) -> float:
        default = seconds(self.pod.flag("requeue-dependency", "30s"))
        return self.stand_in.dependency_interval or default

    def _service_account(self, obj: Object) -> str:
        return obj["spec"].get("serviceAccountName") or self.pod.flag("default-service-account")

    def _applier(self, obj: Object) -> Applier:
        api = self.api
        if account := self._service_account(obj):
            api = api.impersonating(
                f"system:serviceaccount:{obj['metadata']['namespace']}:{account}"
            )
        return Applier(api, obj, self._applied, self.pause)

    def _artifact(self, obj: Object) -> Object:
        kind, key = _source_of(obj)
        crosses = key.namespace != obj["metadata"]["namespace"]
        if crosses and self.pod.flag("no-cross-namespace-refs") == "true":
            why = f"can't access '{kind}/{key}', cross-namespace references have been blocked"
            raise Failure("AccessDenied", why, stalled=True)
        if not (source := self.api.get(kind, key.name, key.namespace)):
            why = f'{kind}.{SourceReconciler.group} "{key.name}" not found'
            raise Failure("ArtifactFailed", why)
        if not _revision(source):
            why = f"Source artifact not found, retrying in {duration(self._dependency_interval())}"
            raise _Parked("ArtifactFailed", why)
        return dict(source["status"]["artifact"])

    def _check_dependencies(self, obj: Object, revision: str, status: Status) -> None:
        for ref in obj["spec"].get("dependsOn", []):
            key = Key(ref.get("namespace") or obj["metadata"]["namespace"], ref["name"])
            if not (other := self.api.get(self.kind, key.name, key.namespace)):
                why = f'not found: {self.plural}.{self.group} "{key.name}" not found'
            elif (
                other["status"]["observedGeneration"] != other["metadata"]["generation"]
                or condition(other, "Ready").get("status") != "True"
            ):
                why = "is not ready"
            elif (
                _source_of(other) == _source_of(obj)
                and other["status"].get("lastAppliedRevision") != revision
            ):
                why = "revision is not up to date"
            else:
                continue
            retry = f"retrying in {duration(self._dependency_interval())}"
            status.event("DependencyNotReady", f"Dependencies do not meet ready condition, {retry}")
            raise _Parked("DependencyNotReady", f"dependency '{key}' {why}")

    def _sync(self, obj: Object, artifact: Object, status: Status) -> None:
        spec, revision, began = obj["spec"], artifact["revision"], time.monotonic()
        context = f"for revision {revision} with a timeout of {duration(_timeout(spec))}"
        status.mark("Ready", None, "Progressing", "Reconciliation in progress")
        status.progress(f"Fetching manifests {context}")
        root = artifact_folder(self.stand_in, artifact).resolve()
        path = _path_within(root, spec.get("path", ""))
        status.fields["lastAttemptedRevision"] = revision
        status.progress(f"Building manifests {context}")
        status.save()
        variables = Variables(self.api, obj, self.pod.substitutes_strictly)
        decryptor = Decryptor(self.api, obj)
        objects = build(
            root, path, spec, decryptor, variables, merges_images=self.pod.merges_images
        )
        status.progress(f"Detecting drift {context}")
        status.save()
        try:
            applied = self._apply(obj, objects, status)
            self._check_health(obj, applied, status, f"Running health checks {context}")
        except Failure as failure:
            _add_to_history(status, artifact, failure.reason, began)
            raise
        _add_to_history(status, artifact, "ReconciliationSucceeded", began)

    def _apply(self, obj: Object, objects: list[Object], status: Status) -> list[Entry]:
        """Applies, then prunes. Returns what was not skipped."""
        applier = self._applier(obj)
        outcomes = applier.apply(objects)
        if changes := [
            f"{e} {how}" for e, how in outcomes.items() if how in ("created", "configured")
        ]:
            status.event("Progressing", "\n".join(changes))
        stale = [entry for entry in inventory_of(status.fields) if entry not in outcomes]
        versions = {Entry.of(item): item["apiVersion"].rpartition("/")[2] for item in objects}
        status.fields["inventory"] = {"entries": [{"id": e.id, "v": versions[e]} for e in outcomes]}
        if obj["spec"]["prune"]:
            try:
                self._prune(applier, stale, status)
            except ApiError as error:
                raise Failure("PruneFailed", str(error)) from error
        return [entry for entry, how in outcomes.items() if how != "skipped"]

    def _prune(self, applier: Applier, entries: list[Entry], status: Status) -> list[Entry]:
        if deleted := applier.delete(entries, self.stand_in.pruned):
            status.event("Progressing", "\n".join(f"{entry} deleted" for entry in deleted))
        return deleted

    def _check_health(
        self, obj: Object, applied: list[Entry], status: Status, message: str
    ) -> None:
        """Holds the worker until it passes or times out, which is what starves nested waits."""
        spec, began = obj["spec"], time.monotonic()
        listed = [
            Entry.of({"apiVersion": "apps/v1", **ref, "metadata": ref})
            for ref in spec.get("healthChecks", [])
        ]
        if not (entries := applied if spec.get("wait") else listed):
            status.remove("Healthy")
            return
        was_healthy = status.get("Healthy").get("status") == "True"
        status.progress(message)
        status.mark("Healthy", None, "Progressing", message)
        status.save()
        pending = [entry for entry in entries if entry != Entry.of(obj)]
        while True:
            states = {e: health(self.api.get(e.exact_kind, e.name, e.namespace)) for e in pending}
            pending = [entry for entry in pending if states[entry] != "Current"]
            took = time.monotonic() - began
            if not pending:
                passed = f"Health check passed in {duration(took)}"
                status.mark("Healthy", True, "Succeeded", passed)
                if not was_healthy:
                    status.event("Progressing", passed)
                return
            failed = [entry for entry in pending if states[entry] == "Failed"]
            if failed or took >= _timeout(spec):
                cause = "failed early due to stalled resources" if failed else "timeout waiting for"
                names = ", ".join(f"{e} status: '{states[e]}'" for e in failed or pending)
                status.mark("Healthy", False, "HealthCheckFailed", f"{cause}: [{names}]")
                why = f"health check failed after {duration(took)}: {cause}: [{names}]"
                raise Failure("HealthCheckFailed", why)
            self.pause(min(0.05 + took / 4, 0.5))


def _add_to_history(status: Status, artifact: Object, outcome: str, began: float) -> None:
    """Before Flux 2.7 the CRD has no such field, and the API server drops it."""
    identity = {"digest": artifact["digest"], "lastReconciledStatus": outcome}
    history: list[Object] = status.fields.get("history", [])
    earlier = next((entry for entry in history if identity.items() <= entry.items()), {})
    latest = {
        **identity,
        "firstReconciled": earlier.get("firstReconciled", timestamp()),
        "lastReconciled": timestamp(),
        "lastReconciledDuration": duration(time.monotonic() - began),
        "totalReconciliations": earlier.get("totalReconciliations", 0) + 1,
        "metadata": {"revision": artifact["revision"]},
    }
    status.fields["history"] = [latest, *(entry for entry in history if entry is not earlier)][:5]
