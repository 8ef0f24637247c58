"""Reconciles OCIRepositories."""

import json
import re
from pathlib import Path

from lab.kube_api import Object
from lab.oci_client import OciClient, RegistryError
from lab.stand_in.ignore import remove_ignored
from lab.stand_in.registry_access import registry_client
from lab.stand_in.semver import newest_match
from lab.stand_in.sources import SourceReconciler
from lab.stand_in.status import Failure, Status
from lab.stand_in.untar import untar

ORIGIN_REVISION = "org.opencontainers.image.revision"

_ORIGIN_SOURCE = "org.opencontainers.image.source"
_PULL_FAILED = "OCIArtifactPullFailed"
_LAYER_FAILED = "OCIArtifactLayerOperationFailed"


class OciRepositoryReconciler(SourceReconciler):
    kind = "OCIRepository"
    plural = "ocirepositories"
    revision_noun = "digest"

    def fetch(self, obj: Object, status: Status) -> None:
        spec = obj["spec"]
        status.remove("SourceVerified")
        client = registry_client(self.api, obj)
        repository = _repository(spec["url"])
        tag, digest = _resolve(client, spec)
        revision = f"{tag}@{digest}" if tag else digest
        if "verify" in spec:
            raise _unsigned(spec["verify"], f"{repository}@{digest}")
        content = [digest, spec.get("ignore"), spec.get("layerSelector")]
        artifact = self.describe(obj, revision, digest, content)
        if self.is_stored(artifact, status):
            return
        try:
            manifest = json.loads(client.manifest(digest))
        except RegistryError as error:
            why = f"failed to pull artifact from '{spec['url']}': {error}"
            raise Failure(_PULL_FAILED, why) from error
        self.store(artifact, lambda files: _unpack(client, manifest, spec, files))
        annotations = manifest.get("annotations") or {}
        event = f"stored artifact with revision '{revision}' from '{spec['url']}'"
        if annotations.get(_ORIGIN_SOURCE) and annotations.get(ORIGIN_REVISION):
            event += f", origin source '{annotations[_ORIGIN_SOURCE]}'"
            event += f", origin revision '{annotations[ORIGIN_REVISION]}'"
        # The status is written as a merge patch, in which only null removes an entry.
        earlier = dict.fromkeys(status.fields.get("artifact", {}).get("metadata", {}))
        artifact["metadata"] = earlier | annotations if annotations else None
        reference = f"{repository}:{tag}" if tag else f"{repository}@{digest}"
        self.announce(artifact, status, f"new revision '{revision}' for '{reference}'", event)


def _repository(url: str) -> str:
    repository = url.removeprefix("oci://")
    name = repository.partition("/")[2]
    if not re.fullmatch(r"[a-z0-9_./-]+", name):
        allowed = "abcdefghijklmnopqrstuvwxyz0123456789_-./"
        why = f"repository can only contain the characters `{allowed}`: {name}"
        raise Failure("URLInvalid", f"URL validation failed for '{url}': {why}", stalled=True)
    return repository


def _resolve(client: OciClient, spec: Object) -> tuple[str, str]:
    """The tag, which is empty if the spec names a digest, and the manifest's digest."""
    ref = spec.get("ref", {})
    if ref.get("digest"):
        return "", ref["digest"]
    tag = _newest_tag(client, spec) if ref.get("semver") else ref.get("tag") or "latest"
    try:
        return tag, client.manifest_digest(tag)
    except RegistryError as error:
        raise Failure(_PULL_FAILED, f"failed to determine artifact digest: {error}") from error


def _newest_tag(client: OciClient, spec: Object) -> str:
    ref = spec["ref"]
    try:
        tags = filter(re.compile(ref.get("semverFilter", "")).search, client.tags())
        if tag := newest_match(tags, ref["semver"]):
            return tag
        why = f"no match found for semver: {ref['semver']}"
    except (RegistryError, re.error) as error:
        why = str(error)
    context = f"failed to determine the artifact tag for '{spec['url']}'"
    raise Failure("ReadOperationFailed", f"{context}: {why}")


def _unsigned(verify: Object, reference: str) -> Failure:
    """The stand-in reads no signatures, so it refuses each artifact as Flux does one with none."""
    context = f"failed to verify the signature using provider '{verify['provider']}'"
    return Failure(
        "VerificationError", f"{context}: no matching signatures were found for '{reference}'"
    )


def _unpack(client: OciClient, manifest: Object, spec: Object, files: Path) -> None:
    selector = spec.get("layerSelector", {})
    if not manifest.get("layers"):
        raise Failure(_LAYER_FAILED, "no layers found in artifact")
    wanted = selector.get("mediaType")
    layers = [layer for layer in manifest["layers"] if not wanted or layer["mediaType"] == wanted]
    if not layers:
        why = f"failed to find layer with media type '{wanted}' in artifact"
        raise Failure(_LAYER_FAILED, why)
    try:
        untar(client.blob(layers[0]["digest"]), files)
    except (RegistryError, ValueError) as error:
        why = f"failed to extract layer contents from artifact: {error}"
        raise Failure(_LAYER_FAILED, why) from error
    if selector.get("operation") != "copy":
        remove_ignored(files, spec.get("ignore", ""))
