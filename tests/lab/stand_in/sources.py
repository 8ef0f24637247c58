"""Reconciles GitRepositories."""

import hashlib
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

from lab.controller_pod import ControllerPod
from lab.kube_api import Api, Object, timestamp
from lab.stand_in.checkout import Checkout, checkout_failure
from lab.stand_in.controller import FluxController, StandIn, unhandled_request
from lab.stand_in.credentials import git_environment
from lab.stand_in.durations import seconds
from lab.stand_in.ignore import remove_ignored
from lab.stand_in.status import Failure, Status
from lab.watch import key_of


def artifact_folder(stand_in: StandIn, artifact: Object) -> Path:
    """The stand-in keeps an artifact as a folder, and serves nothing."""
    return stand_in.directory / "artifacts" / str(artifact["digest"]).removeprefix("sha256:")


class SourceController(FluxController):
    kind = "GitRepository"
    group = "source.toolkit.fluxcd.io"
    plural = "gitrepositories"
    default_workers = 2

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
            self._fetch(obj, status)
        except Failure as failure:
            status.mark("FetchFailed", True, failure.reason, str(failure))
            status.fail(failure)
            status.event(failure.reason, str(failure), warning=True)
            if failure.stalled:
                status.observe_generation()
                return None
            self._failures[uid] += 1
            return min(0.75 * 2.0 ** (self._failures[uid] - 1), 900)
        del self._failures[uid]
        stored = f"stored artifact for revision '{status.fields['artifact']['revision']}'"
        status.remove("FetchFailed")
        status.mark("ArtifactInStorage", True, "Succeeded", stored)
        status.succeed("Succeeded", stored)
        return 0.5 if self.stand_in.follow_pushes else seconds(obj["spec"]["interval"])

    def _fetch(self, obj: Object, status: Status) -> None:
        meta, spec = obj["metadata"], obj["spec"]
        name = f"{meta['uid']}-{meta['generation']}"
        checkout = Checkout(self.stand_in.directory / "clones" / name, spec)
        with tempfile.TemporaryDirectory(dir=self.stand_in.directory) as scratch:
            credentials = git_environment(self.api, obj, Path(scratch))
            if self.stand_in.git_is_unreachable:
                why = f"dial tcp {urlsplit(spec['url']).netloc.rpartition('@')[2]}: i/o timeout"
                raise checkout_failure(f"unable to clone '{spec['url']}': {why}")
            revision = checkout.fetch(credentials)
        sha = revision.rpartition(":")[2]
        includes = [self._include(entry, meta["namespace"]) for entry in spec.get("include", [])]
        content = repr([sha, spec.get("ignore"), spec.get("sparseCheckout"), includes, meta["uid"]])
        path = f"gitrepository/{key_of(obj)}/{sha}.tar.gz"
        artifact = {
            "revision": revision,
            "digest": f"sha256:{hashlib.sha256(content.encode()).hexdigest()}",
            "path": path,
            "url": f"http://source-controller.{self.pod.namespace}.svc.cluster.local./{path}",
        }
        if not (folder := artifact_folder(self.stand_in, artifact)).exists():
            with tempfile.TemporaryDirectory(dir=self.stand_in.directory) as scratch:
                checkout.export(sha, files := Path(scratch, "files"))
                for origin, place in includes:
                    _copy(origin, files / place)
                remove_ignored(files, spec.get("ignore", ""))
                folder.parent.mkdir(exist_ok=True)
                files.rename(folder)
        if not artifact.items() <= status.fields.get("artifact", {}).items():
            news = f"new upstream revision '{revision}'"
            status.progress(f"building artifact: {news}")
            status.mark("Ready", None, "Progressing", f"building artifact: {news}")
            status.save()
            status.fields["artifact"] = {**artifact, "lastUpdateTime": timestamp()}
            status.event("NewArtifact", f"stored artifact for commit '{checkout.subject(sha)}'")

    def _include(self, entry: Object, namespace: str) -> tuple[Path, str]:
        """Where the included files are, and where they go in the new artifact."""
        name = entry["repository"]["name"]
        if not (other := self.api.get(self.kind, name, namespace)):
            raise Failure("NotFound", f"could not get resource for include '{name}': not found")
        if not (artifact := other["status"].get("artifact")):
            raise Failure("NoArtifact", f"no artifact available for include '{name}'")
        origin = artifact_folder(self.stand_in, artifact) / entry.get("fromPath", "").lstrip("/")
        return origin, (entry.get("toPath") or name).lstrip("/")


def _copy(origin: Path, destination: Path) -> None:
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if origin.is_dir() else shutil.copy)(origin, destination)
    except OSError as error:
        raise Failure("CopyFailure", f"failed to copy include: {error}") from error
