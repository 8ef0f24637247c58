"""What the kinds of source share: their conditions, their retries and their stored artifacts."""

import hashlib
import tempfile
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from lab.controller_pod import ControllerPod
from lab.kube_api import Api, Object, timestamp
from lab.stand_in.controller import FluxController, StandIn, unhandled_request
from lab.stand_in.durations import seconds
from lab.stand_in.status import Failure, Status
from lab.watch import key_of


def artifact_folder(stand_in: StandIn, artifact: Object) -> Path:
    """The stand-in keeps an artifact as a folder, and serves nothing."""
    return stand_in.directory / "artifacts" / str(artifact["digest"]).removeprefix("sha256:")


class SourceReconciler(FluxController):
    group = "source.toolkit.fluxcd.io"
    default_workers = 2
    revision_noun: str  # what the Ready message calls a revision of this kind

    def __init__(self, api: Api, pod: ControllerPod, stand_in: StandIn) -> None:
        self._failures: Counter[str] = Counter()  # in a row, by UID
        super().__init__(api, pod, stand_in)

    def finalize(self, obj: Object, status: Status) -> None:
        del self._failures[obj["metadata"]["uid"]]

    def reconcile(self, obj: Object, status: Status) -> float | None:
        uid = obj["metadata"]["uid"]
        observed, generation = status.fields["observedGeneration"], obj["metadata"]["generation"]
        message = "reconciliation in progress"
        if observed != generation:
            message = f"processing object: new generation {observed} -> {generation}"
        status.progress(message)
        if "artifact" not in status.fields:  # from here only FetchFailed holds the last failure
            status.progress("building artifact")
            status.mark("Ready", None, "Progressing", "building artifact")
            status.save()
        elif observed != generation or unhandled_request(obj):  # the last Ready stays
            status.save()
        try:
            self.fetch(obj, status)
        except Failure as failure:
            if failure.reason == "VerificationError":
                status.mark("SourceVerified", False, failure.reason, str(failure))
            else:
                status.mark("FetchFailed", True, failure.reason, str(failure))
            status.fail(failure)
            status.event(failure.reason, str(failure), warning=True)
            if failure.stalled:
                status.observe_generation()
                return None
            self._failures[uid] += 1
            return min(0.75 * 2.0 ** (self._failures[uid] - 1), 900)
        del self._failures[uid]
        revision = status.fields["artifact"]["revision"]
        stored = f"stored artifact for {self.revision_noun} '{revision}'"
        status.remove("FetchFailed")
        status.mark("ArtifactInStorage", True, "Succeeded", stored)
        status.succeed("Succeeded", stored)
        return 0.5 if self.stand_in.follow_pushes else seconds(obj["spec"]["interval"])

    @abstractmethod
    def fetch(self, obj: Object, status: Status) -> None:
        """Brings `status.artifact` up to date, or raises Failure."""

    def describe(self, obj: Object, revision: str, name: str, content: object) -> Object:
        """An entry for `status.artifact`. `content` is all that the artifact's files depend on."""
        path = f"{self.kind.lower()}/{key_of(obj)}/{name}.tar.gz"
        identity = repr([content, obj["metadata"]["uid"]])
        return {
            "revision": revision,
            "digest": f"sha256:{hashlib.sha256(identity.encode()).hexdigest()}",
            "path": path,
            "url": f"http://source-controller.{self.pod.namespace}.svc.cluster.local./{path}",
        }

    def is_stored(self, artifact: Object, status: Status) -> bool:
        is_announced = artifact.items() <= status.fields.get("artifact", {}).items()
        return is_announced and artifact_folder(self.stand_in, artifact).exists()

    def store(self, artifact: Object, write: Callable[[Path], None]) -> None:
        """Has `write` make the artifact's folder, unless that exists."""
        if not (folder := artifact_folder(self.stand_in, artifact)).exists():
            with tempfile.TemporaryDirectory(dir=self.stand_in.directory) as scratch:
                write(files := Path(scratch, "files"))
                folder.parent.mkdir(exist_ok=True)
                files.rename(folder)

    def announce(self, artifact: Object, status: Status, news: str, event: str) -> None:
        if not artifact.items() <= status.fields.get("artifact", {}).items():
            status.progress(f"building artifact: {news}")
            status.mark("Ready", None, "Progressing", f"building artifact: {news}")
            status.save()
            status.fields["artifact"] = {**artifact, "lastUpdateTime": timestamp()}
            status.event("NewArtifact", event)
