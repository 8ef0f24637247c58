"""The Kubernetes client against a real API server."""

import base64
import copy
import json
import tarfile
import textwrap
import time

import pytest

from lab import condition, parse_yaml, wait_until
from lab.flux_cli import flux_cli
from lab.programs import ProgramError, built, run

RBAC = "rbac.authorization.k8s.io"
DEFAULT = {"verb": "get", "ref": ["v1", "Namespace", "", "default"]}
WHO_AM_I = {
    "verb": "create",
    "object": {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"},
}


def drive(*calls, **options):
    spec = json.dumps({**options, "calls": calls}, default=str)
    return json.loads(run(built("tests/drivers/kube_driver"), stdin=spec.encode()))


def call(cluster, *calls, user="client"):
    return drive(*calls, config_path=cluster.kubeconfig_for(user))


def values(results):
    assert [result["error"] for result in results if "error" in result] == []
    return [result["value"] for result in results]


def users(results):
    return [review["status"]["userInfo"]["username"] for review in values(results)]


def make(api_version, kind, name, namespace="default", **fields):
    metadata = {"name": name, "namespace": namespace} if namespace else {"name": name}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def crd(plural="mice", group="a.test", version="v1"):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    served = {"name": version, "served": True, "storage": True, "schema": schema}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": "Mouse", "plural": plural},
        "versions": [{**served, "subresources": {"status": {}}}],
    }
    name = f"{plural}.{group}"
    return make("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, "", spec=spec)


def install_mouse(cluster, group="a.test"):
    cluster.api.apply(crd(group=group))
    wait_until(lambda: cluster.api.resource(f"Mouse.{group}"))
    cluster.api.apply(make(f"{group}/v1", "Mouse", "m"))


def grant(cluster, *rules):
    """Gives the user "nobody" these rules, and waits until they count."""
    marker = {"apiGroups": [""], "resources": ["nodes"], "verbs": ["list"]}
    cluster.api.apply(make(f"{RBAC}/v1", "ClusterRole", "granted", "", rules=[*rules, marker]))
    role = {"apiGroup": RBAC, "kind": "ClusterRole", "name": "granted"}
    binding = make(f"{RBAC}/v1", "ClusterRoleBinding", "granted", "", roleRef=role)
    cluster.api.apply({**binding, "subjects": [{"kind": "User", "name": "nobody"}]})
    nodes = {"verb": "list", "ref": ["v1", "Node"]}
    wait_until(lambda: "value" in call(cluster, nodes, user="nobody")[0])


@pytest.fixture
def kubeconfig(cluster, tmp_path):
    def write(login):
        path = tmp_path / "kubeconfig"
        path.write_text(json.dumps(cluster.kubeconfig_data(login)))
        return path

    return write


@pytest.fixture
def plugin(kubeconfig, tmp_path):
    """A kubeconfig whose plugin gives each of the statuses in turn."""

    def write(*statuses):
        version = "client.authentication.k8s.io/v1beta1"
        for number, status in enumerate(statuses, 1):
            reply = {"apiVersion": version, "kind": "ExecCredential", "status": status}
            (tmp_path / f"reply-{number}").write_text(json.dumps(reply))
        script = tmp_path / "login"
        script.write_text('#!/bin/sh\ncd "${0%/*}"; echo >>runs; cat reply-$(wc -l <runs)\n')
        script.chmod(0o700)
        return kubeconfig({"exec": {"apiVersion": version, "command": "./login"}})

    return write


@pytest.fixture
def flux_objects(cluster):
    source = {"url": "https://git.test/fleet", "interval": "60s"}
    return [
        make("source.toolkit.fluxcd.io/v1", "GitRepository", "root", "flux-system", spec=source),
        make("v1", "Secret", "login", "flux-system", stringData={"password": "word"}),
        *parse_yaml(flux_cli(cluster, "install", "--export")),
    ]


def test_a_client_certificate_works_indented_and_needs_its_own_key(cluster):
    certificate = cluster.client_certificate("holder")
    options = {"host": f"127.0.0.1:{cluster.port}", "ca": cluster.ca_pem}
    options["client_certificate"] = textwrap.indent(certificate.pem, "    ")
    key = certificate.key_pem.replace("\n", "\r\n")
    assert users(drive(WHO_AM_I, **options, client_key=key)) == ["holder"]
    with pytest.raises(ProgramError, match="does not belong"):
        drive(**options, client_key=cluster.client_certificate("other").key_pem)


def test_a_wrong_token_and_a_forbidden_user_are_told_apart(cluster, kubeconfig):
    assert drive(DEFAULT, config_path=kubeconfig({"token": "x"}))[0]["code"] == "unauthenticated"
    (refused,) = call(cluster, DEFAULT, user="nobody")
    assert refused["code"] == "forbidden"
    assert 'User "nobody" cannot get resource "namespaces"' in refused["error"]


def test_impersonation(cluster, kubeconfig):
    login = {"token": cluster.tokens["client"], "as": "other", "as-groups": ["team"]}
    path = kubeconfig({**login, "as-user-extra": {"a.test/why": ["testing"]}})
    user = values(drive(WHO_AM_I, config_path=path))[0]["status"]["userInfo"]
    assert (user["username"], user["groups"][0]) == ("other", "team")
    assert user["extra"] == {"a.test/why": ["testing"]}


def test_a_plugin_runs_again_when_its_token_is_refused(cluster, plugin):
    path = plugin({"token": "revoked"}, {"token": cluster.tokens["client"]})
    assert users(drive(WHO_AM_I, WHO_AM_I, config_path=path)) == ["client", "client"]


def test_a_plugins_new_certificate_replaces_the_one_on_open_connections(cluster, plugin):
    def expired(user):
        made = cluster.client_certificate(user)
        pair = {"clientCertificateData": made.pem, "clientKeyData": made.key_pem}
        return {**pair, "expirationTimestamp": "2001-01-01T00:00:00Z"}

    path = plugin(expired("first"), expired("second"))
    assert users(drive(WHO_AM_I, WHO_AM_I, config_path=path)) == ["first", "second"]


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_proxy_dials_the_address_while_tls_checks_the_server_name(lab, cluster, scheme):
    proxy = lab.proxy(scheme, authenticated=True)
    options = {"config_path": cluster.kubeconfig, "proxy_url": proxy.url}
    assert users(drive(WHO_AM_I, **options, tls_server_name="kubernetes.default.svc")) == ["client"]
    assert cluster.port in proxy.ports_reached
    assert "not trusted" in drive(DEFAULT, **options, tls_server_name="wrong.test")[0]["error"]


def test_each_verb(cluster):
    install_mouse(cluster)
    ref = ["a.test/v1", "Mouse", "default", "m"]
    mouse = make(*ref[:2], "m", spec={"size": 1})
    *_, live, minor = values(
        call(
            cluster,
            {"verb": "apply", "object": mouse},
            {"verb": "patch", "ref": ref, "patch": {"spec": {"tail": True}}},
            {"verb": "patch", "ref": ref, "patch": {"status": {"ok": 1}}, "subresource": "status"},
            {"verb": "apply", "object": {**mouse, "spec": {"size": 9}}, "dry_run": True},
            {"verb": "get", "ref": ref},
            {"verb": "version"},
        )
    )
    assert (live["spec"], live["status"]) == ({"size": 1, "tail": True}, {"ok": 1})
    assert str(minor) == cluster.api.call("GET", "/version")["minor"]

    cluster.api.apply({**mouse, "spec": {"size": 5}}, manager="other")
    results = call(
        cluster,
        {"verb": "apply", "object": mouse},
        {"verb": "apply", "object": make("v1", "ConfigMap", "c", surprise=1)},
        {"verb": "apply", "object": make("v1", "ConfigMap", "Not Valid")},
        {"verb": "apply", "object": make("v1", "ConfigMap", "c", "nowhere")},
        {"verb": "patch", "ref": ref, "patch": {"metadata": live["metadata"], "spec": {"a": 2}}},
        {"verb": "delete", "ref": ref},
        {"verb": "get", "ref": ref},
        {"verb": "delete", "ref": ["v1", "Secret", "default", "absent"]},
    )
    assert [result.get("code") for result in results] == [
        *(None, "invalid", "invalid", "not found"),
        *("conflict", None, "not found", "not found"),
    ]
    assert results[0]["value"]["spec"]["size"] == 1


def test_a_list_reads_every_page_and_can_leave_out_the_bodies(cluster):
    for number in range(510):
        entry = make("v1", "ConfigMap", f"c{number}", data={"key": "value"})
        entry["metadata"]["labels"] = {"odd": str(number % 2)}
        cluster.api.create(entry)
    maps = {"verb": "list", "ref": ["v1", "ConfigMap", "default"]}
    chosen = {"labels": "odd in (1)", "fields": "metadata.name!=c1", "metadata_only": True}
    everything, odd = values(call(cluster, maps, {**maps, **chosen}))
    assert (len(everything), len(odd), len(cluster.audit.requests())) == (510, 254, 3)
    assert everything[-1]["kind"] == odd[0]["kind"] == "ConfigMap"
    assert set(odd[0]) == {"apiVersion", "kind", "metadata"}


def test_a_kind_is_found_by_version_by_group_or_alone(cluster):
    gets = [
        {"verb": "get", "ref": [api_version, "Mouse", "default", "m"]}
        for api_version in ("a.test/v1", "a.test", "")
    ]
    assert all("does not serve the kind Mouse" in r["error"] for r in call(cluster, *gets))
    install_mouse(cluster)
    assert [mouse["apiVersion"] for mouse in values(call(cluster, *gets))] == ["a.test/v1"] * 3
    install_mouse(cluster, "b.test")
    assert "give its API version" in call(cluster, gets[2])[0]["error"]


def test_a_learnt_kind_needs_no_discovery_unless_the_cluster_is_behind(cluster):
    install_mouse(cluster)
    get = {"verb": "get", "ref": ["a.test", "Mouse", "default", "m"]}
    values(call(cluster, {"verb": "learn", "objects": [crd()]}, get))
    assert len(cluster.audit.requests()) == 1
    _, mouse = values(call(cluster, {"verb": "learn", "objects": [crd(version="v2")]}, get))
    assert mouse["apiVersion"] == "a.test/v1"


def test_flux_installs_in_about_a_request_an_object_and_shows_no_drift(cluster, flux_objects):
    check, stages, drift = (
        {"verb": verb, "objects": flux_objects} for verb in ("check", "stages", "drift")
    )

    def generations():
        found = cluster.api.items("Deployment") + cluster.api.items("GitRepository")
        return {item["metadata"]["uid"]: item["metadata"]["generation"] for item in found}

    began = time.monotonic()
    values(call(cluster, check, stages))
    took = time.monotonic() - began
    assert len(cluster.audit.writes()) == len(flux_objects)
    # How long a CRD takes to be established is up to the server, so only the polls' pace is held.
    requests = cluster.audit.requests()
    polls = [r for r in requests if (r.verb, r.resource) == ("get", "customresourcedefinitions")]
    assert len(requests) - len(polls) <= len(flux_objects) + 2
    assert len(polls) <= 2 + took / 0.1
    first = generations()
    assert first[cluster.api.get("GitRepository", "root", "flux-system")["metadata"]["uid"]] == 1
    _, found = values(call(cluster, stages, drift))
    assert found == []
    assert generations() == first


def test_drift_is_what_someone_else_changed(cluster, flux_objects):
    values(call(cluster, {"verb": "stages", "objects": flux_objects}))
    cluster.kubectl("-n", "flux-system", "set", "image", "deploy/helm-controller", "manager=other")
    cluster.kubectl("-n", "flux-system", "set", "env", "deploy/helm-controller", "ADDED=1")
    cluster.api.patch("Secret", "login", "flux-system", {"data": {"password": None}})
    drift = {"verb": "drift", "objects": flux_objects}
    expected = [
        "Secret flux-system/login data.password",
        "Deployment flux-system/helm-controller spec.template.spec.containers[manager].image",
    ]
    assert values(call(cluster, drift, {**drift, "trusted": ["test"]})) == [expected, expected]


def test_values_that_the_server_respells_drops_or_defaults_are_not_drift(cluster):
    container = {
        "name": "c",
        "image": "i",
        "imagePullPolicy": "",
        "args": [],
        "env": [{"name": "EMPTY", "value": ""}],
        "ports": [{"containerPort": 53}, {"containerPort": 53, "protocol": "UDP", "hostPort": 0}],
        "resources": {"limits": {"cpu": 0.5, "memory": "1.5Gi"}, "requests": {"cpu": "0.1m"}},
        "volumeMounts": [{"name": "v", "mountPath": path, "readOnly": False} for path in "ab"],
        "livenessProbe": {"tcpSocket": {"port": 53}, "timeoutSeconds": 0},
    }
    pod = {
        "containers": [container],
        "hostNetwork": False,
        "nodeSelector": {},
        "volumes": [{"name": "v", "emptyDir": {"sizeLimit": "1024Mi", "medium": ""}}],
    }
    template = {"metadata": {"labels": {"a": ""}, "creationTimestamp": None}, "spec": pod}
    spec = {"replicas": 0, "selector": {"matchLabels": {"a": ""}}, "template": template}
    objects = [
        make("apps/v1", "Deployment", "d", spec=spec),
        make("v1", "Service", "s", spec={"clusterIP": "", "ports": [{"port": 1, "targetPort": 0}]}),
        make("v1", "Secret", "s", type="", data={"empty": ""}, stringData={"blank": ""}),
        make("v1", "ResourceQuota", "q", spec={"hard": {"pods": "1000", "services": 9}}),
    ]
    calls = ({"verb": verb, "objects": objects} for verb in ("stages", "drift"))
    assert values(call(cluster, *calls))[1] == []


def test_large_crds_apply_and_show_no_drift(cluster, test_data):
    with tarfile.open(test_data / "large-crds/prometheus-operator-crds.tar.gz") as archive:
        texts = [archive.extractfile(entry).read() for entry in archive if entry.isfile()]
    objects = [document for text in texts for document in parse_yaml(text)]
    calls = ({"verb": verb, "objects": objects} for verb in ("stages", "drift"))
    _, drift = values(call(cluster, *calls))
    applied = [name for name in cluster.api.names("CustomResourceDefinition") if "coreos" in name]
    assert (len(applied), drift) == (10, [])


def test_a_crd_whose_names_are_taken_fails_the_apply(cluster):
    install_mouse(cluster)
    objects = [crd("mouses"), make("a.test/v1", "Mouse", "second")]
    (result,) = call(cluster, {"verb": "stages", "objects": objects})
    assert "does not accept the names of CustomResourceDefinition mouses.a.test" in result["error"]
    rival = cluster.api.get("CustomResourceDefinition", "mouses.a.test")
    assert condition(rival, "NamesAccepted")["message"] in result["error"]


def test_a_refused_secret_shows_none_of_its_values(cluster):
    encoded = base64.b64encode(b"MARKER").decode()
    secret = make("v1", "Secret", "s", data={"key": encoded}, immutable=True)
    cluster.api.apply(secret)
    ref = ["v1", "Secret", "default", "s"]
    results = call(
        cluster,
        {"verb": "apply", "object": {**secret, "type": "kubernetes.io/basic-auth"}},
        {"verb": "apply", "object": {**secret, "stringData": {"pin": 987654321}}},
        {"verb": "apply", "object": {**secret, "data": ["MARKER"]}},
        {"verb": "patch", "ref": ref, "patch": {"data": {"other": "not base64"}}},
    )
    assert [result["code"] for result in results] == ["invalid"] * 4
    assert "field is immutable" in results[0]["error"]
    for value in "MARKER", encoded, "987654321":
        assert value not in json.dumps(results)


def test_the_preflight_lists_what_the_user_lacks_and_writes_nothing(cluster, flux_objects):
    check = {"verb": "check", "objects": flux_objects, "delete": [["v1", "Pod", "apps"]]}
    (result,) = call(cluster, check, user="nobody")
    assert result["code"] == "forbidden"
    assert 'the user "nobody" is forbidden to:' in result["error"]
    assert "create, patch deployments.apps in namespace flux-system" in result["error"]
    assert "delete pods in namespace apps" in result["error"]
    assert cluster.audit.writes("nobody") == []


def test_the_preflight_agrees_with_the_server_about_a_narrow_user(cluster):
    read_pods = {"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}
    by_name = {"resources": ["namespaces"], "resourceNames": ["default"], "verbs": ["get", "patch"]}
    roles = {"apiGroups": [RBAC], "resources": ["roles"], "verbs": ["create", "patch"]}
    grant(cluster, read_pods, {"apiGroups": [""], **by_name}, roles)
    modest = [
        make("v1", "Namespace", "default", ""),
        make(f"{RBAC}/v1", "Role", "r", rules=[read_pods]),
    ]
    greedy = copy.deepcopy(modest)
    greedy[1]["rules"][0]["verbs"] = ["delete"]
    calls = (
        {"verb": verb, "objects": objects}
        for objects in (greedy, modest)
        for verb in ("check", "stages")
    )
    results = call(cluster, *calls, user="nobody")
    assert [result.get("code") for result in results] == ["forbidden", "forbidden", None, None]
    assert "permissions not currently held" in results[0]["error"]
