"""The lab's parts for what only Flux's real controllers can do: signatures and buckets."""

import pytest

from lab import condition
from lab.bare_flux import (
    NAMESPACE,
    SOURCE_API,
    add_oci_source,
    config_map,
    install_controllers,
    kustomization,
    manifest,
    states,
)

pytestmark = pytest.mark.real_controllers_only


@pytest.fixture(autouse=True)
def _installed(cluster, flux):
    install_controllers(cluster)


@pytest.mark.parametrize("bundle", [False, True])
def test_an_artifact_passes_only_with_a_signature_by_the_key(lab, cluster, flux, bundle):
    registry = lab.registry(authenticated=True)
    key, stranger = lab.cosign_key(), lab.cosign_key()
    digest = registry.push("fleet", "latest", {"a.yaml": config_map("a")})
    stranger.sign(registry, "fleet", digest, bundle=bundle)
    cluster.api.apply(key.key_secret())
    cluster.api.apply(registry.pull_secret("login"))
    verify = {"provider": "cosign", "secretRef": {"name": "cosign"}}
    url = registry.url_of("fleet")
    add_oci_source(cluster, "fleet", url, secretRef={"name": "login"}, verify=verify)
    source = flux.wait_for("OCIRepository", "fleet", ready=False)
    assert states(source)["SourceVerified"] == ("False", "VerificationError")
    assert condition(source, "Ready")["message"] == (
        "failed to verify the signature using provider 'cosign': "
        f"no matching signatures were found for '{registry.host()}/fleet@{digest}'"
    )
    key.sign(registry, "fleet", digest, bundle=bundle)
    flux.reconcile("OCIRepository", "fleet")
    verified = condition(flux.wait_for("OCIRepository", "fleet"), "SourceVerified")
    assert (verified["status"], verified["reason"]) == ("True", "Succeeded")
    assert verified["message"] == f"verified signature of revision latest@{digest}"
    assert registry.counts == {}


def test_a_root_follows_a_bucket(lab, cluster, flux):
    s3 = lab.s3()
    cluster.api.apply(manifest("v1", "Secret", "right", stringData=s3.credentials))
    wrong = s3.credentials | {"secretkey": "wrong"}
    cluster.api.apply(manifest("v1", "Secret", "wrong", stringData=wrong))

    def follow(secret):
        spec = s3.source_spec("fleet") | {"interval": "10m", "secretRef": {"name": secret}}
        cluster.api.apply(manifest(SOURCE_API, "Bucket", NAMESPACE, spec=spec))

    follow("wrong")
    refused = condition(flux.wait_for("Bucket", NAMESPACE, ready=False), "Ready")
    assert refused["reason"] == "BucketOperationFailed"
    assert refused["message"].startswith("failed to confirm existence of 'fleet' bucket: ")
    follow("right")
    source = flux.wait_for("Bucket", NAMESPACE, ready=False)
    assert states(source)["FetchFailed"] == ("True", "BucketOperationFailed")
    assert condition(source, "Ready")["message"] == "bucket 'fleet' not found"

    s3.create_bucket("fleet")
    files = {"app/a.yaml": config_map("a"), "app/b c.yaml": config_map("b")}
    revision = s3.upload("fleet", files)
    source_ref = {"kind": "Bucket", "name": NAMESPACE}
    cluster.api.apply(kustomization(NAMESPACE, path="app", sourceRef=source_ref))
    flux.reconcile("Bucket", NAMESPACE)
    ready = condition(flux.wait_for("Bucket", NAMESPACE), "Ready")
    assert ready["message"] == f"stored artifact: revision '{revision}'"
    assert flux.wait_for("Kustomization", NAMESPACE)["status"]["lastAppliedRevision"] == revision
    revision = s3.upload("fleet", files | {"app/b c.yaml": None})
    assert flux.sync()["status"]["lastAppliedRevision"] == revision
    assert flux.pruned == ["ConfigMap/flux-system/b"]
