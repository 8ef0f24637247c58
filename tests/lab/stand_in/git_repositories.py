"""Reconciles GitRepositories."""

import shutil
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from lab.kube_api import Object
from lab.stand_in.checkout import Checkout, checkout_failure
from lab.stand_in.credentials import git_environment
from lab.stand_in.ignore import remove_ignored
from lab.stand_in.sources import SourceReconciler, artifact_folder
from lab.stand_in.status import Failure, Status


class GitRepositoryReconciler(SourceReconciler):
    kind = "GitRepository"
    plural = "gitrepositories"
    revision_noun = "revision"

    def fetch(self, obj: Object, status: Status) -> None:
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
        content = [sha, spec.get("ignore"), spec.get("sparseCheckout"), includes]
        artifact = self.describe(obj, revision, sha, content)
        if self.is_stored(artifact, status):
            return

        def write(files: Path) -> None:
            checkout.export(sha, files)
            for origin, place in includes:
                _copy(origin, files / place)
            remove_ignored(files, spec.get("ignore", ""))

        self.store(artifact, write)
        event = f"stored artifact for commit '{checkout.subject(sha)}'"
        self.announce(artifact, status, f"new upstream revision '{revision}'", event)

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
