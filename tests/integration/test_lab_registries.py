"""The lab's registries, and the fronts before them, do what the other tests rely on."""

import json
import ssl
import urllib.error
import urllib.request

import pytest

from lab.faults import Fault
from lab.layers import FLUX_LAYER, Layer, tar_gz
from lab.oci_client import MANIFEST_TYPE, basic_token, digest_of
from lab.registry import request_kind
from lab.web import Response


def get(registry, path, via=None, *, login=None, method="GET"):
    """A request by a client that is not the cluster. A redirect is followed without the login."""
    trust = ssl.create_default_context(cafile=registry.authority.root.path)
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=trust)
    )
    request = urllib.request.Request(
        f"{(via or registry).url}/v2/{path}", headers={"Accept": MANIFEST_TYPE}, method=method
    )
    if login:
        request.add_unredirected_header("Authorization", login)
    try:
        reply = opener.open(request)
    except urllib.error.HTTPError as refusal:
        reply = refusal
    with reply:
        return Response(reply.status, reply.read(), reply.headers)


def basic(registry):
    return f"Basic {basic_token(registry.username, registry.password)}"


def test_a_push_is_served_and_only_a_client_is_counted(registry):
    digest = registry.push("a/fleet", "v1", {"app/a.yaml": "a"})
    assert digest == registry.push("a/fleet", "v2", {"app/a.yaml": "a"})
    assert registry.url_of("a/fleet") == f"oci://127.0.0.1:{registry.port}/a/fleet"
    assert registry.counts == {}
    manifest = get(registry, "a/fleet/manifests/v1").body
    assert digest_of(manifest) == digest
    (layer,) = json.loads(manifest)["layers"]
    assert layer["mediaType"] == FLUX_LAYER
    assert len(get(registry, f"a/fleet/blobs/{layer['digest']}").body) == layer["size"]
    assert set(json.loads(get(registry, "a/fleet/tags/list").body)["tags"]) == {"v1", "v2"}
    assert get(registry, "").status == 200
    assert registry.counts == {"requests": 4, "manifests": 1, "blobs": 1, "tags": 1, "pings": 1}


def test_raw_layers_are_served_as_they_were_given(registry):
    digest = registry.push_layer("fleet", "v1", b"broken", Layer(b"b", "text/plain", 2**40))
    registry.tag("fleet", "v2", digest)
    layers = json.loads(get(registry, "fleet/manifests/v2").body)["layers"]
    assert [(layer["mediaType"], layer["size"]) for layer in layers] == [
        (FLUX_LAYER, 6),
        ("text/plain", 2**40),
    ]
    path = f"fleet/blobs/{digest_of(b'broken')}"
    assert get(registry, path).body == b"broken"
    registry.before = lambda r: Response(200, b"forged") if request_kind(r) == "blobs" else None
    assert get(registry, path).body == b"forged"


def test_a_registry_over_tls_takes_only_its_current_password(lab):
    registry = lab.registry(tls=True, authenticated=True)
    registry.push("fleet", "v1", {"a.yaml": "a"})
    refusal = get(registry, "fleet/manifests/v1")
    assert (refusal.status, refusal.headers["WWW-Authenticate"]) == (401, 'Basic realm="lab"')
    old = f"Basic {json.loads(registry.docker_config())['auths'][registry.host()]['auth']}"
    assert get(registry, "fleet/manifests/v1", login=old).status == 200
    registry.change_password()
    assert get(registry, "fleet/manifests/v1", login=old).status == 401
    assert get(registry, "fleet/manifests/v1", login=basic(registry)).status == 200


def test_gitea_gives_tokens_at_the_front_that_the_client_used(lab, gitea):
    registry = gitea.registry
    digest = registry.push("tokens", "v1", {"a.yaml": "a"})
    registry.push_layer("tokens", "raw", tar_gz({"a.yaml": "a"}))
    registry.requests.clear()
    for front in registry, lab.faulty_registry(registry):
        challenge = get(registry, "", front).headers["WWW-Authenticate"]
        assert challenge.startswith(f'Bearer realm="{front.url}/v2/token"')

    def manifest(login):
        token = json.loads(get(registry, "token", login=login).body)["token"]
        return get(registry, "artifacts/tokens/manifests/v1", login=f"Bearer {token}")

    assert digest_of(manifest(basic(registry)).body) == digest
    assert manifest(None).status == 401
    assert registry.counts == {"requests": 6, "pings": 2, "tokens": 2, "manifests": 2}


def test_the_fault_proxy_fronts_a_registry(lab):
    registry = lab.registry(tls=True)
    digest = registry.push_layer("fleet", "v1", b"layer")
    proxy = lab.faulty_registry(registry)
    proxy.inject(Fault.THROTTLE)
    assert get(registry, "fleet/manifests/v1", proxy).status == 429
    manifest = get(registry, "fleet/manifests/v1", proxy).body
    headers = get(registry, "fleet/manifests/v1", proxy, method="HEAD").headers
    assert headers["Docker-Content-Digest"] == digest
    assert int(headers["Content-Length"]) == len(manifest)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_blob_is_redirected_only_for_a_client_that_logs_in(lab, host):
    registry = lab.registry(tls=True, authenticated=True)
    registry.push_layer("fleet", "v1", b"layer")
    front = lab.blob_redirector(registry)
    front.storage_host = host
    path = f"fleet/blobs/{digest_of(b'layer')}"
    assert get(registry, path, front).status == 401
    assert get(registry, path, front, login=basic(registry)).body == b"layer"
    (arrived,) = front.storage_requests
    assert arrived.headers["Host"] == f"{host}:{front.storage.port}"
    assert arrived.headers["Accept"] == MANIFEST_TYPE
