"""The stand-in follows OCI artifacts as Flux does. Run this under FLUX_CONTROLLERS too."""

import base64
import json

import pytest

from lab import condition, wait_until
from lab.bare_flux import (
    NAMESPACE,
    add_oci_source,
    config_map,
    install_controllers,
    kustomization,
    manifest,
    states,
)
from lab.faults import Fault
from lab.layers import Layer, tar_gz
from lab.registry import ORIGIN_REVISION, request_kind
from lab.repository import Symlink

KIND = "OCIRepository"
PULL_FAILED = "OCIArtifactPullFailed"
NO_DIGEST = "failed to determine artifact digest"
STORED = "Succeeded", "stored artifact for digest"


@pytest.fixture(autouse=True)
def _installed(cluster, flux):
    install_controllers(cluster)


@pytest.fixture
def outcome(cluster, flux):
    """Makes a new OCIRepository, and returns it after its first reconcile."""
    names = (f"s{number}" for number in range(100))

    def settle(url, *, ready, **spec):
        add_oci_source(cluster, name := next(names), url, **spec)
        source = flux.wait_for(KIND, name, ready=ready)
        cluster.api.delete(KIND, name, NAMESPACE)  # or a failed one would go on trying
        return source

    return settle


@pytest.fixture
def check(outcome):
    """Asserts the Ready condition's reason, and a part of its message."""

    def check_one(url, reason, text, **spec):
        ready = condition(outcome(url, ready=reason == "Succeeded", **spec), "Ready")
        assert ready["reason"] == reason, ready
        assert text in ready["message"]

    return check_one


def follower(name, source):
    return kustomization(name, path="./", sourceRef={"kind": KIND, "name": source})


def test_each_kind_of_ref_gives_its_revision(outcome, registry):
    tags = ["latest", "v1.2.0", "1.10.0", "1.11.0-rc.1", "1.11.0-beta.2", "2.0.0", "3.1"]
    digests = {tag: registry.push_layer("fleet", tag, tar_gz({"a": tag})) for tag in tags}
    cases = [
        ({}, "latest"),
        ({"tag": "v1.2.0"}, "v1.2.0"),
        ({"semver": "1.x"}, "1.10.0"),
        ({"semver": "<1.3.0", "tag": "latest"}, "v1.2.0"),
        ({"semver": "*"}, "2.0.0"),
        ({"semver": ">=1.0.0-0", "semverFilter": "-beta"}, "1.11.0-beta.2"),
        ({"digest": digests["3.1"], "semver": "1.x", "tag": "latest"}, None),
    ]
    for ref, tag in cases:
        revision = f"{tag}@{digests[tag]}" if tag else digests["3.1"]
        source = outcome(registry.url_of("fleet"), ready=True, ref=ref)
        assert source["status"]["artifact"]["revision"] == revision
        assert condition(source, "Ready")["message"] == f"stored artifact for digest '{revision}'"
        assert states(source) == dict.fromkeys(
            ("Ready", "ArtifactInStorage"), ("True", "Succeeded")
        )
    assert registry.counts == {}


def test_what_is_missing_is_named(outcome, check, registry):
    registry.push_layer("fleet", "v1.0.0", tar_gz({"a": "1"}))
    url, api = registry.url_of("fleet"), f"{registry.url}/v2/fleet"
    source = outcome(url, ready=False, ref={"tag": "no"})
    assert states(source) == {
        "Reconciling": ("True", "ProgressingWithRetry"),
        "Ready": ("False", PULL_FAILED),
        "FetchFailed": ("True", PULL_FAILED),
    }
    assert condition(source, "Ready")["message"] == (
        f"{NO_DIGEST}: GET {api}/manifests/no: MANIFEST_UNKNOWN: manifest unknown; map[Tag:no]"
    )
    absent = f"sha256:{'0' * 64}"
    unknown = (
        f"failed to pull artifact from '{url}': GET {api}/manifests/{absent}: MANIFEST_UNKNOWN"
    )
    check(url, PULL_FAILED, unknown, ref={"digest": absent})
    unmatched = f"failed to determine the artifact tag for '{url}': no match found for semver: 2.x"
    check(url, "ReadOperationFailed", unmatched, ref={"semver": "2.x"})
    check(f"{url}x", "ReadOperationFailed", "NAME_UNKNOWN", ref={"semver": "2.x"})
    assert states(outcome(f"{url}:v1.0.0", ready=False))["Stalled"] == ("True", "URLInvalid")


def test_a_source_pulls_only_with_the_right_secrets(lab, cluster, check):
    registry = lab.registry(tls=True, authenticated=True)
    registry.push_layer("fleet", "latest", tar_gz({"a": "1"}))
    url, auths = registry.url_of("fleet"), json.loads(registry.docker_config())["auths"]
    old_form = {"type": "kubernetes.io/dockercfg", "stringData": {".dockercfg": json.dumps(auths)}}
    for obj in (
        registry.pull_secret("right"),
        registry.pull_secret("wrong", password="no"),
        registry.pull_secret("elsewhere", via=registry.direct),
        registry.pull_secret("opaque") | {"type": "Opaque"},
        registry.pull_secret("old") | old_form,
        manifest("v1", "Secret", "ca", stringData={"ca.crt": lab.authority.root.pem}),
        manifest("v1", "ServiceAccount", "puller", imagePullSecrets=[{"name": "right"}]),
    ):
        cluster.api.apply(obj)
    trust, login = {"certSecretRef": {"name": "ca"}}, {"secretRef": {"name": "right"}}
    refused = (
        f"{NO_DIGEST}: GET {registry.url}/v2/fleet/manifests/latest: UNAUTHORIZED: "
        "authentication required; [map[Action:pull Class: Name:fleet Type:repository]]"
    )
    check(url, *STORED, **trust, **login)
    check(url, *STORED, **trust, secretRef={"name": "old"})
    check(url, *STORED, **trust, serviceAccountName="puller")
    check(url, *STORED, **login, insecure=True)
    check(url, PULL_FAILED, refused, **trust)
    for name in "wrong", "elsewhere", "opaque":
        check(url, PULL_FAILED, refused, **trust, secretRef={"name": name})
    check(url, PULL_FAILED, "x509: certificate signed by unknown authority", **login)
    no_secret = "failed to get credential: failed to get secret 'flux-system/no': secrets \"no\""
    check(url, "AuthenticationFailed", no_secret, **trust, secretRef={"name": "no"})
    no_trust = f"failed to generate transport for '{url}': secret 'flux-system/no' not found"
    check(url, "AuthenticationFailed", no_trust, **login, certSecretRef={"name": "no"})


def test_a_source_gets_a_token_from_gitea(cluster, check, gitea):
    registry = gitea.registry
    registry.push("followed", "latest", {"a.yaml": config_map("a")})
    cluster.api.apply(registry.pull_secret("right"))
    cluster.api.apply(registry.pull_secret("wrong", password="no"))
    url, login = registry.url_of("followed"), {"secretRef": {"name": "right"}}
    check(url, *STORED, **login)
    check(url, PULL_FAILED, "manifests/no: MANIFEST_UNKNOWN", **login, ref={"tag": "no"})
    check(url, PULL_FAILED, "manifests/latest: unexpected status code 401 Unauthorized")
    query = "scope=repository%3Aartifacts%2Ffollowed%3Apull&service=container_registry"
    refused = f"{NO_DIGEST}: GET {registry.url}/v2/token?{query}: "
    check(url, PULL_FAILED, refused, secretRef={"name": "wrong"})


def test_a_source_pulls_through_the_fronts_and_is_never_broken(lab, cluster, check):
    registry = lab.registry(authenticated=True)
    registry.push_layer("fleet", "latest", tar_gz({"a": "1"}))
    proxy, redirector = lab.faulty_registry(registry), lab.blob_redirector(registry)
    proxy.inject(Fault.RESET, times=100)
    for front in proxy, redirector:
        cluster.api.apply(registry.pull_secret(name := f"login-{front.port}", via=front))
        check(registry.url_of("fleet", front), *STORED, secretRef={"name": name})
    assert proxy.injected == []
    assert [request.headers["Authorization"] for request in redirector.storage_requests] == [None]


def test_a_bad_layer_is_refused(check, registry):
    cases = [
        ([b"this is not gzip"], {}, "requires gzip-compressed body: gzip: invalid header"),
        ([tar_gz({"../a": "1"})], {}, 'tar contained invalid name error "../a"'),
        ([tar_gz({"/a": "1"})], {}, 'tar contained invalid name error "/a"'),
        ([tar_gz({"a": "1"})[:30]], {}, "unexpected EOF"),
        ([], {}, "no layers found in artifact"),
        ([tar_gz({"a": "1"})], {"mediaType": "a/b"}, "failed to find layer with media type 'a/b'"),
    ]
    url = registry.url_of("fleet")
    for layers, selector, text in cases:
        registry.push_layer("fleet", "latest", *layers)
        check(url, "OCIArtifactLayerOperationFailed", text, layerSelector=selector)


def test_an_unsigned_artifact_fails_verification(cluster, outcome, registry):
    digest = registry.push_layer("fleet", "latest", tar_gz({"a": "1"}))
    cluster.api.apply(manifest("v1", "Secret", "keys"))
    verify = {"provider": "cosign", "secretRef": {"name": "keys"}}
    source = outcome(registry.url_of("fleet"), ready=False, verify=verify)
    assert states(source) == {
        "Reconciling": ("True", "ProgressingWithRetry"),
        "Ready": ("False", "VerificationError"),
        "SourceVerified": ("False", "VerificationError"),
    }
    assert condition(source, "Ready")["message"] == (
        "failed to verify the signature using provider 'cosign': "
        f"no matching signatures were found for '{registry.host()}/fleet@{digest}'"
    )


def test_the_selector_and_the_ignore_rules_choose_the_files(cluster, flux, registry):
    def files(*names):
        return {f"{name}.yaml": config_map(name) for name in names}

    first = files("a", "b", "c") | {".sourceignore": "b.yaml", "link.yaml": Symlink("a.yaml")}
    registry.push_layer("fleet", "latest", tar_gz(first), Layer(tar_gz(files("d", "e")), "a/b"))
    cases = [
        ({}, ["a", "c"]),
        ({"ignore": "c.yaml"}, ["a"]),
        ({"ignore": "d.yaml", "layerSelector": {"mediaType": "a/b"}}, ["e"]),
        ({"ignore": "d.yaml", "layerSelector": {"mediaType": "a/b", "operation": "copy"}}, "de"),
    ]
    cluster.api.apply(follower(NAMESPACE, "fleet"))
    for spec, names in cases:
        add_oci_source(cluster, "fleet", registry.url_of("fleet"), **spec)
        flux.wait_for(KIND, "fleet")
        flux.sync()
        wait_until(lambda names=names: cluster.api.names("ConfigMap", NAMESPACE) == list(names))


def test_a_root_follows_a_tag_and_prunes(cluster, flux, registry):
    def blobs():
        return sum(request_kind(request) == "blobs" for request in registry.requests)

    first = registry.push("fleet", "live", {"a.yaml": config_map("a"), "b.yaml": config_map("b")})
    add_oci_source(cluster, NAMESPACE, registry.url_of("fleet"), ref={"tag": "live"})
    cluster.api.apply(follower(NAMESPACE, NAMESPACE))
    status = flux.wait_for("Kustomization", NAMESPACE)["status"]
    assert status["lastAppliedRevision"] == f"live@{first}"
    assert status["lastAppliedOriginRevision"] == ORIGIN_REVISION
    fetched = blobs()
    flux.sync()
    assert (flux.pruned, blobs()) == ([], fetched)
    second = registry.push_layer("fleet", "live", tar_gz({"a.yaml": config_map("a")}))
    status = flux.sync()["status"]
    assert status["lastAppliedRevision"] == f"live@{second}"
    assert "lastAppliedOriginRevision" not in status
    assert flux.pruned == ["ConfigMap/flux-system/b"]


def test_a_sync_with_no_root_covers_the_other_kustomizations(cluster, flux, registry):
    assert flux.sync() == {}
    registry.push_layer("apps", "latest", tar_gz({"a.yaml": config_map("a")}))
    add_oci_source(cluster, "apps", registry.url_of("apps"))
    cluster.api.apply(follower("apps", "apps"))
    flux.wait_for("Kustomization", "apps")
    registry.push_layer("apps", "latest", tar_gz({"b.yaml": config_map("b")}))
    assert flux.sync() == {}
    assert flux.pruned == ["ConfigMap/flux-system/a"]


def test_a_secret_is_decrypted_only_with_its_key(lab, cluster, flux, registry):
    key, stranger = lab.age_key(), lab.age_key()
    encrypted = key.encrypted_secret("db", {"password": "open-${word}"})
    assert "open-" not in encrypted
    registry.push("fleet", "latest", {"db.yaml": encrypted})
    add_oci_source(cluster, "fleet", registry.url_of("fleet"))
    flux.wait_for(KIND, "fleet")
    cluster.api.apply(key.key_secret("right"))
    cluster.api.apply(stranger.key_secret("wrong"))
    undecrypted = (
        "decryption failed for 'Secret.v1.[noGrp]/db': "
        "failed to decrypt and format 'default/db' Secret data: cannot get sops data key"
    )
    cases = [
        ("absent", "BuildFailed", 'secrets "absent" not found'),
        ("wrong", "BuildFailed", undecrypted),
        ("right", "ReconciliationSucceeded", "Applied revision"),
    ]
    for secret, reason, text in cases:
        assert not cluster.api.get("Secret", "db", "default")
        root = follower("app", "fleet")
        root["spec"]["postBuild"] = {"substitute": {"word": "sesame"}}
        root["spec"]["decryption"] = {"provider": "sops", "secretRef": {"name": secret}}
        cluster.api.apply(root)
        ready = condition(flux.wait_for("Kustomization", "app", ready=secret == "right"), "Ready")
        assert (ready["reason"], ready["message"][: len(text)]) == (reason, text)
    stored = cluster.api.get("Secret", "db", "default")["data"]["password"]
    assert base64.b64decode(stored) == b"open-sesame"
